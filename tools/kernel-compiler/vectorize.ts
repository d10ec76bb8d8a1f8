// Runs the rounds of each lane loop side by side. Where lanes part, both ways are taken under a mask of the active ones.
import { Divergence } from './divergence.js';
import {
  type Instruction,
  type IrFunction,
  instructionsIn,
  isConstant,
  isPure,
  isSame,
  numberConstant,
  type Operand,
  type Register,
  VECTOR,
} from './ir.js';
import { anyOf, type Code, LaneValues, laneOfMask, simd } from './lane-values.js';
import { HIGH_HALVES, LOW_HALVES, Pairing } from './pairing.js';
import { SourceError } from './sources.js';

/** In instructions. A longer branch is skipped when no lane takes it. */
const MAX_SPECULATED_SIZE = 16;

function flatten(code: Code): Instruction[] {
  return ((code as unknown[]).flat(Number.POSITIVE_INFINITY) as Instruction[]).map((instruction) =>
    Object.assign(instruction, {
      body: instruction.body && flatten(instruction.body),
      otherwise: instruction.otherwise && flatten(instruction.otherwise),
    }),
  );
}

/** The locals that some code sets, and may read where it has not: outside the list that first sets them, or before that. */
function partlySetIn(code: readonly Instruction[]): Register[] {
  const written = new Set<Operand | undefined>([...instructionsIn(code)].map(({ out }) => out));
  const found = new Set<Register>();
  const visit = (list: readonly Instruction[], outer: ReadonlySet<Operand>): void => {
    const known = new Set(outer);
    for (const { operands, out, body, otherwise } of list) {
      for (const operand of operands) if (written.has(operand) && !known.has(operand)) found.add(operand as Register);
      for (const inner of [body, otherwise]) if (inner) visit(inner, known);
      if (out) known.add(out);
    }
  };
  visit(code, new Set());
  return [...found];
}

function refuse({ origin }: Instruction, why: string): never {
  throw origin ? new SourceError(origin, why) : new Error(why);
}

class Vectorizer {
  private readonly divergence: Divergence;
  private readonly pairing: Pairing;
  private readonly values: LaneValues;
  private code: Code = [];
  /** The lanes that are active. Unless `isMasked`, that is known to be all of them. */
  private readonly mask: Register[];
  private isMasked = false;
  /** The block to leave once no lane is active. */
  private region: Instruction | undefined;
  /** For each block, its new form, and the lanes that wait at its end. */
  private readonly blocks = new Map<Instruction, { block: Instruction; waiting: Register[] }>();

  constructor(func: IrFunction, loop: Instruction) {
    const {
      body = [],
      lane,
      operands: [count],
    } = loop;
    this.divergence = new Divergence(body, lane as Register, flagsOf(func, loop));
    this.pairing = new Pairing(func.body, this.divergence);
    this.values = new LaneValues(
      this.divergence,
      this.pairing,
      lane as Register,
      Number(isConstant(count) && count.value),
    );
    this.mask = this.filled(-1);
  }

  run(body: readonly Instruction[]): Instruction[] {
    this.writeAll(body);
    // To the host, a local that some path leaves unset holds its value from the last time round, which it would keep and spill.
    const code = flatten(this.code);
    const clearing = partlySetIn(code)
      .filter((out) => !this.divergence.flags.has(out))
      .map(
        (out): Instruction =>
          out.type === VECTOR
            ? { operation: 'simd', opcode: 'v128.const i64x2 0 0', operands: [], out }
            : { operation: 'copy', operands: [numberConstant(0)], out },
      );
    return [...clearing, ...code];
  }

  private filled(bits: number): Register[] {
    return this.values.pairs.map(() => simd(this.code, `v128.const i64x2 ${bits} ${bits}`, []));
  }

  private each(opcode: string, ...sources: (readonly Operand[])[]): Register[] {
    const operandsOf = (index: number): Operand[] => sources.map((source) => source[index]);
    return this.values.pairs.map((_, index) => simd(this.code, opcode, operandsOf(index)));
  }

