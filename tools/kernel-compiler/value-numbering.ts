// Value numbering: common subexpression elimination, constant folding, and store-to-load forwarding for fields,
// elements and variables. An engine cannot do this for WebAssembly, where any store may change any load.
import { constantOf } from './classes.js';
import {
  type Constant,
  type Field,
  fold,
  type Instruction,
  type IrFunction,
  instructionsIn,
  isConstant,
  isPure,
  isSame,
  isTerminator,
  numberConstant,
  type Operand,
  type Register,
  ROUNDER,
} from './ir.js';

/**
 * WebAssembly's `nearest` agrees with adding and subtracting ROUNDER only under 2^51. After a shift by this or less, that takes
 * in every exact integer, and all that have overflowed by up to 6 bits.
 */
const MAX_ROUNDED_SCALE = 2 ** -8;

/** A place in memory, or a variable. Places of different `kind` never alias. Without a `base`, all of the kind. */
interface Location {
  readonly kind: Field | Register | string;
  readonly base?: Operand;
  readonly offset?: number;
}

/** What is known to hold a value, by key. A pure result has no location. */
type Available = Map<string, { readonly value: Operand; readonly location?: Location }>;

const identities = new Map<unknown, number>();

function idOf(object: unknown): number {
  const key =
    typeof object === 'object' && object && isConstant(object as Operand)
      ? (object as { value: unknown }).value
      : object;
  if (!identities.has(key)) identities.set(key, identities.size);
  return identities.get(key) as number;
}

function keyOf({ kind, base, offset }: Location): string {
  return `${idOf(kind)} ${idOf(base)} ${offset}`;
}

function mayAlias(first: Location, second: Location): boolean {
  if (first.kind !== second.kind) return false;
  if (!first.base || !second.base) return true;
  if (isSame(first.base, second.base)) return first.offset === second.offset;
  return !isConstant(first.base) || !isConstant(second.base);
}

function locationOf({ operation, operands: [base], field, offset, out }: Instruction): Location | undefined {
  if (operation === 'getField' || operation === 'setField') return { kind: field as Field, base };
  if (operation === 'getElement' || operation === 'setElement') return { kind: base.type, base, offset };
  if (out?.isVariable) return { kind: out };
  return operation === 'copy' && (base as Register).isVariable ? { kind: base } : undefined;
}

function isStore({ operation, out }: Instruction): boolean {
  return operation === 'setField' || operation === 'setElement' || out?.isVariable === true;
}

const writesOfFunction = new Map<IrFunction, Location[]>();

/** What some code may write. Only constants and the operands in `kept` stay as bases. */
function writesOf(body: readonly Instruction[], kept: readonly Operand[]): Location[] {
  const writes = new Map<string, Location>();
  const note = (location: Location): void => {
    const isKept =
      location.base && typeof location.kind !== 'string' && (isConstant(location.base) || kept.includes(location.base));
    const noted = isKept ? location : { kind: location.kind };
    writes.set(keyOf(noted), noted);
  };
  for (const instruction of instructionsIn(body)) {
    if (instruction.callee) writesOfCall(instruction).forEach(note);
    else if (isStore(instruction)) note(locationOf(instruction) as Location);
  }
  return [...writes.values()];
}

function writesOfCall({ callee, operands }: Instruction): Location[] {
  const { parameters } = callee as IrFunction;
  return (writesOfFunction.get(callee as IrFunction) ?? []).map(({ kind, base }) => ({
    kind,
    base: base && (isConstant(base) ? base : operands[parameters.indexOf(base)]),
  }));
}

function kill(available: Available, writes: readonly Location[]): void {
  for (const [key, { location }] of available)
    if (location && writes.some((write) => mayAlias(write, location))) available.delete(key);
}

/** What holds on every edge into a join point; undefined if it cannot be reached. */
function intersect(ways: readonly (Available | undefined)[]): Available | undefined {
  const [first, ...others] = ways.filter((available) => available !== undefined);
  const holdsElsewhere = ([key, { value }]: [string, { value: Operand }]): boolean =>
    others.every((available) => available.has(key) && isSame(available.get(key)?.value as Operand, value));
  return first && (others.length === 0 ? first : new Map([...first].filter(holdsElsewhere)));
}

class ValueNumbering {
  private readonly replacements = new Map<Operand, Operand>();
  private readonly definitions = new Map<Operand, Instruction>();
  /** For a pointer, by how many elements its uses must make up for a constant that was taken out of its index. */
  private readonly displacements = new Map<Operand, number>();
  private readonly predecessors = new Map<Instruction, Available[]>();

  /** Appends the simpler code to `out`, and gives what is known at its end, if that is reached. */
  run(body: readonly Instruction[], out: Instruction[], start: Available): Available | undefined {
    let available: Available | undefined = start;
    for (const instruction of body) {
      if (!available) break;
      if (instruction.offset !== undefined) instruction.offset += this.displacements.get(instruction.operands[0]) ?? 0;
      instruction.operands = instruction.operands.map((operand) => this.replacements.get(operand) ?? operand);
      if (instruction.body || isTerminator(instruction)) available = this.runControl(instruction, out, available);
      else if (this.isNeeded(instruction, available)) out.push(instruction);
    }
    return available;
  }

