// Dead code and dead store elimination: unused results, and stores to scratch objects that nothing reads any more.
import { type Field, type Instruction, type IrFunction, instructionsIn, isConstant, type Operand } from './ir.js';

/** Says whether a field of a known object is ever read. */
type ReadTest = (owner: object, field: Field) => boolean;

/** `shared` objects are read by JavaScript too. */
function findReads(functions: readonly IrFunction[], shared: Iterable<object>): ReadTest {
  const reads = new Map<unknown, Set<Field>>();
  /** Objects whose address escapes, so that any code may read them. */
  const escaped = new Set<unknown>(shared);
  for (const { operation, operands, field } of functions.flatMap(({ body }) => [...instructionsIn(body)])) {
    operands.forEach((operand, index) => {
      if (!isConstant(operand) || typeof operand.value !== 'object') return;
      const isOwner = index === 0 && field !== undefined;
      if (!isOwner) escaped.add(operand.value);
      else if (operation === 'getField') {
        reads.set(operand.value, (reads.get(operand.value) ?? new Set()).add(field));
        escaped.add((operand.value as Record<string, unknown>)[field.name]);
      }
    });
  }
  for (const object of escaped)
    if (typeof object === 'object' && object && !ArrayBuffer.isView(object))
      for (const part of Object.values(object)) escaped.add(part);
  return (owner, field) => escaped.has(owner) || (reads.get(owner)?.has(field) ?? false);
}

/** Whether a later store in the same basic block replaces that at `index` before anything can read it. */
function isOverwritten(body: readonly Instruction[], index: number): boolean {
  const { field, operands } = body[index];
  const ownerOf = ([owner]: Operand[]): unknown => (isConstant(owner) ? owner.value : owner);
  for (const later of body.slice(index + 1)) {
    if (later.operation === 'setField' && later.field === field && ownerOf(later.operands) === ownerOf(operands))
      return true;
    if (later.body || later.target || later.callee || (later.operation === 'getField' && later.field === field)) break;
  }
  return false;
}

/** Says whether it took anything out. */
function sweep(func: IrFunction, isRead: ReadTest): boolean {
  const used = new Set<Operand | undefined>([...instructionsIn(func.body)].flatMap(({ operands }) => operands)).add(
    func.result,
  );
  let hasChanged = false;
  const isLive = (
    { operation, operands: [owner], out, field, body, otherwise }: Instruction,
    index: number,
    siblings: readonly Instruction[],
  ): boolean => {
    if (operation === 'if') return body?.length !== 0 || otherwise?.length !== 0;
    if (operation !== 'setField') return !out || operation === 'call' || used.has(out);
    return !isOverwritten(siblings, index) && (!isConstant(owner) || isRead(owner.value as object, field as Field));
  };
  const keep = (body: Instruction[]): Instruction[] => {
    for (const instruction of body) {
      if (instruction.body) instruction.body = keep(instruction.body);
      if (instruction.otherwise) instruction.otherwise = keep(instruction.otherwise);
    }
    const kept = body.filter(isLive);
    hasChanged ||= kept.length < body.length;
    return kept;
  };
  func.body = keep(func.body);
  return hasChanged;
}

export function eliminateDeadCode(functions: readonly IrFunction[], shared: readonly object[]): void {
  const sweepAll = (isRead: ReadTest): void => {
    for (const func of functions) while (sweep(func, isRead));
  };
  sweepAll(() => true);
  sweepAll(findReads(functions, shared));
}
