// What passes between the parts of a search for slipping children: see overload.ts and slips.ts.

import type { BodyRow } from '../../engine/tables.js';
import { Vector } from '../../fixed/vector.js';
import { IntList } from '../../state/arrays.js';

/** The motion of a parent's frame as its cargo feels it, in that frame, with 20 fractional bits. */
export class FrameMotion {
  /** m/s²: g₀ = g − a, gravity less the acceleration of the parent's origin. */
  readonly apparentGravity = new Vector();
  /** ω in rad/s, and α in rad/s². */
  readonly angularVelocity = new Vector();
  readonly angularAcceleration = new Vector();
}

export class Search {
  readonly motion = new FrameMotion();
  /** The children to look at; those of them that slip at all; and those that slip enough to be freed. */
  readonly children = new IntList<BodyRow>();
  readonly overloaded = new IntList<BodyRow>();
  readonly slipping = new IntList<BodyRow>();
}