  private runControl(instruction: Instruction, out: Instruction[], available: Available): Available | undefined {
    const { operation, operands, body = [], otherwise = [], target } = instruction;
    if (operation === 'if' && isConstant(operands[0]))
      return this.run(operands[0].value ? body : otherwise, out, available);
    if (operation === 'block') {
      const predecessors: Available[] = [];
      const inner: Instruction[] = [];
      this.predecessors.set(instruction, predecessors);
      const end = this.run(body, inner, available);
      const endsWithJump = inner.at(-1)?.target === instruction;
      if (endsWithJump) inner.pop();
      instruction.body = inner;
      out.push(...(predecessors.length > (endsWithJump ? 1 : 0) ? [instruction] : inner));
      return intersect([end, ...predecessors]);
    }
    out.push(instruction);
    if (target) return void this.predecessors.get(target)?.push(available);
    if (operation === 'unreachable') return undefined;
    instruction.body = [];
    if (operation === 'loop') {
      kill(available, writesOf(body, []));
      return void this.run(body, instruction.body, available);
    }
    if (operation === 'lanes') {
      kill(available, writesOf(body, []));
      this.run(body, instruction.body, new Map(available));
      return available;
    }
    instruction.otherwise = [];
    return intersect([
      this.run(body, instruction.body, new Map(available)),
      this.run(otherwise, instruction.otherwise, available),
    ]);
  }

  private isNeeded(instruction: Instruction, available: Available): boolean {
    if (instruction.operation === 'subtract') this.foldRounding(instruction);
    const { operation, operands, field, tested, out } = instruction;
    if (operation === 'call') {
      kill(available, writesOfCall(instruction));
      return true;
    }
    if (operation === 'elementAddress') this.foldDisplacement(instruction);
    if (operation === 'multiply') this.foldShifts(instruction);
    const location = locationOf(instruction);
    if (location && isStore(instruction)) {
      kill(available, [location]);
      const value = operands[operands.length - 1];
      // A narrow element may not give back what was put in it.
      if (!/^(Int32|Uint8)Array$/.test(operands[0].type) || operation !== 'setElement')
        available.set(keyOf(location), { value, location });
      return true;
    }
    const key = location ? keyOf(location) : `${operation} ${idOf(field ?? tested)} ${out?.type} ${operands.map(idOf)}`;
    const known = this.simplify(instruction) ?? available.get(key)?.value;
    if (known) this.replacements.set(out as Register, known);
    else {
      available.set(key, { value: out as Register, location });
      this.definitions.set(out as Register, instruction);
    }
    return !known;
  }

  private simplify({ operation, operands, field, tested }: Instruction): Operand | undefined {
    const [first] = operands;
    if (operation === 'copy' && !(first as Register).isVariable) return first;
    // No number is NaN or infinite where it is multiplied, and the sign of a zero does not matter.
    const [zero, one] = [0, 1].map((value) =>
      operands.findIndex((operand) => isConstant(operand) && operand.value === value),
    );
    if (operation === 'multiply' && zero >= 0) return operands[zero];
    if (operation === 'multiply' && one >= 0) return operands[1 - one];
    if (operation === 'add' && zero >= 0) return operands[1 - zero];
    if (isPure(operation) || !isConstant(first) || first.value === undefined) return fold(operation, operands);
    if (operation === 'instanceOf') return constantOf(first.type === tested);
    return operation === 'fieldAddress'
      ? constantOf((first.value as Record<string, unknown>)[(field as Field).name])
      : undefined;
  }

  /** Two multiplications by constant powers of two become one. */
  private foldShifts(product: Instruction): void {
    const isShift = (operand: Operand | undefined): operand is Constant =>
      operand !== undefined && isConstant(operand) && Number.isInteger(Math.log2(Number(operand.value)));
    const [value, scale] = product.operands;
    const inner = this.definitions.get(value);
    if (inner?.operation === 'multiply' && isShift(scale) && isShift(inner.operands[1]))
      product.operands = [inner.operands[0], numberConstant(Number(scale.value) * Number(inner.operands[1].value))];
  }

  /** A long shift to the right rounds in one instruction. */
  private foldRounding(difference: Instruction): void {
    const sum = this.definitions.get(difference.operands[0]);
    const rounds = (step: Instruction): boolean => isSame(step.operands[1], numberConstant(ROUNDER));
    if (sum?.operation !== 'add' || !rounds(sum) || !rounds(difference)) return;
    const product = this.definitions.get(sum.operands[0]);
    const scale = product?.operation === 'multiply' ? product.operands[1] : undefined;
    if (!scale || !isConstant(scale) || Math.abs(Number(scale.value)) > MAX_ROUNDED_SCALE) return;
    Object.assign(difference, { operation: 'nearest', operands: [sum.operands[0]] });
  }

  /** `array[index + 3]` and `array[index + 4]` come to share one pointer. */
  private foldDisplacement(pointer: Instruction): void {
    let [index, offset] = [pointer.operands[1], 0];
    for (;;) {
      const terms = isConstant(index)
        ? [index]
        : this.definitions.get(index)?.operation === 'add'
          ? this.definitions.get(index)?.operands
          : [];
      const constant = terms?.find(isConstant);
      if (!terms || !constant || !Number.isInteger(constant.value) || Number(constant.value) < 0) break;
      offset += Number(constant.value);
      index = terms.find((term) => term !== constant) ?? numberConstant(0);
      if (isConstant(index)) break;
    }
    pointer.operands[1] = index;
    this.displacements.set(pointer.out as Register, offset);
  }
}

/** Callees must come before their callers. */
export function numberValues(functions: readonly IrFunction[]): void {
  for (const func of functions) {
    const body: Instruction[] = [];
    new ValueNumbering().run(func.body, body, new Map());
    func.body = body;
    const isShared = ({ kind }: Location): boolean => !(kind as Register).isVariable;
    writesOfFunction.set(func, writesOf(body, func.parameters).filter(isShared));
  }
}
