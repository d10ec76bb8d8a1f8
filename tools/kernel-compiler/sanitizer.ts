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
  type Register,
} from './ir.js';
import { isDouble } from './memory-image.js';
import { nameOf, positionOf } from './sources.js';

/** A function of the doubles `$a`, `$b` and `$c` that traps unless `holds`. Its message may show them as they are then. */
interface Guard {
  readonly prelude?: string;
  readonly holds: string;
  readonly message: string;
}

const [A, B, C] = ['(local.get $a)', '(local.get $b)', '(local.get $c)'];

function isWholeUnder(value: string, bits: number): string {
  return `(i32.and (f64.eq ${value} (f64.trunc ${value})) (f64.lt (f64.abs ${value}) (f64.const ${2 ** bits})))`;
}

function isInt32(value: string): string {
  return `(f64.eq ${value} (f64.convert_i32_s (i32.trunc_sat_f64_s ${value})))`;
}

function overflowGuard(operation: string, sign: string): Guard {
  const prelude = `(local.set $c (f64.${operation} ${A} ${B}))`;
  return { prelude, holds: isInt32(C), message: `$a ${sign} $b overflows 32 bits` };
}

const GUARDS = {
  /** Of an array's address, an index and a displacement. */
  index: {
    prelude: `(local.set $a (f64.convert_i32_s (i32.load (i32.sub (i32.trunc_f64_s ${A}) (i32.const ${ARRAY_HEADER_BYTES})))))
      (local.set $b (f64.add ${B} ${C}))`,
    holds: `(i32.and ${isInt32(B)} (i32.and (f64.ge ${B} (f64.const 0)) (f64.lt ${B} ${A})))`,
    message: 'index $b is out of bounds for length $a',
  },
  add: overflowGuard('add', '+'),
  subtract: overflowGuard('sub', '-'),
  multiply: overflowGuard('mul', '*'),
  field: { holds: isInt32(A), message: 'a field of 32 bits cannot hold $a' },
  number: { holds: `(f64.eq ${A} ${A})`, message: 'a number is NaN' },
  conversion: { holds: `(f64.lt (f64.abs ${A}) (f64.const 0x1p51))`, message: '$a cannot be converted to 32 bits' },
  rounding: { holds: `(f64.lt (f64.abs ${A}) (f64.const 0x1p51))`, message: '$a is too large to be rounded' },
  whole: { holds: isWholeUnder(A, 51), message: 'an element that is made an integer is $a' },
  remainder: {
    holds: `(i32.and (f64.ne ${B} (f64.const 0)) (i32.and ${isWholeUnder(A, 53)} ${isWholeUnder(B, 53)}))`,
    message: '$a % $b is not a remainder of safe integers',
  },
  defined: { holds: `(f64.ne ${A} (f64.const 0))`, message: 'an object is undefined' },
  unreachable: { holds: '(i32.const 0)', message: 'a switch has no case for its value' },
} satisfies Record<string, Guard>;

type Check = [guard: keyof typeof GUARDS, ...operands: Operand[]];

const ZERO = numberConstant(0);
const DOUBLE: Register = { type: 'number' };
const WORD: Register = { type: 'number', isInteger: true };

const TRAP_IMPORT = '(import "host" "trap" (func $trap (param i32 f64 f64)))';

const GUARD_FUNCTIONS = Object.entries<Guard>(GUARDS).map(
  ([name, { prelude = '', holds }]) =>
    `(func $guard.${name} (param $message i32) (param $a f64) (param $b f64) (param $c f64)
      ${prelude} (if (i32.eqz ${holds}) (then (call $trap (local.get $message) ${A} ${B}))))`,
);

export const SANITIZER_RUNTIME = [TRAP_IMPORT, ...GUARD_FUNCTIONS].join('\n');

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
        const call = (check: Check): Instruction => this.callOf(check, origin as ts.Node);
        instruction.body &&= instrumented(instruction.body);
        instruction.otherwise &&= instrumented(instruction.otherwise);
        const before = checksBefore(instruction, definitions).map(call);
        if (operation !== 'getField' || !field?.isInteger) return [...before, instruction];
        this.narrowFields.add(field);
        const wide: Register = { type: 'number' };
        const narrowing: Instruction = { operation: 'copy', operands: [wide], out };
        return [...before, { ...instruction, out: wide }, call(['field', wide]), narrowing];
      });
    func.body = instrumented(func.body);
  }

  private callOf([guard, a = ZERO, b = ZERO, c = ZERO]: Check, origin: ts.Node): Instruction {
    const source = ts.findAncestor(origin, ts.isFunctionLike) as ts.SignatureDeclaration;
    const message = `The kernel trapped in ${nameOf(source)} (${positionOf(origin)}): ${GUARDS[guard].message}.`;
    if (!this.messages.has(message)) this.messages.set(message, this.messages.size);
    return {
      operation: 'call',
      callee: { name: `guard.${guard}`, parameters: [WORD, DOUBLE, DOUBLE, DOUBLE], body: [] },
      operands: [numberConstant(this.messages.get(message) as number), a, b, c],
    };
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
