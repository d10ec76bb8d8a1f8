// The solver's working memory: flat records that live for one solve. docs/numbers.md gives the formats.
//
// Everything in them is a speed or a ratio. A spin is taken times its body's size L, and an impulse is the change of
// speed that it gives the lighter body, so neither mass nor size is left in the inner loops.
//
// The symbols of constraints/ and solver/:
//   h  the sub-step             v  the velocities and spins of bodies A and B
//   C  a constraint's error     J  its Jacobian: dC/dt = J v
//   λ  its impulse              M  the mass matrix, whose inverse has W for the inertia: Δv = M⁻¹Jᵀ Δλ
//   K  J M⁻¹ Jᵀ, or `k`         r  an arm, from a centre of mass to where a constraint acts
//   b  the bias: β C ÷ h        β  `biasRate`, and s `softness`: see CONTACT_SPRING
// An equation is one row of J. M⁻¹Jᵀ is `invMassJt`.
import { grown, IntList, trimmed } from '../../state/arrays.js';
import type { SolverBodyRow } from './solver-body.js';
import { SOLVER_BODY } from './solver-body.js';

export class SolverMemory {
  solverBodies = new Float64Array(16 * SOLVER_BODY.stride);
  solverBodiesEnd = 0;
  /** Constraints, and whatever else only some bodies need. Each layout is known by its offset in here. */
  records = new Float64Array(1024);
  recordsEnd = 0;
  readonly contactConstraints = new IntList();
  /** The contact constraints with restitution. */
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

  addBody(): SolverBodyRow {
    this.solverBodiesEnd += SOLVER_BODY.stride;
    this.solverBodies = grown(this.solverBodies, this.solverBodiesEnd);
    return this.solverBodiesEnd - SOLVER_BODY.stride;
  }

  /** Claims room among the records, which is not cleared. `records` may be a new array afterwards. */
  claim(width: number): number {
    this.recordsEnd += width;
    if (this.recordsEnd > this.records.length) this.records = grown(this.records, this.recordsEnd);
    return this.recordsEnd - width;
  }
}
