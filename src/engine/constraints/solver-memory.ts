// The solver's working memory: flat records that live for one solve. docs/numbers.md gives the formats.
//
// Everything in them is a speed or a ratio. A spin is taken times its body's size, and an impulse is the change of
// speed that it gives the lighter body, so neither mass nor size is left in the inner loops.
import { grown, IntList, trimmed } from '../../state/arrays.js';
import { SOLVER_BODY } from './solver-body.js';

export class SolverMemory {
  solverBodies = new Float64Array(16 * SOLVER_BODY.stride);
  solverBodiesEnd = 0;
  records = new Float64Array(1024);
  recordsEnd = 0;
  readonly contactConstraints = new IntList();
  /** The constraints that may bounce. */
  readonly bouncing = new IntList();
  readonly jointConstraints = new IntList();
  substepRate = 0;

  clear(substepRate: number): void {
    this.substepRate = substepRate;
    this.solverBodiesEnd = SOLVER_BODY.stride;
    // Offset 0 means "none".
    this.recordsEnd = 1;
    this.contactConstraints.length = 0;
    this.bouncing.length = 0;
    this.jointConstraints.length = 0;
  }

  /** Gives back the room that a large world needed before it came to rest. */
  trim(): void {
    this.solverBodies = trimmed(this.solverBodies, this.solverBodiesEnd);
    this.records = trimmed(this.records, this.recordsEnd);
  }

  addBody(): number {
    this.solverBodiesEnd += SOLVER_BODY.stride;
    this.solverBodies = grown(this.solverBodies, this.solverBodiesEnd);
    return this.solverBodiesEnd - SOLVER_BODY.stride;
  }

  /** Claims room among the rows, which is not cleared. `records` may be a new array afterwards. */
  claim(width: number): number {
    this.recordsEnd += width;
    if (this.recordsEnd > this.records.length) this.records = grown(this.records, this.recordsEnd);
    return this.recordsEnd - width;
  }
}
