// The values of a lane loop. Each is to be had as vectors of two doubles (of two masks, for a boolean), or as a scalar for
// each lane, as addresses need. Either form is made when it is first asked for, at the place where the value is defined.
import type { Divergence } from './divergence.js';
import { type Instruction, isConstant, numberConstant, type Operand, type Register, VECTOR } from './ir.js';
import { isDouble } from './memory-image.js';
import { HIGH_HALVES, LOW_HALVES, type Pairing } from './pairing.js';

/** Instructions, with places at which more can be put later. */
export type Code = (Instruction | Code)[];

interface Definition {
  readonly instruction: Instruction;
  readonly code: Code;
  /** Undefined where all lanes are active. */
  readonly mask: readonly Operand[] | undefined;
}

const OPCODES: Record<string, string | undefined> = {
  add: 'add',
  subtract: 'sub',
  multiply: 'mul',
  divide: 'div',
  negate: 'neg',
  abs: 'abs',
  min: 'pmin',
  max: 'pmax',
  floor: 'floor',
  nearest: 'nearest',
  ceil: 'ceil',
  trunc: 'trunc',
  sqrt: 'sqrt',
  less: 'lt',
  lessOrEqual: 'le',
  equal: 'eq',
};
/** What an inactive lane reads from, since its own address may be anything. */
const SAFE_ADDRESS = numberConstant(64);

export function simd(code: Code, opcode: string, operands: Operand[], out: Register = { type: VECTOR }): Register {
  code.push({ operation: 'simd', opcode, operands, out });
  return out;
}

/** Whether a lane of some masks is set, as a word. */
export function laneOfMask(code: Code, masks: readonly Operand[], lane: number): Register {
  return simd(code, `i32x4.extract_lane ${2 * (lane & 1)}`, [masks[lane >> 1]], { type: 'boolean' });
}

export function anyOf(code: Code, masks: readonly Operand[]): Register {
  const all = masks.reduce((first, second) => simd(code, 'v128.or', [first, second]));
  return simd(code, 'i64x2.bitmask', [all], { type: 'boolean' });
}

export class LaneValues {
  readonly lanes: readonly number[];
  /** The first lane of each vector. */
  readonly pairs: readonly number[];
  private readonly divergence: Divergence;
  private readonly definitions = new Map<Operand, Definition>();
  private readonly vectors = new Map<Operand, Operand[]>();
  private readonly scalars = new Map<Operand, Operand[]>();

  private readonly pairing: Pairing;
  /** For the first of two paired loads: both elements, for each lane. */
  private readonly rows = new Map<Instruction, Operand[]>();

  constructor(divergence: Divergence, pairing: Pairing, lane: Register, count: number) {
    this.pairing = pairing;
    this.divergence = divergence;
    this.lanes = Array.from({ length: count }, (_, index) => index);
    this.pairs = this.lanes.filter((index) => index % 2 === 0);
    this.scalars.set(lane, this.lanes.map(numberConstant));
  }

  /** Notes a pure instruction or a load, which is written to `code` once its result is asked for. */
  define(instruction: Instruction, code: Code, mask: readonly Operand[] | undefined): void {
    this.definitions.set(instruction.out as Register, { instruction, code, mask });
  }

  /** Gives a register that is set in place its locals, in the form that suits its type. */
  localsOf(register: Register): Register[] {
    const isVector = this.isKeptInVectors(register);
    const forms = isVector ? this.vectors : this.scalars;
    if (!forms.has(register))
      forms.set(
        register,
        isVector ? this.pairs.map(() => ({ type: VECTOR })) : this.lanes.map(() => ({ ...register })),
      );
    return forms.get(register) as Register[];
  }

  /** Some scalars, in the form in which a register is kept. */
  inFormOf(register: Register, scalars: Operand[], code: Code): Operand[] {
    return this.isKeptInVectors(register) ? this.packed(register, scalars, code) : scalars;
  }

  isKeptInVectors(register: Register): boolean {
    const isData = register.type === 'boolean' || (register.type === 'number' && !register.isIndex);
    return isData && this.divergence.of(register) === 'varying';
  }

  /** `here` takes what must be worked out where the value is used. */
  vectorsOf(operand: Operand, here: Code): Operand[] {
    const definition = this.definitions.get(operand);
    const known = this.vectors.get(operand);
    if (known) return known;
    const code = definition?.code ?? here;
    const made =
      (definition && this.inVectors(definition)) ?? this.packed(operand, this.scalarsOf(operand, code), code);
    if (definition) this.vectors.set(operand, made);
    return made;
  }

  scalarsOf(operand: Operand, here: Code): Operand[] {
    if (this.divergence.of(operand) === 'uniform') return this.lanes.map(() => operand);
    const definition = this.definitions.get(operand);
    const known = this.scalars.get(operand);
    if (known) return known;
    if (!definition) return this.unpacked(operand, here);
    const made = this.prefersScalars(definition.instruction)
      ? this.inScalars(definition)
      : this.unpacked(operand, definition.code);
    this.scalars.set(operand, made);
    return made;
  }

  /** If not, its scalars are taken from its vectors. */
  private prefersScalars(instruction: Instruction): boolean {
    const isVaryingDouble = (operand: Operand): boolean =>
      isDouble(operand) && this.divergence.of(operand) === 'varying';
    return (
      !this.hasVectorForm(instruction) ||
      !(instruction.operation === 'not' || instruction.operands.some(isVaryingDouble))
    );
  }

