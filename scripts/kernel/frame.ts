import type ts from 'typescript';
import { type Instruction, NOTHING, type Operand } from './code.js';
import type { Compiler } from './compiler.js';
import type { Arrival, Writer } from './writer.js';

/** What is known while one function's body is translated, either as a routine or in the place of a call. */
export class Frame {
  readonly compiler: Compiler;
  readonly writer: Writer;
  readonly locals = new Map<ts.Node, Operand>();
  self: Operand = NOTHING;
  /** The blocks that `return`, `break` and `continue` leave. */
  exit?: Instruction;
  loop?: { whole: Instruction; round: Instruction };
  readonly returns: Arrival[] = [];

  constructor(compiler: Compiler, writer: Writer) {
    this.compiler = compiler;
    this.writer = writer;
  }
}
