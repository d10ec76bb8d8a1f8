// Lowers a lane loop. Each lane needs scratch objects of its own, so within the loop their fields are variables.
import ts from 'typescript';
import { constantOf } from './classes.js';
import type { Frame } from './frame.js';
import { type Field, type Instruction, instructionsIn, isConstant, numberConstant, type Register } from './ir.js';
import { SourceError } from './sources.js';

export class LaneScratch {
  /** Gives each variable the value that its field had before the loop. */
  readonly prologue: Instruction[] = [];
  readonly written = new Set<unknown>();
  private readonly variables = new Map<unknown, Map<Field, Register>>();

  variableOf(owner: unknown, field: Field): Register {
    const fields = this.variables.get(owner) ?? new Map<Field, Register>();
    this.variables.set(owner, fields);
    if (!fields.has(field)) {
      const first: Register = { type: field.type };
      fields.set(field, { type: field.type, isVariable: true });
      this.prologue.push(
        { operation: 'getField', operands: [constantOf(owner)], field, out: first },
        { operation: 'copy', operands: [first], out: fields.get(field) },
      );
    }
    return fields.get(field) as Register;
  }
}

/** `lowerRound` writes the loop's body, in which `counter` stands for the lane. */
export function lowerLaneLoop(frame: Frame, counter: ts.Node, count: number, lowerRound: () => void): void {
  const { builder } = frame;
  if (count % 2 !== 0) throw new Error('the number of lanes is odd');
  const lane: Register = { type: 'number' };
  const scratch = new LaneScratch();
  frame.locals.set(counter, lane);
  builder.laneScratch = scratch;
  const { body } = builder.capture(() => void lowerRound());
  builder.laneScratch = undefined;
  for (const { operands, origin = counter } of instructionsIn(body))
    if (operands.some((operand) => isConstant(operand) && scratch.written.has(operand.value)))
      throw new SourceError(origin, "a lane's scratch object is chosen at run time, or given to a @cold function");
  const operands = [numberConstant(count)];
  builder.body.push({ operation: 'lanes', operands, lane, body: [...scratch.prologue, ...body], origin: counter });
}

export function isLaneCounter({ name }: ts.VariableDeclaration): boolean {
  return ts.isIdentifier(name) && name.text === 'lane';
}