  private hasVectorForm({ operation, operands, out }: Instruction): boolean {
    if (this.divergence.of(out as Register) !== 'varying') return false;
    if (operation === 'getElement') return operands[0].type === 'Float64Array';
    if (operation === 'not') return operands[0].type === 'boolean';

    return (operation === 'sign' || operation in OPCODES) && operands.every(({ type }) => type === 'number');
  }

  private inVectors({ instruction, code }: Definition): Operand[] | undefined {
    const { operation, operands } = instruction;
    if (!this.hasVectorForm(instruction)) return undefined;
    if (operation === 'getElement') return this.loaded(instruction, code);
    const negated = operation === 'not' ? this.definitions.get(operands[0]) : undefined;
    if (negated?.instruction.operation === 'equal' && this.hasVectorForm(negated.instruction)) {
      const [first, second] = negated.instruction.operands.map((operand) => this.vectorsOf(operand, negated.code));
      return first.map((vector, index) => simd(code, 'f64x2.ne', [vector, second[index]]));
    }
    const sources = operands.map((operand) => this.vectorsOf(operand, code));
    return this.pairs.map((_, index) => {
      const given = sources.map((source) => source[index]);

      if (operation === 'not') return simd(code, 'v128.not', given);
      if (operation !== 'sign') return simd(code, `f64x2.${OPCODES[operation]}`, given);
      const [zero, one] = [0, 1].map((value) => simd(code, 'f64x2.splat', [numberConstant(value)]));
      const ones = ['gt', 'lt'].map((test) =>
        simd(code, 'v128.and', [simd(code, `f64x2.${test}`, [given[0], zero]), one]),
      );
      return simd(code, 'f64x2.sub', ones);
    });
  }

  private loaded(load: Instruction, code: Code): Operand[] {
    const {
      operands: [pointer],
      offset = 0,
    } = load;
    const addresses = this.scalarsOf(pointer, code);
    const first = this.pairing.pairs.get(load)?.[0];
    const start = first && this.definitions.get(first.out as Register);
    if (start) {
      const rows =
        this.rows.get(first) ??
        addresses.map((address) => simd(start.code, `v128.load offset=${8 * (offset & ~1)}`, [address]));
      this.rows.set(first, rows);
      return this.pairs.map((lane) => simd(code, offset & 1 ? HIGH_HALVES : LOW_HALVES, [rows[lane], rows[lane + 1]]));
    }
    return this.pairs.map((lane) => {
      if (this.divergence.of(pointer) === 'linear')
        return simd(code, `v128.load offset=${8 * (offset + lane)}`, [addresses[0]]);
      const low = simd(code, `v128.load64_zero offset=${8 * offset}`, [addresses[lane]]);
      return simd(code, `v128.load64_lane offset=${8 * offset} 1`, [addresses[lane + 1], low]);
    });
  }

  private inScalars({ instruction, code, mask }: Definition): Operand[] {
    const { operation, operands } = instruction;
    const sources = operands.map((operand) => this.scalarsOf(operand, code));
    const isGuarded = mask !== undefined && this.divergence.of(instruction.out as Register) === 'varying';
    return this.lanes.map((lane) => {
      const guarded = (value: Operand, otherwise: Operand): Operand =>
        isGuarded
          ? simd(code, 'select', [value, otherwise, laneOfMask(code, mask, lane)], { ...value } as Register)
          : value;
      const given = sources.map((source) => source[lane]);
      const out = { ...(instruction.out as Register) };
      const readsObject = /^(getField|length|instanceOf)$/.test(operation);
      if (readsObject && !isConstant(given[0])) given[0] = guarded(given[0], SAFE_ADDRESS);
      if (operation === 'remainder' && out.isInteger && !isConstant(given[1]))
        given[1] = guarded(given[1], numberConstant(1));
      code.push({ ...instruction, operands: given, out });
      return operation === 'elementAddress' ? guarded(out, SAFE_ADDRESS) : out;
    });
  }

  private packed(operand: Operand, scalars: readonly Operand[], code: Code): Operand[] {
    const isMask = operand.type !== 'number';
    const isUniform = this.divergence.of(operand) === 'uniform';
    return this.pairs.map((lane) => {
      const shape = isMask ? 'i32x4' : 'f64x2';
      const low = simd(code, `${shape}.splat`, [scalars[lane]]);
      const both = isUniform ? low : simd(code, `${shape}.replace_lane 1`, [low, scalars[lane + 1]]);
      if (!isMask) return both;
      const words = simd(code, 'i32x4.ne', [both, simd(code, 'v128.const i64x2 0 0', [])]);
      return isUniform ? words : simd(code, 'i64x2.extend_low_i32x4_s', [words]);
    });
  }

  private unpacked(operand: Operand, code: Code): Operand[] {
    const vectors = this.vectorsOf(operand, code);
    return this.lanes.map((lane) => {
      const out: Register = { ...(operand as Register), isVariable: false };
      if (operand.type === 'boolean') {
        code.push({ operation: 'and', operands: [laneOfMask(code, vectors, lane), numberConstant(1)], out });
        return out;
      }
      const double = simd(code, `f64x2.extract_lane ${lane & 1}`, [vectors[lane >> 1]], { type: 'number' });
      if (isDouble(out)) return double;
      code.push({ operation: 'copy', operands: [double], out });
      return out;
    });
  }
}
