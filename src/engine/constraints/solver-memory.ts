// The solver's working memory: flat records that live for one solve. docs/numbers.md gives the formats.
//
// Everything in them is a speed or a ratio. A spin is taken times its body's size, and an impulse is the change of
// speed that it gives the lighter body, so neither mass nor size is left in the inner loops.
import { grown, IntList, trimmed } from '../../state/arrays.js';
import { SLOT } from './solver-body.js';

export class SolverMemory {
  slots = new Float64Array(16 * SLOT.stride);
  slotsEnd = 0;
  rows = new Float64Array(1024);
  rowsEnd = 0;
  readonly constraints = new IntList();
  /** The constraints that may bounce. */
  readonly bouncing = new IntList();
  readonly linkages = new IntList();
  substepRate = 0;

  clear(substepRate: number): void {
    this.substepRate = substepRate;
    this.slotsEnd = SLOT.stride;
    // Offset 0 means "none".
    this.rowsEnd = 1;
    this.constraints.length = 0;
    this.bouncing.length = 0;
    this.linkages.length = 0;
  }

  /** Gives back the room that a large world needed before it came to rest. */
  trim(): void {
    this.slots = trimmed(this.slots, this.slotsEnd);
    this.rows = trimmed(this.rows, this.rowsEnd);
  }

  addSlot(): number {
    this.slotsEnd += SLOT.stride;
    this.slots = grown(this.slots, this.slotsEnd);
    return this.slotsEnd - SLOT.stride;
  }

  /** Claims room among the rows, which is not cleared. `rows` may be a new array afterwards. */
  claim(width: number): number {
    this.rowsEnd += width;
    if (this.rowsEnd > this.rows.length) this.rows = grown(this.rows, this.rowsEnd);
    return this.rowsEnd - width;
  }
}
