// Collects the instructions of one function, and folds constants.
import type ts from 'typescript';
import {
  fold,
  type Instruction,
  isConstant,
  isSame,
  isTerminator,
  joinTypes,
  type Operand,
  type Operation,
  type Register,
  type Type,
  UNDEFINED,
} from './ir.js';
import type { LaneScratch } from './lane-loop.js';
import { SourceError } from './sources.js';

type Details = Pick<Instruction, 'field' | 'tested' | 'callee' | 'offset'>;

/** One edge into a join point: the code that leads there, and the value that it brings. */
export interface Incoming {
  readonly body: Instruction[];
  readonly value: Operand;
}

export class Builder {
  body: Instruction[] = [];
  /** Set in a function that is compiled for size. */
  isCold = false;
  /** Set within a lane loop. */
  laneScratch: LaneScratch | undefined;
  /** The source that is being lowered. */
  private origin: ts.Node | undefined;

  /** Whether the code so far ends in a terminator, so that nothing after it can run. */
  get isTerminated(): boolean {
    return isTerminator(this.body.at(-1));
  }

  /** Runs `lower`, and gives its instructions, and any fault in it, the position of `node`. */
  at<Result>(node: ts.Node, lower: () => Result): Result {
    const outer = this.origin;
    this.origin = node;
    try {
      return lower();
    } catch (error) {
      throw error instanceof SourceError ? error : new SourceError(node, (error as Error).message);
    } finally {
      this.origin = outer;
    }
  }

  compute(operation: Operation, type: Type, operands: Operand[], details?: Details): Operand {
    const folded = fold(operation, operands);
    if (folded) return folded;
    const out: Register = { type };
    this.body.push({ operation, operands, out, origin: this.origin, ...details });
    return out;
  }

  emit(operation: Operation, operands: Operand[], details?: Details): void {
    this.body.push({ operation, operands, origin: this.origin, ...details });
  }

  assign(variable: Register, value: Operand): void {
    this.body.push({ operation: 'copy', operands: [value], out: variable });
  }

  /** Runs `write` with its instructions going to a list of their own. */
  capture(write: () => Operand | undefined): Incoming {
    const outer = this.body;
    this.body = [];
    const value = write() ?? UNDEFINED;
    const { body } = this;
    this.body = outer;
    return { body, value };
  }

  block(write: (block: Instruction) => void): void {
    const block: Instruction = { operation: 'block', operands: [] };
    block.body = this.capture(() => void write(block)).body;
    this.body.push(block);
  }

  loop(write: () => void): void {
    this.body.push({ operation: 'loop', operands: [], body: this.capture(() => void write()).body });
  }

  jump(target: Instruction): void {
    this.body.push({ operation: 'jump', operands: [], target, origin: this.origin });
  }

  /** Writes only the branch that is taken, if that is known. */
  branch(condition: Operand, whenTrue: () => Operand | undefined, whenFalse?: () => Operand | undefined): Operand {
    if (isConstant(condition)) return (condition.value ? whenTrue() : whenFalse?.()) ?? UNDEFINED;
    const [first, second] = [this.capture(whenTrue), this.capture(() => whenFalse?.())];
    this.body.push({ operation: 'if', operands: [condition], body: first.body, otherwise: second.body });
    return this.phi([first, second]);
  }

  /** The value at a join point. If the edges bring different ones, each copies its own to a variable. */
  phi(incoming: readonly Incoming[]): Operand {
    const values = incoming.map(({ value }) => value);
    if (values.every((value) => isSame(value, values[0]))) return values[0] ?? UNDEFINED;
    const type = values.map((value) => value.type).reduce((first, second) => joinTypes(first, second) ?? '');
    if (type === '') throw new Error(`one place cannot hold ${values.map((value) => value.type).join(' and ')}`);
    const variable: Register = { type, isVariable: true };
    for (const { body, value } of incoming) {
      const end = body.at(-1)?.operation === 'jump' ? body.length - 1 : body.length;
      body.splice(end, 0, { operation: 'copy', operands: [value], out: variable });
    }
    return this.compute('copy', type, [variable]);
  }
}
