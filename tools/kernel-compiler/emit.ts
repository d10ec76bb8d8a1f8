// Emits the IR in WebAssembly's text format (WAT).
import { ARRAY_HEADER_BYTES } from '../../src/kernel/manifest.js';
import {
  bytesPerElement,
  definitionsIn,
  type Field,
  type Instruction,
  type IrFunction,
  isConstant,
  isSame,
  numberConstant,
  type Operand,
  type OperandText,
  type Operation,
  type Register,
  ROUNDER,
  type Storage,
  VECTOR,
} from './ir.js';
import { isDouble, type MemoryImage } from './memory-image.js';
import { isIntegerValue } from './narrowing.js';

const BITWISE: Record<string, string> = {
  and: 'and',
  or: 'or',
  xor: 'xor',
  shiftLeft: 'shl',
  shiftRight: 'shr_s',
  shiftUnsigned: 'shr_u',
  clz32: 'clz',
  imul: 'mul',
};
const OF_INTEGERS: Record<string, string> = {
  add: 'add',
  subtract: 'sub',
  multiply: 'mul',
  remainder: 'rem_s',
  less: 'lt_s',
  lessOrEqual: 'le_s',
  equal: 'eq',
};
const OF_DOUBLES: Record<string, string> = {
  add: 'add',
  subtract: 'sub',
  multiply: 'mul',
  divide: 'div',
  negate: 'neg',
  less: 'lt',
  lessOrEqual: 'le',
  equal: 'eq',
};

function valueType(storage: Storage): string {
  return storage.type === VECTOR ? VECTOR : isDouble(storage) ? 'f64' : 'i32';
}

/** Of a whole number under 2^51. WebAssembly's own conversions check their range, which takes three times as long. */
function lowWord(double: string): string {
  return `(i32.wrap_i64 (i64.reinterpret_f64 (f64.add ${double} (f64.const ${ROUNDER}))))`;
}

export function isBitwise(operation: Operation): boolean {
  return operation in BITWISE;
}

/** Whether a `| 0` takes the quick way, since an element is whole. */
export function assumesWhole(
  { operation, operands }: Instruction,
  definitions: ReadonlyMap<Operand, Instruction>,
): boolean {
  return operation === 'toInteger' && definitions.get(operands[0])?.operation === 'getElement';
}

class FunctionEmitter {
  private readonly image: MemoryImage;
  private readonly names = new Map<Register | Instruction, string>();
  private definitions = new Map<Operand, Instruction>();
  private readonly locals: string[] = [];
  /** For some doubles, a vector that has the same number in both lanes. */
  private readonly splats = new Map<Operand, Register>();
  /** The constant vectors that have been loaded on the way to here. */
  private pooled = new Map<number, Register>();

  constructor(image: MemoryImage) {
    this.image = image;
  }

  of({ name, parameters, body, result, isImported }: IrFunction): string {
    for (const parameter of parameters) this.names.set(parameter, `$${this.names.size}`);
    const signature = `${parameters.map((register) => `(param ${this.local(register)} ${valueType(register)})`).join(' ')} ${result ? `(result ${valueType(result)})` : ''}`;
    if (isImported) return `(import "host" "${name.split('.')[0]}" (func $${name} ${signature}))`;
    this.definitions = definitionsIn(body);
    const code = `${this.statements(body)}\n${result ? `(local.get ${this.local(result)})` : ''}`;
    return `(func $${name} ${signature} ${this.locals.join(' ')}\n${code})`;
  }

  private local(register: Register): string {
    if (!this.names.has(register)) {
      this.names.set(register, `$${this.names.size}`);
      this.locals.push(`(local ${this.names.get(register)} ${valueType(register)})`);
    }
    return this.names.get(register) as string;
  }

  private double(operand: Operand): string {
    if (isConstant(operand))
      return operand.type !== 'number'
        ? `(f64.convert_i32_s ${this.word(operand)})`
        : `(f64.const ${Object.is(operand.value, -0) ? '-0' : String(operand.value).replace('Infinity', 'inf')})`;
    const text = `(local.get ${this.local(operand)})`;
    return isDouble(operand) ? text : `(f64.convert_i32_s ${text})`;
  }

