import type ts from 'typescript';
import type { Builder, Incoming } from './builder.js';
import type { Compiler } from './compiler.js';
import { type Instruction, type Operand, UNDEFINED } from './ir.js';

/** What is known while one function's body is lowered, either on its own or inlined. */
export class Frame {
  readonly compiler: Compiler;
  readonly builder: Builder;
  readonly locals = new Map<ts.Node, Operand>();
  self: Operand = UNDEFINED;
  /** The blocks that `return`, `break` and `continue` leave. */
  exit?: Instruction;
  breakTarget?: Instruction;
  continueTarget?: Instruction;
  readonly returns: Incoming[] = [];

  constructor(compiler: Compiler, builder: Builder) {
    this.compiler = compiler;
    this.builder = builder;
  }
}
