// The trapping build's pass. It guards each instruction at which the kernel could differ from JavaScript without a sign.
// It runs after all optimization, so it checks the accesses and the 32-bit arithmetic that the shipped kernel has.
import ts from 'typescript';
import { ARRAY_HEADER_BYTES } from '../../src/kernel/manifest.js';
import { assumesWhole, isBitwise } from './emit.js';
import {
  bytesPerElement,
  definitionsIn,
  type Field,
  type Instruction,
  type IrFunction,
  isConstant,
  numberConstant,
  type Operand,
  type OperandText,
  type Register,
} from './ir.js';
import { isDouble } from './memory-image.js';
import { nameOf, positionOf } from './sources.js';

/** A test that is written out in place. It is given the text of each operand, as a double and as 32 bits. */
interface Guard {
  readonly holds: (...operands: OperandText[]) => string;
  /** The doubles `$a` and `$b` of the message, if they are not the first two operands. */
  readonly shown?: (...operands: OperandText[]) => [string, string];
  readonly message: string;
}

function isUnder({ double }: OperandText, bits: number): string {
  return `(f64.lt (f64.abs ${double}) (f64.const 0x1p${bits}))`;
}

function isWholeUnder(value: OperandText, bits: number): string {
  return `(i32.and (f64.eq ${value.double} (f64.trunc ${value.double})) ${isUnder(value, bits)})`;
}

function isInt32(double: string): string {
  return `(f64.eq ${double} (f64.convert_i32_s (i32.trunc_sat_f64_s ${double})))`;
}

function overflowGuard(operation: string, sign: string): Guard {
  const holds = (a: OperandText, b: OperandText): string =>
    a.isWord && b.isWord
      ? `(i64.eq (i64.${operation} (i64.extend_i32_s ${a.word}) (i64.extend_i32_s ${b.word}))
          (i64.extend_i32_s (i32.${operation} ${a.word} ${b.word})))`
      : isInt32(`(f64.${operation} ${a.double} ${b.double})`);
  return { holds, message: `$a ${sign} $b overflows 32 bits` };
}

function lengthOf(array: OperandText): string {
  return `(i32.load (i32.sub ${array.word} (i32.const ${ARRAY_HEADER_BYTES})))`;
}

const GUARDS = {
  index: {
    holds: (array, index, offset) => {
      const isInside = `(i32.lt_u (i32.add ${index.word} ${offset.word}) ${lengthOf(array)})`;
      return index.isWord ? isInside : `(i32.and ${isInt32(index.double)} ${isInside})`;
    },
    shown: (array, index, offset) => [
      `(f64.convert_i32_s ${lengthOf(array)})`,
      `(f64.add ${index.double} ${offset.double})`,
    ],
    message: 'index $b is out of bounds for length $a',
  },
  add: overflowGuard('add', '+'),
  subtract: overflowGuard('sub', '-'),
  multiply: overflowGuard('mul', '*'),
  field: { holds: ({ double }) => isInt32(double), message: 'a field of 32 bits cannot hold $a' },
  number: { holds: ({ double }) => `(f64.eq ${double} ${double})`, message: 'a number is NaN' },
  conversion: { holds: (value) => isUnder(value, 51), message: '$a cannot be converted to 32 bits' },
  rounding: { holds: (value) => isUnder(value, 51), message: '$a is too large to be rounded' },
  whole: { holds: (value) => isWholeUnder(value, 51), message: 'an element that is made an integer is $a' },
  remainder: {
    holds: (a, b) =>
      `(i32.and (f64.ne ${b.double} (f64.const 0)) (i32.and ${isWholeUnder(a, 53)} ${isWholeUnder(b, 53)}))`,
    message: '$a % $b is not a remainder of safe integers',
  },
  defined: { holds: ({ word }) => word, message: 'an object is undefined' },
  unreachable: { holds: () => '(i32.const 0)', message: 'a switch has no case for its value' },
} satisfies Record<string, Guard>;

type Check = [guard: keyof typeof GUARDS, ...operands: Operand[]];

const ZERO = numberConstant(0);

export const SANITIZER_RUNTIME = '(import "host" "trap" (func $trap (param i32 f64 f64)))';

function isComputedDouble(operand: Operand): boolean {
  return !isConstant(operand) && isDouble(operand);
}