  private copy(sources: readonly Operand[], locals: Register[] = sources.map(() => ({ type: VECTOR }))): Register[] {
    this.code.push(locals.map((out, index): Instruction => ({ operation: 'copy', operands: [sources[index]], out })));
    return locals;
  }

  private capture(write: () => void): Instruction[] {
    const outer = this.code;
    const inner: Code = [];
    this.code = inner;
    write();
    this.code = outer;
    return inner as Instruction[];
  }

  private writeAll(body: readonly Instruction[] = []): void {
    this.pairing.survey(body);
    for (const instruction of body) {
      if (instruction.body) this.writeConstruct(instruction);
      else if (instruction.target) this.writeJump(instruction);
      else this.writePlain(instruction);
    }
  }

  private writeConstruct(construct: Instruction): void {
    const { operation, body, otherwise } = construct;
    const wasMasked = this.isMasked;
    const losesLanes = this.divergence.losesLanes(construct);
    const isDivergent = this.divergence.isDivergent(construct);
    const part = (list: readonly Instruction[] | undefined): Instruction[] => {
      this.isMasked = wasMasked || (operation === 'loop' && losesLanes);
      return this.capture(() => this.writeAll(list));
    };
    if (operation === 'block') this.writeBlock(construct, isDivergent);
    else if (isDivergent) this.writeBranch(construct, losesLanes);
    else this.code.push({ ...construct, body: part(body), otherwise: otherwise && part(otherwise) });
    this.isMasked = wasMasked || losesLanes;
    if (isDivergent && losesLanes) this.leaveIfIdle();
  }

  private writeBlock(original: Instruction, isDivergent: boolean): void {
    const block: Instruction = { operation: 'block', operands: [] };
    const waiting = isDivergent ? this.filled(0) : [];
    this.blocks.set(original, { block, waiting });
    this.within(block, isDivergent, () => this.writeAll(original.body));
    if (isDivergent) this.copy(this.each('v128.or', this.mask, waiting), this.mask);
  }

  private within(block: Instruction, isRegion: boolean, write: () => void): void {
    const outer = this.region;
    if (isRegion) this.region = block;
    block.body = this.capture(write);
    this.region = outer;
    this.code.push(block);
  }

  private leaveIfIdle(): void {
    const leave: Instruction = { operation: 'jump', operands: [], target: this.region };
    this.code.push({ operation: 'if', operands: [anyOf(this.code, this.mask)], body: [], otherwise: [leave] });
  }

  private writeJump(jump: Instruction): void {
    const { block, waiting } = this.blocks.get(jump.target as Instruction) ?? refuse(jump, 'one lane ends a lane loop');
    const isDivergent = this.divergence.isDivergent(jump);
    if (isDivergent) {
      this.copy(this.each('v128.or', waiting, this.mask), waiting);
      this.copy(this.filled(0), this.mask);
    }
    this.code.push({ ...jump, target: isDivergent ? this.region : block });
  }

  private writeBranch(branch: Instruction, losesLanes: boolean): void {
    const { body = [], otherwise = [] } = branch;
    const wasMasked = this.isMasked;
    const taken = this.copy(this.values.vectorsOf(branch.operands[0], this.code));
    const before = this.copy(this.mask);
    // Where both ways end by setting one variable, as those of `?:` do, one selection does for both.
    const ends = [body, otherwise].map((list) => list.at(-1));
    const isChoice =
      !this.divergence.flags.has(ends[0]?.out) &&
      ends.every((end) => end?.operation === 'copy' && end.out === ends[0]?.out && end.out?.isVariable);
    const remaining = [body, otherwise].map((list, side) => {
      const lanes =
        side === 0 && !wasMasked ? taken : this.each(side === 0 ? 'v128.and' : 'v128.andnot', before, taken);
      this.copy(lanes, this.mask);
      this.isMasked = true;
      const way = isChoice ? list.slice(0, -1) : list;
      this.within({ operation: 'block', operands: [] }, true, () => {
        if (!this.maySpeculate(way)) this.leaveIfIdle();
        this.writeAll(way);
      });
      return this.copy(this.mask);
    });
    this.copy(losesLanes ? this.each('v128.or', ...remaining) : before, this.mask);
    if (!isChoice) return;
    const [first, second] = ends as Instruction[];
    const out = first.out as Register;
    this.assign(out, this.selected(out, taken, first.operands[0], second.operands[0]), branch);
  }

