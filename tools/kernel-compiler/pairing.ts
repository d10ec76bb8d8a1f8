// Pairs up the gathers, and the scatters, of two neighbouring elements. Each lane can then move both at once, and the two
// vectors are transposed.
import type { Divergence } from './divergence.js';
import { definitionsIn, type Instruction, isConstant, type Operand } from './ir.js';

export const LOW_HALVES = 'i8x16.shuffle 0 1 2 3 4 5 6 7 16 17 18 19 20 21 22 23';
export const HIGH_HALVES = 'i8x16.shuffle 8 9 10 11 12 13 14 15 24 25 26 27 28 29 30 31';

export class Pairing {
  /** Each of a pair leads to the earlier and the later. */
  readonly pairs = new Map<Instruction, readonly [Instruction, Instruction]>();
  /** For a scatter of `element + term`, the term. */
  readonly addends = new Map<Instruction, Operand>();
  private readonly definitions: ReadonlyMap<Operand, Instruction>;
  private readonly divergence: Divergence;

  /** `whole` is the function around the lane loop. */
  constructor(whole: readonly Instruction[], divergence: Divergence) {
    this.definitions = definitionsIn(whole);
    this.divergence = divergence;
  }

  survey(list: readonly Instruction[]): void {
    list.forEach((access, index) => {
      const { operation, operands, offset = 0 } = access;
      const isVarying = /etElement$/.test(operation) && this.divergence.of(operands[0]) === 'varying';
      if (!isVarying || operands[0].type !== 'Float64Array') return;
      if (operation === 'setElement') this.noteAddend(list, index);
      if (this.pairs.has(access)) return;
      for (const later of list.slice(index + 1)) {
        if (later.operation === operation && later.operands[0] === operands[0] && later.offset === (offset ^ 1)) {
          if (!this.pairs.has(later)) this.pairs.set(access, [access, later]).set(later, [access, later]);
          return;
        }
        // The later load is done sooner, and the earlier store later.
        const isLoad = operation === 'getElement';
        if (this.mayTouch(later, operands[0], isLoad ? offset ^ 1 : offset, !isLoad)) return;
      }
    });
  }

  private noteAddend(list: readonly Instruction[], index: number): void {
    const { operands, offset = 0 } = list[index];
    const sum = this.definitions.get(operands[1]);
    const load = sum?.operation === 'add' ? this.definitions.get(sum.operands[0]) : undefined;
    if (!sum || load?.operation !== 'getElement' || load.operands[0] !== operands[0] || load.offset !== offset) return;
    const between = list.slice(list.indexOf(load), index);
    if (list.includes(load) && !between.some((other) => this.mayTouch(other, operands[0], offset, false)))
      this.addends.set(list[index], sum.operands[1]);
  }

  /** Whether an instruction may write an element, or with `countsLoads` read it. */
  private mayTouch(other: Instruction, pointer: Operand, offset: number, countsLoads: boolean): boolean {
    if (other.body || other.target || other.callee) return true;
    if (other.operation !== 'setElement' && (other.operation !== 'getElement' || !countsLoads)) return false;
    if (other.operands[0] === pointer) return other.offset === offset;
    const [first, second] = [this.homeOf(pointer), this.homeOf(other.operands[0])];
    return other.operands[0].type === pointer.type && (!first || !second || first === second);
  }

  /** The field of the engine's that holds a pointer's array, or the array itself, if either is known. No two hold one array. */
  private homeOf(pointer: Operand): unknown {
    const [array] = (this.definitions.get(pointer) as Instruction).operands;
    if (isConstant(array)) return array.value;
    const source = this.definitions.get(array);
    return source?.operation === 'getField' && isConstant(source.operands[0]) ? source.field : undefined;
  }
}
