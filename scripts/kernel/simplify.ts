// Reuses values that are already at hand: results worked out before, and what was just stored in a field, an element
// or a variable. An engine cannot do this for WebAssembly, where any store may change any load.
import { constantOf } from './classes.js';
import {
  type Cell,
  type Field,
  fold,
  type Instruction,
  instructionsIn,
  isConstant,
  isPure,
  isSame,
  numberConstant,
  type Operand,
  type Routine,
} from './code.js';

/** A place in memory, or a variable. Places of different `kind` never overlap. Without a `base`, all of the kind. */
interface Location {
  readonly kind: Field | Cell | string;
  readonly base?: Operand;
  readonly offset?: number;
}

/** What is known to hold a value, by key. A pure result has no location. */
type Facts = Map<string, { readonly value: Operand; readonly location?: Location }>;

const identities = new Map<unknown, number>();

function idOf(thing: unknown): number {
  const key =
    typeof thing === 'object' && thing && isConstant(thing as Operand) ? (thing as { value: unknown }).value : thing;
  if (!identities.has(key)) identities.set(key, identities.size);
  return identities.get(key) as number;
}

function keyOf({ kind, base, offset }: Location): string {
  return `${idOf(kind)} ${idOf(base)} ${offset}`;
}

function mayOverlap(first: Location, second: Location): boolean {
  if (first.kind !== second.kind) return false;
  if (!first.base || !second.base) return true;
  if (isSame(first.base, second.base)) return first.offset === second.offset;
  return !isConstant(first.base) || !isConstant(second.base);
}

function locationOf({ operation, operands: [base], field, offset, out }: Instruction): Location | undefined {
  if (operation === 'getField' || operation === 'setField') return { kind: field as Field, base };
  if (operation === 'getElement' || operation === 'setElement') return { kind: base.type, base, offset };
  if (out?.isVariable) return { kind: out };
  return operation === 'copy' && (base as Cell).isVariable ? { kind: base } : undefined;
}

function isStore({ operation, out }: Instruction): boolean {
  return operation === 'setField' || operation === 'setElement' || out?.isVariable === true;
}

const writesOfRoutine = new Map<Routine, Location[]>();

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
  const { parameters } = callee as Routine;
  return (writesOfRoutine.get(callee as Routine) ?? []).map(({ kind, base }) => ({
    kind,
    base: base && (isConstant(base) ? base : operands[parameters.indexOf(base)]),
  }));
}

function forget(facts: Facts, writes: readonly Location[]): void {
  for (const [key, { location }] of facts)
    if (location && writes.some((write) => mayOverlap(write, location))) facts.delete(key);
}

/** What holds on every way to a place; undefined if no way leads there. */
function common(ways: readonly (Facts | undefined)[]): Facts | undefined {
  const [first, ...others] = ways.filter((facts) => facts !== undefined);
  const holdsElsewhere = ([key, { value }]: [string, { value: Operand }]): boolean =>
    others.every((facts) => facts.has(key) && isSame(facts.get(key)?.value as Operand, value));
  return first && (others.length === 0 ? first : new Map([...first].filter(holdsElsewhere)));
}

class Simplifier {
  private readonly replacements = new Map<Operand, Operand>();
  private readonly definitions = new Map<Operand, Instruction>();
  /** For a pointer, by how many elements its uses must make up for a constant that was taken out of its index. */
  private readonly shortfalls = new Map<Operand, number>();
  private readonly leavers = new Map<Instruction, Facts[]>();

  /** Appends the simpler code to `out`, and gives what is known at its end, if that is reached. */
  run(body: readonly Instruction[], out: Instruction[], start: Facts): Facts | undefined {
    let facts: Facts | undefined = start;
    for (const instruction of body) {
      if (!facts) break;
      if (instruction.offset !== undefined) instruction.offset += this.shortfalls.get(instruction.operands[0]) ?? 0;
      instruction.operands = instruction.operands.map((operand) => this.replacements.get(operand) ?? operand);
      if (instruction.body || instruction.target) facts = this.runControl(instruction, out, facts);
      else if (this.isNeeded(instruction, facts)) out.push(instruction);
    }
    return facts;
  }

  private runControl(instruction: Instruction, out: Instruction[], facts: Facts): Facts | undefined {
    const { operation, operands, body = [], otherwise = [], target } = instruction;
    if (operation === 'if' && isConstant(operands[0]))
      return this.run(operands[0].value ? body : otherwise, out, facts);
    if (operation === 'block') {
      const leavers: Facts[] = [];
      const inner: Instruction[] = [];
      this.leavers.set(instruction, leavers);
      const end = this.run(body, inner, facts);
      const endsByLeaving = inner.at(-1)?.target === instruction;
      if (endsByLeaving) inner.pop();
      instruction.body = inner;
      out.push(...(leavers.length > (endsByLeaving ? 1 : 0) ? [instruction] : inner));
      return common([end, ...leavers]);
    }
    out.push(instruction);
    if (target) return void this.leavers.get(target)?.push(facts);
    instruction.body = [];
    if (operation === 'loop') {
      forget(facts, writesOf(body, []));
      return void this.run(body, instruction.body, facts);
    }
    instruction.otherwise = [];
    return common([
      this.run(body, instruction.body, new Map(facts)),
      this.run(otherwise, instruction.otherwise, facts),
    ]);
  }

  private isNeeded(instruction: Instruction, facts: Facts): boolean {
    const { operation, operands, field, tested, out } = instruction;
    if (operation === 'call') {
      forget(facts, writesOfCall(instruction));
      return true;
    }
    if (operation === 'pointAt') this.takeOutOffset(instruction);
    const location = locationOf(instruction);
    if (location && isStore(instruction)) {
      forget(facts, [location]);
      const value = operands[operands.length - 1];
      // A narrow element may not give back what was put in it.
      if (!/^(Int32|Uint8)Array$/.test(operands[0].type) || operation !== 'setElement')
        facts.set(keyOf(location), { value, location });
      return true;
    }
    const key = location ? keyOf(location) : `${operation} ${idOf(field ?? tested)} ${out?.type} ${operands.map(idOf)}`;
    const known = this.shortcut(instruction) ?? facts.get(key)?.value;
    if (known) this.replacements.set(out as Cell, known);
    else {
      facts.set(key, { value: out as Cell, location });
      this.definitions.set(out as Cell, instruction);
    }
    return !known;
  }

  private shortcut({ operation, operands, field, tested }: Instruction): Operand | undefined {
    const [first] = operands;
    if (operation === 'copy' && !(first as Cell).isVariable) return first;
    if (isPure(operation) || !isConstant(first) || first.value === undefined) return fold(operation, operands);
    if (operation === 'isA') return constantOf(first.type === tested);
    return operation === 'part'
      ? constantOf((first.value as Record<string, unknown>)[(field as Field).name])
      : undefined;
  }

  /** `array[index + 3]` and `array[index + 4]` come to share one pointer. */
  private takeOutOffset(pointer: Instruction): void {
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
    this.shortfalls.set(pointer.out as Cell, offset);
  }
}

/** The routines must come each after those that it calls. */
export function simplify(routines: readonly Routine[]): void {
  for (const routine of routines) {
    const body: Instruction[] = [];
    new Simplifier().run(routine.body, body, new Map());
    routine.body = body;
    const isShared = ({ kind }: Location): boolean => !(kind as Cell).isVariable;
    writesOfRoutine.set(routine, writesOf(body, routine.parameters).filter(isShared));
  }
}