function arithmeticChecks({ operation, operands, out }: Instruction): Check[] {
  if (operation === 'remainder') return [['remainder', ...operands]];
  if (!out?.isInteger || out.mayWrap) return [];
  if (operation === 'negate' || operation === 'abs') return [['subtract', ZERO, ...operands]];
  return operation === 'add' || operation === 'subtract' || operation === 'multiply' ? [[operation, ...operands]] : [];
}

function checksBefore(instruction: Instruction, definitions: ReadonlyMap<Operand, Instruction>): Check[] {
  const { operation, operands, field, offset = 0 } = instruction;
  const [first] = operands;
  const ofDoubles = (guard: Check[0]): Check[] => operands.filter(isComputedDouble).map((value) => [guard, value]);
  const ofObject = (object: Operand): Check[] => (isConstant(object) && object.value ? [] : [['defined', object]]);
  if (operation === 'getElement' || operation === 'setElement') {
    const [array, index] = (definitions.get(first) as Instruction).operands;
    const stored = ofDoubles(bytesPerElement(array.type) === 8 ? 'number' : 'conversion');
    return [...ofObject(array), ['index', array, index, numberConstant(offset)], ...stored];
  }
  if (field || operation === 'length' || operation === 'instanceOf')
    return [...ofObject(first), ...ofDoubles('number')];
  if (assumesWhole(instruction, definitions)) return ofDoubles('whole');
  if (operation === 'toInteger' || isBitwise(operation)) return ofDoubles('conversion');
  if (operation === 'nearest') return ofDoubles('rounding');
  // NaN spreads through all other arithmetic, so it comes to one of these, or to a store.
  if (/^(min|max|sign|equal|less|lessOrEqual)$/.test(operation)) return ofDoubles('number');
  return operation === 'unreachable' ? [['unreachable']] : arithmeticChecks(instruction);
}

class Sanitizer {
  /** The number of each message. */
  readonly messages = new Map<string, number>();
  readonly narrowFields = new Set<Field>();

  instrument(func: IrFunction): void {
    const definitions = definitionsIn(func.body);
    const instrumented = (body: readonly Instruction[]): Instruction[] =>
      body.flatMap((instruction) => {
        const { operation, field, out, origin } = instruction;
        const guard = (check: Check): Instruction => this.guardOf(check, origin as ts.Node);
        instruction.body &&= instrumented(instruction.body);
        instruction.otherwise &&= instrumented(instruction.otherwise);
        const before = checksBefore(instruction, definitions).map(guard);
        if (operation !== 'getField' || !field?.isInteger) return [...before, instruction];
        this.narrowFields.add(field);
        const wide: Register = { type: 'number' };
        const narrowing: Instruction = { operation: 'copy', operands: [wide], out };
        return [...before, { ...instruction, out: wide }, guard(['field', wide]), narrowing];
      });
    func.body = instrumented(func.body);
  }

  private guardOf([name, a = ZERO, b = ZERO, c = ZERO]: Check, origin: ts.Node): Instruction {
    const { holds, shown, message: fault }: Guard = GUARDS[name];
    const source = ts.findAncestor(origin, ts.isFunctionLike) as ts.SignatureDeclaration;
    const message = `The kernel trapped in ${nameOf(source)} (${positionOf(origin)}): ${fault}.`;
    if (!this.messages.has(message)) this.messages.set(message, this.messages.size);
    const template = (texts: OperandText[]): string => {
      const values = shown?.(...texts) ?? [texts[0].double, texts[1].double];
      const trap = `(call $trap (i32.const ${this.messages.get(message)}) ${values.join(' ')})`;
      return `(if (i32.eqz ${holds(...texts)}) (then ${trap} (unreachable)))`;
    };
    return { operation: 'guard', operands: [a, b, c], template };
  }
}

/** Gives the messages, by the numbers that `trap` is called with. */
export function sanitize(functions: readonly IrFunction[]): string[] {
  const sanitizer = new Sanitizer();
  for (const func of functions) sanitizer.instrument(func);
  // JavaScript would cut a number to 32 bits as it copies it in. Held as a double, it is checked where it is read.
  for (const field of sanitizer.narrowFields) field.isInteger = false;
  return [...sanitizer.messages.keys()];
}
