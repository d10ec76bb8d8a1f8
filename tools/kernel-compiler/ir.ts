// The intermediate representation (IR): three-address code with structured control flow, in SSA form but for variables.

import type ts from 'typescript';
import { nearest } from '../../src/fixed/rounding.js';

/**
 * `number`, `boolean`, `undefined`, a typed array's name, a class's name, `{sorted,keys}` for a plain object, any of
 * those with `[]`, or several classes joined by `|`.
 */
export type Type = string;

/** The type of a register of 128 bits. */
export const VECTOR: Type = 'v128';

/** What holds a value: a local, a field or a function's result. `narrowIntegers` sets the flags. */
export interface Storage {
  readonly type: Type;
  /** A number that is kept in 32 bits. */
  isInteger?: boolean;
  /** It leads to an index, or bounds one. */
  isIndex?: boolean;
  /** Only its low 32 bits are used, so overflow does no harm. */
  mayWrap?: boolean;
}

/** A virtual register. All but variables are assigned once. */
export interface Register extends Storage {
  readonly isVariable?: boolean;
}

/** A value that is known at build time: a number, or an object that lies at a fixed address. */
export interface Constant {
  readonly type: Type;
  readonly value: unknown;
}

export type Operand = Register | Constant;

export interface Field extends Storage {
  readonly owner: Type;
  readonly name: string;
  /** The object that it holds lies within its owner. */
  readonly isEmbedded: boolean;
}

export interface IrFunction {
  readonly name: string;
  readonly parameters: Register[];
  body: Instruction[];
  result?: Register;
  /** JavaScript provides it. */
  readonly isImported?: boolean;
}

/** The operations that depend on their operands alone, each with its meaning. */
export const PURE = {
  add: (a: number, b: number) => a + b,
  subtract: (a: number, b: number) => a - b,
  multiply: (a: number, b: number) => a * b,
  divide: (a: number, b: number) => a / b,
  remainder: (a: number, b: number) => a % b,
  negate: (a: number) => -a,
  abs: Math.abs,
  min: Math.min,
  max: Math.max,
  floor: Math.floor,
  nearest,
  ceil: Math.ceil,
  trunc: Math.trunc,
  sqrt: Math.sqrt,
  sign: Math.sign,
  toInteger: (a: number) => a | 0,
  and: (a: number, b: number) => a & b,
  or: (a: number, b: number) => a | b,
  xor: (a: number, b: number) => a ^ b,
  shiftLeft: (a: number, b: number) => a << b,
  shiftRight: (a: number, b: number) => a >> b,
  shiftUnsigned: (a: number, b: number) => a >>> b,
  clz32: Math.clz32,
  imul: Math.imul,
  less: (a: number, b: number) => a < b,
  lessOrEqual: (a: number, b: number) => a <= b,
  equal: (a: unknown, b: unknown) => a === b,
  not: (a: unknown) => !a,
  anyLane: (a: unknown) => a,
};

export type PureOperation = keyof typeof PURE;

export type Operation =
  | PureOperation
  | 'copy'
  /** Of an object. `fieldAddress` is the address of an embedded one, and `instanceOf` tells which class of a union it has. */
  | 'getField'
  | 'setField'
  | 'fieldAddress'
  | 'instanceOf'
  /** Of an array. `elementAddress` gives the address from which the next two count their `offset`. */
  | 'length'
  | 'elementAddress'
  | 'getElement'
  | 'setElement'
  | 'call'
  /** See sanitizer.ts. */
  | 'guard'
  /** See scheduling.ts. */
  | 'pin'
  /** A loop whose rounds run side by side, and the instructions of WebAssembly that it becomes. See vectorize.ts. */
  | 'lanes'
  | 'simd'
  | 'if'
  /** A loop repeats until a `jump` goes past the end of a block around it. */
  | 'loop'
  | 'block'
  | 'jump'
  /** The type checker has proved that control cannot come here. */
  | 'unreachable';