  /** An address, a boolean, or a number as `| 0` gives it. */
  private word(operand: Operand): string {
    if (isConstant(operand))
      return `(i32.const ${typeof operand.value === 'object' ? this.image.addressOf(operand.value) : Number(operand.value) | 0})`;
    const text = `(local.get ${this.local(operand)})`;
    if (!isDouble(operand)) return text;
    const { operation, operands } = this.definitions.get(operand) ?? {};
    if (
      operation === 'divide' &&
      operands?.every(isIntegerValue) &&
      isConstant(operands[1]) &&
      Number(operands[1].value) > 0
    )
      return `(i32.div_s ${operands.map((part) => this.word(part)).join(' ')})`;
    const isRounded =
      operation === 'nearest' ||
      (operation === 'subtract' && isSame(operands?.[1] as Operand, numberConstant(ROUNDER)));
    return lowWord(isRounded ? text : `(f64.trunc ${text})`);
  }

  /** The same for a number that is known to be whole, which is quicker. */
  private wholeWord(operand: Operand): string {
    if (isConstant(operand) || !isDouble(operand)) return this.word(operand);
    return lowWord(this.double(operand));
  }

  private textOf(operand: Operand): OperandText {
    const isWord = operand.type !== 'number' || isIntegerValue(operand);
    return { double: this.double(operand), word: this.word(operand), isWord };
  }

  private as(storage: Storage, operand: Operand): string {
    return isDouble(storage) ? this.double(operand) : this.word(operand);
  }

  private statements(body: readonly Instruction[] = []): string {
    const outer = this.pooled;
    this.pooled = new Map(outer);
    const text = body.map((instruction) => this.statement(instruction)).join('\n');
    this.pooled = outer;
    return text;
  }

  private statement(instruction: Instruction): string {
    const { operation, operands, out, field, body, otherwise, target, template } = instruction;
    if (out) return `(local.set ${this.local(out)} ${this.value(instruction, out)})`;
    if (operation === 'unreachable') return '(unreachable)';
    if (operation === 'call') return this.call(instruction);
    if (operation === 'simd') return this.simd(instruction);
    if (template) return template(operands.map((operand) => this.textOf(operand)));
    if (operation === 'pin')
      return `(${valueType(operands[0])}.store (i32.const ${this.image.sink}) ${this.as(operands[0], operands[0])})`;
    if (field)
      return `(${valueType(field)}.store offset=${this.image.offsetOf(field)} ${this.word(operands[0])} ${this.as(field, operands[1])})`;
    if (operation === 'setElement') return this.element(instruction, 'store', 'store8');
    if (operation === 'if')
      return `(if ${this.word(operands[0])} (then ${this.statements(body)}) (else ${this.statements(otherwise)}))`;
    if (target) return `(br ${this.names.get(target)})`;
    const label = `$${this.names.size}`;
    this.names.set(instruction, label);
    return `(${operation} ${label} ${this.statements(body)} ${operation === 'loop' ? `(br ${label})` : ''})`;
  }

  private call({ callee, operands }: Instruction): string {
    const { name, parameters } = callee as IrFunction;
    return `(call $${name} ${parameters.map((parameter, index) => this.as(parameter, operands[index])).join(' ')})`;
  }

  private simd({ opcode = '', operands, out }: Instruction): string {
    const splatted = opcode === 'f64x2.splat' && isConstant(operands[0]) ? Number(operands[0].value) : 0;
    if (splatted !== 0) return this.constantVector(splatted);
    const takesDouble = ({ type }: Operand, index: number): boolean =>
      type === 'number' && (opcode === 'select' ? index < 2 && isDouble(out as Register) : opcode.startsWith('f64x2'));
    const texts = operands.map((operand, index) =>
      takesDouble(operand, index) ? this.double(operand) : this.word(operand),
    );
    return `(${opcode} ${texts.join(' ')})`;
  }

  /** V8 would build it in three or four instructions at each use, and does not merge loads. So it is loaded, and only once. */
  private constantVector(value: number): string {
    const known = this.pooled.get(value);
    if (known) return `(local.get ${this.local(known)})`;
    const register: Register = { type: VECTOR };
    this.pooled.set(value, register);
    return `(local.tee ${this.local(register)} (v128.load (i32.const ${this.image.addressOfSplat(value)})))`;
  }

  private element({ operands: [pointer, value], offset = 0 }: Instruction, access: string, byteAccess: string): string {
    const width = bytesPerElement(pointer.type);
    const stored = value ? (width === 8 ? this.double(value) : this.word(value)) : '';
    return `(${width === 8 ? 'f64' : 'i32'}.${width === 1 ? byteAccess : access} offset=${offset * width} ${this.word(pointer)} ${stored})`;
  }

