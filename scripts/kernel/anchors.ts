// V8 leaves each load where it stands, but puts off arithmetic until its result is needed. Across a branch, all that was
// loaded for a sum then waits on the stack. Storing the sum, where nothing reads it, has it worked out in its place.
import { type Instruction, instructionsIn, isConstant, isPure, type Operand, type Routine } from './code.js';
import { isDouble } from './image.js';

/** A result is anchored if at least this many doubles wait on it. */
const MIN_WEIGHT = 3;
const PARTING = /^(if|loop|call)$/;

function anchorOf(cell: Operand): Instruction {
  return { operation: 'anchor', operands: [cell] };
}

function anchorRoutine(routine: Routine): void {
  const lastUses = new Map<Operand, Instruction>();
  for (const instruction of instructionsIn(routine.body))
    for (const operand of instruction.operands) lastUses.set(operand, instruction);
  /** For each double that could still be put off, how many doubles must be kept until it is worked out. */
  const weights = new Map<Operand, number>();

  const weigh = (instruction: Instruction): void => {
    const { operation, operands, out } = instruction;
    const isLazy = isPure(operation) || operation === 'copy';
    let weight = 0;
    for (const operand of new Set(operands)) {
      if (isConstant(operand) || !isDouble(operand)) continue;
      const isLast = lastUses.get(operand) === instruction;
      if (isLast || operand.isVariable) weight += weights.get(operand) ?? (isLast ? 1 : 0);
      if (isLast || operand.isVariable || !isLazy) weights.delete(operand);
    }
    if (out && isDouble(out)) weights.set(out, isLazy ? Math.max(weight, 1) : 1);
  };

  const anchored = (body: readonly Instruction[]): Instruction[] =>
    body.flatMap((instruction) => {
      const { operation } = instruction;
      weigh(instruction);
      const heavy = PARTING.test(operation) ? [...weights].filter(([, weight]) => weight >= MIN_WEIGHT) : [];
      for (const branch of ['body', 'otherwise'] as const) {
        if (operation !== 'block' && instruction[branch]) weights.clear();
        instruction[branch] &&= anchored(instruction[branch]);
      }
      if (PARTING.test(operation) || operation === 'leave') weights.clear();
      return [...heavy.map(([cell]) => anchorOf(cell)), instruction];
    });

  routine.body = anchored(routine.body);
}

export function addAnchors(routines: readonly Routine[]): void {
  routines.forEach(anchorRoutine);
}