/** An operand in WebAssembly's text format. `isWord` says that its 32 bits are all of it. */
export interface OperandText {
  readonly double: string;
  readonly word: string;
  readonly isWord: boolean;
}

export interface Instruction {
  readonly operation: Operation;
  operands: Operand[];
  readonly out?: Register;
  readonly field?: Field;
  readonly tested?: Type;
  /** In elements. */
  offset?: number;
  readonly callee?: IrFunction;
  /** The counter of `lanes`, and the text of `simd`. */
  readonly lane?: Register;
  readonly opcode?: string;
  /** Writes out a `guard`. */
  readonly template?: (operands: OperandText[]) => string;
  /** The block that a `jump` goes to the end of. */
  readonly target?: Instruction;
  body?: Instruction[];
  otherwise?: Instruction[];
  /** The source from which it was lowered. */
  readonly origin?: ts.Node;
}

/** Adding this to a number under 2^51 rounds it, and leaves the integer in the low bits. */
export const ROUNDER = 0x18_0000_0000_0000;

export function isConstant(operand: Operand): operand is Constant {
  return 'value' in operand;
}

export function isPure(operation: Operation): operation is PureOperation {
  return operation in PURE;
}

export function numberConstant(value: number): Constant {
  return { type: 'number', value };
}

export const UNDEFINED: Constant = { type: 'undefined', value: undefined };

export function isTerminator(instruction: Instruction | undefined): boolean {
  return instruction?.operation === 'jump' || instruction?.operation === 'unreachable';
}

export function isSame(first: Operand, second: Operand): boolean {
  return first === second || (isConstant(first) && isConstant(second) && first.value === second.value);
}

/** The result of a pure operation on constants; undefined if it has to be run. */
export function fold(operation: Operation, operands: readonly Operand[]): Constant | undefined {
  if (!isPure(operation) || !operands.every(isConstant)) return undefined;
  const value = (PURE[operation] as (...values: unknown[]) => unknown)(...operands.map((operand) => operand.value));
  return { type: typeof value, value };
}

export function* instructionsIn(body: readonly Instruction[] = []): Generator<Instruction> {
  for (const instruction of body) {
    yield instruction;
    if (instruction.body) yield* instructionsIn(instruction.body);
    if (instruction.otherwise) yield* instructionsIn(instruction.otherwise);
  }
}

/** The instruction that assigns each register. */
export function definitionsIn(body: readonly Instruction[]): Map<Operand, Instruction> {
  const definitions = new Map<Operand, Instruction>();
  for (const instruction of instructionsIn(body)) if (instruction.out) definitions.set(instruction.out, instruction);
  return definitions;
}

/** Some functions and all that they call, callees first. */
export function callGraphPostorder(entries: Iterable<IrFunction>): IrFunction[] {
  const reached = new Set<IrFunction>();
  const visit = (func: IrFunction): void => {
    if (reached.has(func)) return;
    for (const { callee } of instructionsIn(func.body)) if (callee) visit(callee);
    reached.add(func);
  };
  for (const entry of entries) visit(entry);
  return [...reached];
}

/** A value of such a type is never undefined. */
export function isPrimitive(type: Type): boolean {
  return type === 'number' || type === 'boolean';
}

export function isArray(type: Type): boolean {
  return /(Array|\[\])$/.test(type);
}

export function elementOf(array: Type): Type {
  return array.endsWith('[]') ? array.slice(0, -2) : 'number';
}

export function bytesPerElement(array: Type): number {
  if (array === 'Uint8Array') return 1;
  return array === 'Float64Array' || array === 'number[]' ? 8 : 4;
}

/** The type that holds both; undefined if there is none. */
export function joinTypes(first: Type, second: Type): Type | undefined {
  if (first === second) return first;
  const members = [...new Set(`${first}|${second}`.split('|'))].filter((member) => member !== 'undefined');
  const isJoinable = members.length === 1 ? !isPrimitive(members[0]) : members.every(isClass);
  return isJoinable ? members.sort().join('|') : undefined;
}

function isClass(type: Type): boolean {
  return /^[A-Z]/.test(type) && !isArray(type);
}
