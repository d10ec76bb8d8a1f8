// Level scheduling. A constraint's depth is one more than that of the last which shares a dynamic body with it. Those of one
// depth are independent, so they can be solved side by side, with just the results that their own order would give.
import { LANES } from '../../fixed/lanes.js';
import { grown, IntList } from '../../state/arrays.js';
import { SOLVER_BODY, type SolverBodyRow } from './solver-body.js';

/** Within a depth, constraints are sorted by kind, so that those which share a block tend to take the same work. */
const KIND_BITS = 3;

export class Schedule {
  /** The constraints, as the order in which they were added counts them, by depth and kind. Call `sort` first. */
  order = new Int32Array(16);
  private readonly keys = new IntList();
  private readonly blockStarts = new IntList();
  private starts = new Int32Array(16);
  private maxKey = 0;

  get length(): number {
    return this.keys.length;
  }

  clear(): void {
    this.keys.length = this.maxKey = 0;
  }

  /** `depth` is the field in which solver bodies keep that of their last constraint. `kind` is under 8. */
  add(solverBodies: Float64Array, depth: number, bodyA: SolverBodyRow, bodyB: SolverBodyRow, kind: number): void {
    const own = Math.max(solverBodies[bodyA + depth], solverBodies[bodyB + depth]);
    solverBodies[bodyA + depth] = (own + 1) * solverBodies[bodyA + SOLVER_BODY.isDynamic];
    solverBodies[bodyB + depth] = (own + 1) * solverBodies[bodyB + SOLVER_BODY.isDynamic];
    const key = (own << KIND_BITS) | kind;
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
    let depth = -1;
    let end = 0;
    for (let place = 0; place < keys.length; place++) {
      const own = keys.items[order[place]] >> KIND_BITS;
      if (own === depth && place < end) continue;
      blockStarts.push(place);
      depth = own;
      end = place + LANES;
    }
    blockStarts.push(keys.length);
  }

  get blockCount(): number {
    return this.blockStarts.length - 1;
  }

  /** The place in `order` at which a block starts, and the one before it ends. */
  firstOf(block: number): number {
    return this.blockStarts.items[block];
  }
}
