// Integer narrowing: decides which numbers are kept in 32 bits. All others are doubles, as in JavaScript.
//
// A number can be so kept if all that is put in it is. Arithmetic could overflow, so it is done in 32 bits only where it
// leads to an index or to an index's bound, or where only 32 bits of it are used.
import { type Instruction, type IrFunction, instructionsIn, isConstant, type Operand, type Storage } from './ir.js';

const BITWISE = /^(toInteger|and|or|xor|shiftLeft|shiftRight|clz32|imul|length)$/;
/** A small result of these says nothing of the size of their operands. */
const BOUNDING = /^(min|max|remainder)$/;
const ARITHMETIC = /^(add|subtract|multiply|negate|abs)$/;
const COMPARISON = /^(less|lessOrEqual|equal)$/;

/** One way in which a storage gets a value. Without `from`, it is not known to be an integer. */
interface Flow {
  readonly to: Storage;
  readonly from?: readonly (Storage | Operand)[];
  readonly mayOverflow?: boolean;
  readonly isBounding?: boolean;
}

export function isIntegerValue(source: Storage | Operand): boolean {
  return isConstant(source) ? Object.is(source.value, Number(source.value) | 0) : source.isInteger === true;
}

function flowsOf(instruction: Instruction): Flow[] {
  const { operation, operands, out, field, callee } = instruction;
  if (operation === 'setField' && field) return [{ to: field, from: [operands[1]] }];
  if (callee) {
    const passed = callee.parameters.map(
      (to, index): Flow => ({ to, from: callee.isImported ? undefined : [operands[index]] }),
    );
    return out ? [...passed, { to: out, from: callee.isImported ? undefined : [callee.result as Storage] }] : passed;
  }
  if (instruction.lane) return [{ to: instruction.lane, from: [] }];
  if (!out) return [];
  if (operation === 'getField' && field) return [{ to: out, from: [field] }];
  if (operation === 'getElement') return [{ to: out, from: /^(Int32|Uint8)/.test(operands[0].type) ? [] : undefined }];
  // Shifting by one place or more leaves no more than 31 bits.
  const isShortened = operation === 'shiftUnsigned' && isConstant(operands[1]) && (Number(operands[1].value) & 31) > 0;
  if (BITWISE.test(operation) || isShortened) return [{ to: out, from: [] }];
  if (operation === 'copy' || BOUNDING.test(operation))
    return [{ to: out, from: operands, isBounding: operation !== 'copy' }];
  return [{ to: out, from: ARITHMETIC.test(operation) ? operands : undefined, mayOverflow: true }];
}

/** The greatest fixed point: keeps as integers all that `isAllowed` lets. */
function propagate(flows: readonly Flow[], isAllowed: (flow: Flow) => boolean): void {
  for (let hasChanged = true; hasChanged; ) {
    hasChanged = false;
    for (const flow of flows) {
      if (!flow.to.isInteger || (flow.from?.every(isIntegerValue) && isAllowed(flow))) continue;
      flow.to.isInteger = false;
      hasChanged = true;
    }
  }
}

/** The integers that lead to an index, or are compared with one. */
function findIndices(instructions: readonly Instruction[], flows: readonly Flow[]): Set<Storage | Operand> {
  const related = new Map<Storage | Operand, (Storage | Operand)[]>();
  const relate = (from: Storage | Operand, to: readonly (Storage | Operand)[]): void => {
    if (!isConstant(from) && from.isInteger) related.set(from, [...(related.get(from) ?? []), ...to]);
  };
  for (const { to, from, isBounding } of flows) if (!isBounding) relate(to, from ?? []);
  for (const { operation, operands } of instructions)
    if (COMPARISON.test(operation)) for (const operand of operands) relate(operand, operands);
  const indices = new Set<Storage | Operand>(
    instructions.filter(({ operation }) => operation === 'elementAddress').map(({ operands }) => operands[1]),
  );
  for (const index of indices) for (const source of related.get(index) ?? []) indices.add(source);
  return indices;
}

/** The sums and differences of which only the low 32 bits are used. */
function findWrapping(instructions: readonly Instruction[]): Set<Storage> {
  const sums = instructions.filter(({ operation }) => operation === 'add' || operation === 'subtract');
  const wrapping = new Set(sums.map(({ out }) => out as Storage));
  for (const { operation, operands } of instructions)
    if (!BITWISE.test(operation)) for (const operand of operands) wrapping.delete(operand);
  return wrapping;
}

export function narrowIntegers(functions: readonly IrFunction[]): void {
  const instructions = functions.flatMap(({ body }) => [...instructionsIn(body)]);
  const flows = instructions.flatMap(flowsOf);
  const fields = new Set<Storage>(instructions.flatMap(({ field }) => field ?? []));
  for (const storage of [...flows.map(({ to }) => to), ...fields]) storage.isInteger = storage.type === 'number';
  propagate(flows, () => true);
  const indices = findIndices(instructions, flows);
  for (const index of indices) if (!isConstant(index)) index.isIndex = true;
  for (const sum of findWrapping(instructions)) sum.mayWrap = true;
  // JavaScript may put any number in a field.
  for (const field of fields) field.isInteger &&= indices.has(field);
  propagate(flows, ({ to, mayOverflow }) => !mayOverflow || indices.has(to) || to.mayWrap === true);
}
