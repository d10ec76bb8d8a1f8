// Jump threading. `a && b`, or a test that is inlined, sets a boolean in each of its branches, only for the next `if` to branch on
// it again. V8 keeps all of that, so each of those branches is sent straight to the way that the `if` would take.
import { type Instruction, type IrFunction, instructionsIn, isConstant, type Operand } from './ir.js';

function jumpTo(target: Instruction): Instruction {
  return { operation: 'jump', operands: [], target };
}

function newBlock(): Instruction {
  return { operation: 'block', operands: [] };
}

/** The assignments to a variable after which a construct ends at once, each with its list. */
function lastAssignments(construct: Instruction, variable: Operand): Map<Instruction, Instruction[]> {
  const found = new Map<Instruction, Instruction[]>();
  const exits = new Set<Instruction | undefined>();
  const visit = (list: Instruction[], isLast: boolean): void =>
    list.forEach((instruction, index) => {
      const { operation, out, body, otherwise } = instruction;
      const ends = index + 1 < list.length ? exits.has(list[index + 1].target) : isLast;
      if (ends && operation === 'block') exits.add(instruction);
      if (ends && operation === 'copy' && out === variable) found.set(instruction, list);
      for (const inner of [body, otherwise]) if (inner) visit(inner, ends && operation !== 'loop');
    });
  visit([construct], true);
  return found;
}

class Threading {
  private readonly reads = new Map<Operand, number>();
  private readonly writes = new Map<Operand, number>();

  constructor(func: IrFunction) {
    for (const { operation, operands, body = [], otherwise = [] } of instructionsIn(func.body)) {
      if (operation !== 'if' || operands[0].type !== 'boolean') continue;
      // Within its branches, a condition is known.
      for (const list of [body, otherwise]) {
        const last = list.at(-1);
        if (last?.operation === 'copy' && last.operands[0] === operands[0] && list.length === 1)
          last.operands = [{ type: 'boolean', value: list === body }];
      }
    }
    const count = (counts: Map<Operand, number>, operand: Operand): unknown =>
      counts.set(operand, (counts.get(operand) ?? 0) + 1);
    for (const { operands, out } of instructionsIn(func.body)) {
      for (const operand of operands) count(this.reads, operand);
      if (out) count(this.writes, out);
    }
    if (func.result) count(this.reads, func.result);
  }

  run(list: Instruction[] = []): void {
    for (let index = 0; index < list.length; index++) while (list[index].body && this.thread(list, index));
    for (const { body, otherwise } of list) for (const inner of [body, otherwise]) this.run(inner);
  }

  /** Joins the construct at `index` with the `if` that tests its result, if there is one. */
  private thread(list: Instruction[], index: number): boolean {
    const variable = list[index + 1]?.operands[0];
    if (variable?.type !== 'boolean' || isConstant(variable) || !variable.isVariable) return false;
    let [tested, isNegated, end] = [variable as Operand, false, index + 1];
    for (; ; end++) {
      const { operation, operands, out } = list[end] ?? {};
      if (operands?.[0] !== tested || this.reads.get(tested) !== 1) return false;
      if (operation === 'if') break;
      if (!out || this.writes.get(out) !== 1 || (operation !== 'copy' && operation !== 'not')) return false;
      [tested, isNegated] = [out, isNegated !== (operation === 'not')];
    }
    const assignments = lastAssignments(list[index], variable);
    if (assignments.size !== this.writes.get(variable)) return false;

    const [beforeBody, beforeOtherwise, whole] = [newBlock(), newBlock(), newBlock()];
    const [ifTrue, ifFalse] = isNegated ? [beforeOtherwise, beforeBody] : [beforeBody, beforeOtherwise];
    for (const [assignment, inner] of assignments) {
      const [value] = assignment.operands;
      const branch: Instruction = isConstant(value)
        ? jumpTo(value.value ? ifTrue : ifFalse)
        : { operation: 'if', operands: [value], body: [jumpTo(ifTrue)], otherwise: [jumpTo(ifFalse)] };
      inner.splice(inner.indexOf(assignment), inner.length, branch);
    }
    const { body = [], otherwise = [] } = list[end];
    beforeBody.body = [list[index]];
    beforeOtherwise.body = [beforeBody, ...body, jumpTo(whole)];
    whole.body = [beforeOtherwise, ...otherwise];
    list.splice(index, end + 1 - index, whole);
    return true;
  }
}

export function threadJumps(functions: readonly IrFunction[]): void {
  for (const func of functions) new Threading(func).run(func.body);
}
