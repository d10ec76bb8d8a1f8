// Lowers register pressure. V8 leaves each load where it stands, but sinks arithmetic to its first use, so across a branch
// all that was loaded for a sum is spilled. A pin stores the sum where nothing reads it, which keeps it in its place.
import { type Instruction, type IrFunction, instructionsIn, isConstant, isPure, type Operand, VECTOR } from './ir.js';
import { isDouble } from './memory-image.js';

/** A result is pinned if sinking it would keep at least this many doubles live. */
const MIN_WEIGHT = 3;
const BARRIER = /^(if|loop|call)$/;

const ACCESS = /^v128.(load|store)/;
/** The same for vector code, which is long enough to spill with no branch in it. There, any load may bring a pin. */
const MIN_VECTOR_WEIGHT = 5;

function isWide(operand: Operand): boolean {
  return isDouble(operand) || operand.type === VECTOR;
}

function pinOf(register: Operand): Instruction {
  return { operation: 'pin', operands: [register] };
}

function pinFunction(func: IrFunction): void {
  const lastUses = new Map<Operand, Instruction>();
  for (const instruction of instructionsIn(func.body))
    for (const operand of instruction.operands) lastUses.set(operand, instruction);
  /** For each double that could still be put off, how many doubles must be kept until it is worked out. */
  const weights = new Map<Operand, number>();

  const weigh = (instruction: Instruction): void => {
    const { operation, operands, out } = instruction;
    const isLazy =
      isPure(operation) || operation === 'copy' || (operation === 'simd' && !ACCESS.test(instruction.opcode ?? ''));
    let weight = 0;
    for (const operand of new Set(operands)) {
      if (isConstant(operand) || !isWide(operand)) continue;
      const isLast = lastUses.get(operand) === instruction;
      if (isLast || operand.isVariable) weight += weights.get(operand) ?? (isLast ? 1 : 0);
      if (isLast || operand.isVariable || !isLazy) weights.delete(operand);
    }
    if (out && isWide(out))
      weights.set(out, instruction.opcode?.endsWith('splat') ? 0 : isLazy ? Math.max(weight, 1) : 1);
  };

  const pinned = (body: readonly Instruction[]): Instruction[] =>
    body.flatMap((instruction) => {
      const { operation } = instruction;
      const isLoad = instruction.opcode?.startsWith('v128.load');
      const crowded = isLoad ? [...weights].filter(([, weight]) => weight >= MIN_VECTOR_WEIGHT) : [];
      for (const [register] of crowded) weights.set(register, 1);
      weigh(instruction);
      const heavy = BARRIER.test(operation)
        ? [...weights].filter(([{ type }, weight]) => weight >= MIN_WEIGHT && type !== VECTOR)
        : crowded;
      for (const branch of ['body', 'otherwise'] as const) {
        if (operation !== 'block' && instruction[branch]) weights.clear();
        instruction[branch] &&= pinned(instruction[branch]);
      }
      if (BARRIER.test(operation) || operation === 'jump') weights.clear();
      return [...heavy.map(([register]) => pinOf(register)), instruction];
    });

  func.body = pinned(func.body);
}

export function pinValues(functions: readonly IrFunction[]): void {
  functions.forEach(pinFunction);
}
