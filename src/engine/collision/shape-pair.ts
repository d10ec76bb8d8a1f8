import { Pose } from '../../fixed/pose.js';
import { shift } from '../../fixed/rounding.js';
import { dotShort, load, subtract, taxicabLength, Vector } from '../../fixed/vector.js';
import { HOVER_SLOPS, SPECULATIVE_SLOPS } from '../constants.js';
import { Shape, SPHERE } from '../shapes/shape.js';
import { GEOMETRY } from '../tables.js';

const NO_SHAPE = new Shape(SPHERE, new Vector());
const term = new Vector();

/** Two placed shapes, as the narrow phase takes them. */
export class ShapePair {
  shapeA = NO_SHAPE;
  shapeB = NO_SHAPE;
  poseA = new Pose();
  poseB = new Pose();
  /** From A's centre to B's. Only this difference is used, so the result is the same anywhere in the world. */
  readonly offset = new Vector();
  /** The speculative margin: points further apart than this are left out. */
  margin = 0;
  slop = 0;
  /** Of B against A in the coming tick, and how far turning and falling may take them from that. See `placePair`. */
  readonly travel = new Vector();
  swings = 0;
  /** How much nearer the pair may be than its cached manifold says. See `isCacheValid`. */
  unseen = 0;
  /** False only for two convex shapes on dynamic bodies. */
  isOnScenery = true;
  isInLargeIsland = false;
  /** Set by colliding with a mesh or a height field: whether a triangle near the body has a sharp or an open edge. */
  isNearSharpEdge = false;
  /** It is placed where an impact was foretold, so what it faces now is what it hits, if it hits at all. */
  isAtImpact = false;
  /** The cached separating axis: the normal that the pair last had, in A's axes; or zero. See `findManifolds`. */
  readonly cachedAxis = new Vector();

  /** Call this once the poses are in place. */
  set(shapeA: Shape, shapeB: Shape): this {
    this.shapeA = shapeA;
    this.shapeB = shapeB;
    this.slop = Math.min(shapeA.slop, shapeB.slop);
    subtract(this.offset, this.poseB.position, this.poseA.position);
    return this;
  }

  /**
   * Sets all that can be had from two placements without their rotations: enough to rule a pair out, or to reuse it. The
   * margin is a bound that takes no square root.
   */
  setMotion(data: Float64Array, atA: number, atB: number): this {
    const { offset, travel } = this;
    subtract(offset, load(offset, data, atB + GEOMETRY.center), load(term, data, atA + GEOMETRY.center));
    subtract(travel, load(travel, data, atB + GEOMETRY.travel), load(term, data, atA + GEOMETRY.travel));
    this.unseen = 0;
    this.swings = data[atA + GEOMETRY.swing] + data[atB + GEOMETRY.swing];
    this.slop = Math.min(data[atA + GEOMETRY.slop], data[atB + GEOMETRY.slop]);
    this.margin = SPECULATIVE_SLOPS * this.slop + taxicabLength(travel) + this.swings;
    this.isOnScenery = data[atA + GEOMETRY.isScenery] + data[atB + GEOMETRY.isScenery] > 0;
    this.isInLargeIsland = data[atA + GEOMETRY.isInLargeIsland] + data[atB + GEOMETRY.isInLargeIsland] > 0;
    return this;
  }

  /** Whether a pair in a large island keeps this gap open at its present speeds, or sinks by half a slop at most. */
  staysApart(separation: number): boolean {
    const isBeyond =
      separation - this.unseen >
      Math.max(shift(this.slop, HOVER_SLOPS), taxicabLength(this.travel) + this.swings - shift(this.slop, 1 / 2));
    return this.isInLargeIsland && isBeyond;
  }

  /**
   * The part of the margin that counts along a unit from A to B. Between dynamic bodies, travel that does not close the
   * gap is left out. Scenery must be ready for a body that is deflected.
   */
  marginAlong(unit: Vector): number {
    const closing = Math.max(0 - dotShort(this.travel, unit), 0);
    const directed = (this.isInLargeIsland ? 1 : SPECULATIVE_SLOPS) * this.slop + this.swings + closing;
    return this.isOnScenery ? this.margin : directed;
  }

  /** Whether either side is a mesh or a height field. */
  get hasSurface(): boolean {
    return this.shapeA.surface !== undefined || this.shapeB.surface !== undefined;
  }

  /** Whether both sides are spheres or capsules. */
  get isRound(): boolean {
    return this.shapeA.radius > 0 && this.shapeB.radius > 0;
  }

  swapSides(): this {
    const { poseA, poseB } = this;
    this.poseA = poseB;
    this.poseB = poseA;
    return this.set(this.shapeB, this.shapeA);
  }
}

/** An overlap no deeper than this is a graze, such as a body's sag into the box that it slides on. */
export function grazeOf({ slop }: { slop: number }): number {
  return slop >> 2;
}