  /** Whether some code is short, and harmless where no lane is active. */
  private maySpeculate(list: readonly Instruction[]): boolean {
    const all = [...instructionsIn(list)];
    const isHarmless = ({ operation, out }: Instruction, index: number): boolean =>
      (isPure(operation) && operation !== 'remainder') ||
      /^(copy|elementAddress)$/.test(operation) ||
      (operation === 'if' && this.divergence.isDivergent(all[index])) ||
      (operation === 'getElement' && this.divergence.of(out as Register) !== 'uniform') ||
      (operation === 'jump' && all[index] === list.at(-1));
    const setsFlag = all.some(({ out }) => this.divergence.flags.has(out));
    return !setsFlag && all.length <= MAX_SPECULATED_SIZE && all.every(isHarmless);
  }

  /** In the form in which `out` is kept. */
  private formOf(out: Register, value: Operand): Operand[] {
    const { values, code } = this;
    return values.isKeptInVectors(out) ? values.vectorsOf(value, code) : values.scalarsOf(value, code);
  }

  private selected(out: Register, mask: readonly Operand[], first: Operand, second: Operand): Operand[] {
    const isZero = (value: Operand): boolean => isConstant(value) && !value.value;
    if (this.values.isKeptInVectors(out)) {
      if (isZero(second)) return this.each('v128.and', this.formOf(out, first), mask);
      if (isZero(first)) return this.each('v128.andnot', this.formOf(out, second), mask);
      if (isConstant(first) && first.value === true) return this.each('v128.or', this.formOf(out, second), mask);
    }
    return this.blended(out, mask, this.formOf(out, first), this.formOf(out, second));
  }

  private blended(out: Register, mask: readonly Operand[], first: Operand[], second: Operand[]): Operand[] {
    if (this.values.isKeptInVectors(out)) return this.each('v128.bitselect', first, second, mask);
    return this.values.lanes.map((lane) =>
      simd(this.code, 'select', [first[lane], second[lane], laneOfMask(this.code, mask, lane)], { ...out }),
    );
  }

  private assign(out: Register, value: Operand[], place: Instruction): void {
    const locals = this.values.localsOf(out);
    this.copy(this.divergence.needsMask(out, place) ? this.blended(out, this.mask, value, locals) : value, locals);
  }

  private writePlain(instruction: Instruction): void {
    const { operation, operands, out } = instruction;
    const { divergence, values, code } = this;
    if (operation === 'setElement' || operation === 'setField') this.writeStore(instruction);
    else if (!out) this.writeByLane(instruction, undefined);
    else if (divergence.of(out) === 'uniform') this.writeUniform(instruction);
    else if (operation === 'copy' || operation === 'anyLane')
      this.assign(out, this.formOf(out, operands[0]), instruction);
    else if (operation === 'call' || divergence.needsMask(out, instruction)) {
      const results = values.lanes.map((): Register => ({ ...out }));
      this.writeByLane(instruction, results);
      this.assign(out, values.inFormOf(out, results, code), instruction);
    } else {
      const place: Code = [];
      values.define(instruction, place, this.isMasked ? this.mask : undefined);
      code.push(place);
    }
  }

  private writeUniform(instruction: Instruction): void {
    const { values, code } = this;
    const { operation, operands } = instruction;
    if (operation === 'anyLane' && this.divergence.of(operands[0]) !== 'uniform') {
      const holds = values.vectorsOf(operands[0], code);
      const any = anyOf(code, this.isMasked ? this.each('v128.and', holds, this.mask) : holds);
      code.push({ operation: 'less', operands: [{ type: 'number', value: 0 }, any], out: instruction.out });
    } else code.push({ ...instruction, operands: operands.map((operand) => values.scalarsOf(operand, code)[0]) });
  }

