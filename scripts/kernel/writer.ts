// Collects the instructions of one routine, and folds what is known at build time.
import {
  type Cell,
  fold,
  type Instruction,
  isConstant,
  isSame,
  joinTypes,
  NOTHING,
  type Operand,
  type Operation,
  type Type,
} from './code.js';

type Details = Pick<Instruction, 'field' | 'tested' | 'callee' | 'offset'>;

/** One of the ways by which control comes to a place: the code that leads there, and the value that it brings. */
export interface Arrival {
  readonly body: Instruction[];
  readonly value: Operand;
}

export class Writer {
  body: Instruction[] = [];

  /** Whether the code so far always leaves, so that nothing after it can run. */
  get hasLeft(): boolean {
    return this.body.at(-1)?.operation === 'leave';
  }

  compute(operation: Operation, type: Type, operands: Operand[], details?: Details): Operand {
    const folded = fold(operation, operands);
    if (folded) return folded;
    const out: Cell = { type };
    this.body.push({ operation, operands, out, ...details });
    return out;
  }

  perform(operation: Operation, operands: Operand[], details?: Details): void {
    this.body.push({ operation, operands, ...details });
  }

  assign(variable: Cell, value: Operand): void {
    this.body.push({ operation: 'copy', operands: [value], out: variable });
  }

  /** Runs `write` with its instructions going to a list of their own. */
  aside(write: () => Operand | undefined): Arrival {
    const outer = this.body;
    this.body = [];
    const value = write() ?? NOTHING;
    const { body } = this;
    this.body = outer;
    return { body, value };
  }

  block(write: (block: Instruction) => void): void {
    const block: Instruction = { operation: 'block', operands: [] };
    block.body = this.aside(() => void write(block)).body;
    this.body.push(block);
  }

  loop(write: () => void): void {
    this.body.push({ operation: 'loop', operands: [], body: this.aside(() => void write()).body });
  }

  leave(target: Instruction): void {
    this.body.push({ operation: 'leave', operands: [], target });
  }

  /** Writes only the branch that is taken, if that is known. */
  branch(condition: Operand, whenTrue: () => Operand | undefined, whenFalse?: () => Operand | undefined): Operand {
    if (isConstant(condition)) return (condition.value ? whenTrue() : whenFalse?.()) ?? NOTHING;
    const [first, second] = [this.aside(whenTrue), this.aside(() => whenFalse?.())];
    this.body.push({ operation: 'if', operands: [condition], body: first.body, otherwise: second.body });
    return this.meet([first, second]);
  }

  /** The value where several ways meet. */
  meet(arrivals: readonly Arrival[]): Operand {
    const values = arrivals.map(({ value }) => value);
    if (values.every((value) => isSame(value, values[0]))) return values[0] ?? NOTHING;
    const type = values.map((value) => value.type).reduce((first, second) => joinTypes(first, second) ?? '');
    if (type === '') throw new Error(`one place cannot hold ${values.map((value) => value.type).join(' and ')}`);
    const variable: Cell = { type, isVariable: true };
    for (const { body, value } of arrivals) {
      const end = body.at(-1)?.operation === 'leave' ? body.length - 1 : body.length;
      body.splice(end, 0, { operation: 'copy', operands: [value], out: variable });
    }
    return this.compute('copy', type, [variable]);
  }
}
