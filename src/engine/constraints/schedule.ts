// Level scheduling. A constraint's depth is one more than that of the last which shares a dynamic body with it. Those of one
// depth are independent, so they can be solved side by side, with just the results that their own order would give.
import { LANES } from '../../fixed/lanes.js';
import { grown, IntList } from '../../state/arrays.js';
import { SOLVER_BODY, type SolverBodyRow } from './solver-body.js';

/**
 * Within a depth, constraints are sorted by kind, so that those which share a block tend to take the same work. Every other
 * depth runs backward, since a block may hold the last of one depth and the first of the next.
 */
const KIND_BITS = 3;
const MAX_KIND = (1 << KIND_BITS) - 1;

/**
 * A run is a few blocks in a row that share no dynamic body. A block's solve is one long chain of dependent operations, so a
 * run is solved in stages, each for all of its blocks: the processor then overlaps them.
 */
export const MAX_RUN = 8;

export class Schedule {
  /** The constraints, as the order in which they were added counts them, by depth and kind. Call `sort` first. */
  order = new Int32Array(16);
  private readonly keys = new IntList();
  /** Two for each constraint; 0 for one that is not dynamic. */
  private readonly bodies = new IntList<SolverBodyRow>();
  private readonly blockStarts = new IntList();
  private starts = new Int32Array(16);
  private maxKey = 0;

  get length(): number {
    return this.keys.length;
  }

  clear(): void {
    this.keys.length = this.bodies.length = this.maxKey = 0;
  }

  /** `depth` is the field in which solver bodies keep that of their last constraint. `kind` is under 8. */
  add(solverBodies: Float64Array, depth: number, bodyA: SolverBodyRow, bodyB: SolverBodyRow, kind: number): void {
    const own = Math.max(solverBodies[bodyA + depth], solverBodies[bodyB + depth]);
    solverBodies[bodyA + depth] = (own + 1) * solverBodies[bodyA + SOLVER_BODY.isDynamic];
    solverBodies[bodyB + depth] = (own + 1) * solverBodies[bodyB + SOLVER_BODY.isDynamic];
    const key = (own << KIND_BITS) | (kind ^ ((own & 1) * MAX_KIND));
    const at = this.bodies.extend(2);
    this.bodies.items[at] = bodyA * (solverBodies[bodyA + SOLVER_BODY.isDynamic] | 0);
    this.bodies.items[at + 1] = bodyB * (solverBodies[bodyB + SOLVER_BODY.isDynamic] | 0);
    this.keys.push(key);
    this.maxKey = Math.max(this.maxKey, key) | 0;
  }

  /** A counting sort. */
  sort(): void {
    const { items: keys, length } = this.keys;
    this.order = grown(this.order, length);
    this.starts = grown(this.starts, this.maxKey + 2);
    const { order, starts, maxKey } = this;
    starts.fill(0, 0, maxKey + 2);
    for (let index = 0; index < length; index++) starts[keys[index] + 1]++;
    for (let key = 0; key < maxKey; key++) starts[key + 1] += starts[key];
    for (let index = 0; index < length; index++) order[starts[keys[index]]++] = index;
    this.formBlocks();
  }

  private formBlocks(): void {
    const { order, keys, blockStarts } = this;
    blockStarts.length = 0;
    for (let place = 0; place < keys.length; ) {
      const first = place++;
      blockStarts.push(first);
      while (place < Math.min(first + LANES, keys.length) && !this.dependsOnAny(order[place], first, place)) place++;
    }
    blockStarts.push(keys.length);
  }

  /** Whether a constraint shares a dynamic body with any between two places in `order`. */
  private dependsOnAny(constraint: number, first: number, end: number): boolean {
    const { items } = this.bodies;
    for (let place = first; place < end; place++) {
      const other = 2 * this.order[place];
      for (let side = 0; side < 2; side++) {
        const body = items[2 * constraint + side];
        if ((body === items[other] || body === items[other + 1]) && body !== 0) return true;
      }
    }
    return false;
  }

  /** Whether a block can join the run that begins with an earlier one. */
  extendsRun(first: number, block: number): boolean {
    const { order } = this;
    const { items } = this.keys;
    const change = items[order[this.firstOf(first)]] ^ items[order[this.firstOf(block + 1) - 1]];
    return change <= MAX_KIND && block < first + MAX_RUN;
  }

  get blockCount(): number {
    return this.blockStarts.length - 1;
  }

  /** The place in `order` at which a block starts, and the one before it ends. */
  firstOf(block: number): number {
    return this.blockStarts.items[block];
  }
}