  private writeStore(store: Instruction): void {
    const { operation, operands, offset = 0 } = store;
    const [pointer, value] = operands;
    const kind = this.divergence.of(pointer);
    if (kind === 'uniform') refuse(store, 'all lanes write to one place');
    const pair = this.isMasked ? undefined : this.pairing.pairs.get(store);
    if (pair) {
      if (store === pair[1]) this.writeStores(offset & 1 ? pair : [pair[1], pair[0]]);
      return;
    }
    if (operation === 'setField' || kind !== 'linear' || pointer.type !== 'Float64Array') {
      this.writeByLane(store, undefined);
      return;
    }
    const { code } = this;
    const [address] = this.values.scalarsOf(pointer, code);
    this.values.vectorsOf(value, code).forEach((vector, index) => {
      const at = `offset=${8 * (offset + 2 * index)}`;
      const stored = this.isMasked
        ? simd(code, 'v128.bitselect', [vector, simd(code, `v128.load ${at}`, [address]), this.mask[index]])
        : vector;
      code.push({ operation: 'simd', opcode: `v128.store ${at}`, operands: [address, stored] });
    });
  }

  /** Two scatters, to an element and to the next. */
  private writeStores(stores: readonly Instruction[]): void {
    const { code, values, pairing } = this;
    const adds = stores.every((store) => pairing.addends.has(store));
    const [first, second] = stores.map((store) =>
      values.vectorsOf(adds ? (pairing.addends.get(store) as Operand) : store.operands[1], code),
    );
    const at = `offset=${8 * Number(stores[0].offset)}`;
    values.scalarsOf(stores[0].operands[0], code).forEach((address, lane) => {
      const row = simd(code, lane & 1 ? HIGH_HALVES : LOW_HALVES, [first[lane >> 1], second[lane >> 1]]);
      const stored = adds ? simd(code, 'f64x2.add', [simd(code, `v128.load ${at}`, [address]), row]) : row;
      code.push({ operation: 'simd', opcode: `v128.store ${at}`, operands: [address, stored] });
    });
  }

  /** Does something for each active lane in turn. */
  private writeByLane(instruction: Instruction, results: readonly Register[] | undefined): void {
    const { code } = this;
    const sources = instruction.operands.map((operand) => this.values.scalarsOf(operand, code));
    for (const lane of this.values.lanes) {
      const one = { ...instruction, operands: sources.map((source) => source[lane]), out: results?.[lane] };
      if (!this.isMasked) code.push(one);
      else code.push({ operation: 'if', operands: [laneOfMask(code, this.mask, lane)], body: [one], otherwise: [] });
    }
  }
}

/** The variables from outside that a lane loop sets. Each must get one constant, and not be read. */
function flagsOf(func: IrFunction, loop: Instruction): Set<Operand | undefined> {
  const inner = new Set(instructionsIn(loop.body));
  const shared = new Set(
    [...instructionsIn(func.body)].flatMap((other) => (inner.has(other) ? [] : (other.out ?? []))),
  );
  const values = new Map<Operand | undefined, Operand>();
  for (const {
    out,
    operands: [value],
  } of inner) {
    if (!out || !shared.has(out)) continue;
    const isRead = [...inner].some(({ operands }) => operands.includes(out));
    if (isRead || !isConstant(value) || !isSame(value, values.get(out) ?? value))
      refuse(loop, 'all lanes write to one variable');
    values.set(out, value);
  }
  return new Set(values.keys());
}

export function vectorize(functions: readonly IrFunction[]): void {
  for (const func of functions) {
    const loops = [...instructionsIn(func.body)].filter(({ operation }) => operation === 'lanes');
    const vectorizers = new Map(loops.map((loop) => [loop, new Vectorizer(func, loop)]));
    const rewritten = (body: readonly Instruction[]): Instruction[] =>
      body.flatMap((instruction) => {
        const vectorizer = vectorizers.get(instruction);
        if (vectorizer) return vectorizer.run(instruction.body ?? []);
        instruction.body &&= rewritten(instruction.body);
        instruction.otherwise &&= rewritten(instruction.otherwise);
        return instruction;
      });

    func.body = rewritten(func.body);
  }
}