  private value(instruction: Instruction, out: Register): string {
    const { operation, operands, field, tested, callee } = instruction;
    const [first, second] = operands;
    /** From what gives an `isWord` or a double, to the type of `out`. */
    const from = (isWord: boolean, text: string): string =>
      isWord && isDouble(out) ? `(f64.convert_i32_s ${text})` : text;
    switch (operation) {
      case 'copy':
      case 'anyLane':
        return this.as(out, first);
      case 'simd':
        return this.simd(instruction);
      case 'call':
        return from(!isDouble(callee?.result as Register), this.call(instruction));
      case 'getField':
        return from(
          !isDouble(field as Field),
          `(${valueType(field as Field)}.load offset=${this.image.offsetOf(field as Field)} ${this.word(first)})`,
        );
      case 'fieldAddress':
        return `(i32.add ${this.word(first)} (i32.const ${this.image.offsetOf(field as Field)}))`;
      case 'instanceOf':
        return `(i32.eq (i32.load ${this.word(first)}) (i32.const ${this.image.tagOf(tested as string)}))`;
      case 'length':
        return `(i32.load (i32.sub ${this.word(first)} (i32.const ${ARRAY_HEADER_BYTES})))`;
      case 'elementAddress':
        return `(i32.add ${this.word(first)} (i32.mul ${this.wholeWord(second)} (i32.const ${bytesPerElement(first.type)})))`;
      case 'getElement':
        return this.element(instruction, 'load', 'load8_u');
      case 'not':
        return `(i32.eqz ${this.word(first)})`;
      case 'toInteger':
        return assumesWhole(instruction, this.definitions) ? this.wholeWord(first) : this.word(first);
      default:
        return this.arithmetic(instruction, out);
    }
  }

  private arithmetic({ operation, operands }: Instruction, out: Register): string {
    const words = (): string[] => operands.map((operand) => this.word(operand));
    if (isBitwise(operation)) {
      const text = `(i32.${BITWISE[operation]} ${words().join(' ')})`;
      return isDouble(out) ? `(f64.convert_i32_u ${text})` : text;
    }
    const isOfWords =
      out.type === 'boolean'
        ? operands.every((operand) => operand.type !== 'number' || isIntegerValue(operand))
        : out.isInteger;
    if (isOfWords) return ofIntegers(operation, words());
    if (operation === 'min' || operation === 'max') return this.minOrMax(operation, operands, out);
    return ofDoubles(
      operation,
      operands.map((operand) => this.double(operand)),
    );
  }

  /** f64.min looks for NaN and −0 with branches. The vector form is one instruction, and its result can feed the next as it is. */
  private minOrMax(operation: string, operands: readonly Operand[], out: Register): string {
    const vectors = operands.map((operand) => {
      const known = this.splats.get(operand);
      return known ? `(local.get ${this.local(known)})` : `(f64x2.splat ${this.double(operand)})`;
    });
    const splat: Register = { type: VECTOR };
    if (!out.isVariable) this.splats.set(out, splat);
    return `(f64x2.extract_lane 0 (local.tee ${this.local(splat)} (f64x2.p${operation} ${vectors.join(' ')})))`;
  }
}

function ofIntegers(operation: string, [first, second]: string[]): string {
  const negated = `(i32.sub (i32.const 0) ${first})`;
  if (operation === 'negate') return negated;
  if (operation === 'abs') return `(select ${negated} ${first} (i32.lt_s ${first} (i32.const 0)))`;
  if (operation === 'min') return `(select ${first} ${second} (i32.lt_s ${first} ${second}))`;
  if (operation === 'max') return `(select ${first} ${second} (i32.gt_s ${first} ${second}))`;
  return `(i32.${OF_INTEGERS[operation]} ${first} ${second})`;
}

function ofDoubles(operation: string, [first, second = '']: string[]): string {
  if (operation === 'sign')
    return `(f64.convert_i32_s (i32.sub (f64.gt ${first} (f64.const 0)) (f64.lt ${first} (f64.const 0))))`;
  if (operation === 'remainder')
    return `(f64.sub ${first} (f64.mul ${second} (f64.trunc (f64.div ${first} ${second}))))`;
  return `(f64.${OF_DOUBLES[operation] ?? operation} ${first} ${second})`;
}

/** `runtime` is text to put between the imports and the functions. */
export function emitModule(
  functions: readonly IrFunction[],
  entries: ReadonlyMap<string, IrFunction>,
  image: MemoryImage,
  runtime = '',
): string {
  const textsOf = (isImported: boolean): string[] =>
    functions
      .filter((func) => (func.isImported ?? false) === isImported)
      .map((func) => new FunctionEmitter(image).of(func));
  return [
    '(module (import "host" "memory" (memory 1))',
    ...textsOf(true),
    runtime,
    ...textsOf(false),
    ...[...entries].map(([name, func]) => `(export "${name}" (func $${func.name}))`),
    ')',
  ].join('\n');
}
