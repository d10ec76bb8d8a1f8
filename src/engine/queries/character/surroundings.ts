// What is near a character, and what its capsule meets as it moves among that.
import { copyPose, Pose, relativePose, unrotate } from '../../../fixed/pose.js';
import { UNIT_ONE } from '../../../fixed/rounding.js';
import { add, copy, dotUnit, isZero, load, set, subtract, Vector, ZERO } from '../../../fixed/vector.js';
import { multiplyDivide } from '../../../fixed/wide.js';
import { IntList } from '../../../state/arrays.js';
import { SweepHit, sweepConvex } from '../../collision/continuous/time-of-impact.js';
import { ClosestPoints, closestPoints } from '../../collision/convex/closest-points.js';
import { ShapePair } from '../../collision/shape-pair.js';
import { AABB } from '../../shapes/aabb.js';
import { findTriangles } from '../../shapes/triangles.js';
import { Path } from '../path.js';
import { castRayAt, Impact } from '../ray.js';
import { pairWithPiece, WHOLE } from '../shape-cast.js';
import type { Character } from './character.js';
import type { Obstacle } from './obstacles.js';
import { isCrossed, type Plane } from './planes.js';

/** The capsule against one convex piece of an obstacle. */
export interface Proximity {
  readonly obstacle: Obstacle;
  readonly piece: number;
  /** Out of the obstacle. */
  readonly normal: Vector;
  /** On the obstacle, in the world. */
  readonly point: Vector;
  /** Between the two, before the capsule moves. */
  readonly distance: number;
}

/**
 * A piece in the way of a move, and the plane that keeps the move clear of it. One plane does, as the piece is convex.
 */
export interface Block extends Proximity, Plane {
  /** Of the move, with 24 fractional bits. */
  readonly fraction: number;
  /** The part of the offset that mends an overlap. */
  readonly pushOut: number;
}

const pair = new ShapePair();
const closest = new ClosestPoints();
const hit = new SweepHit();
const triangles = new IntList();
const localPose = new Pose();
const bounds = new AABB();
const shapeBounds = new AABB();
const front = new Vector();
const relative = new Vector();
const scratch = new Vector();
const ray = new Path();

export class Surroundings {
  readonly character: Character;
  readonly obstacles: readonly Obstacle[];

  constructor(character: Character, obstacles: readonly Obstacle[]) {
    this.character = character;
    this.obstacles = obstacles;
  }

  /** Puts the obstacles where the coming step will leave them. They stand still from then on. */
  advance(): void {
    for (const { pose, travel } of this.obstacles) {
      add(pose.position, pose.position, travel);
      set(travel, 0, 0, 0);
    }
  }

  /** The pieces within `range` of the capsule at a position. */
  near(position: Vector, range: number, obstacles = this.obstacles): Proximity[] {
    const found: Proximity[] = [];
    for (const obstacle of obstacles) {
      this.forEachPiece(obstacle, position, ZERO, range, (piece) => {
        const { distance, normal, pointA } = closestPoints(closest, pair);
        if (distance > range) return;
        const point = add(new Vector(), position, pointA);
        found.push({ obstacle, piece, normal: copy(new Vector(), normal), point, distance });
      });
    }
    return found;
  }

  /** What is first in the way of a move, apart from the `known` pieces. Of those that overlap, the deepest is first. */
  firstBlock(position: Vector, move: Vector, known: readonly Block[]): Block | undefined {
    let first: Block | undefined;
    for (const obstacle of this.obstacles) {
      subtract(relative, move, obstacle.travel);
      this.forEachPiece(obstacle, position, relative, this.character.gap, (piece) => {
        if (known.some((block) => block.obstacle === obstacle && block.piece === piece)) return;
        const block = this.blockOf(obstacle, piece);
        if (!block || !isCrossed(move, block)) return;
        if (!first || (block.fraction - first.fraction || block.distance - first.distance) < 0) first = block;
      });
    }
    return first;
  }

  /** The nearest hit of a ray. */
  castRay(origin: Vector, heading: Vector, reach: number): Impact | undefined {
    let nearest: Impact | undefined;
    ray.aim(origin, heading, reach);
    for (const { shape, pose } of this.obstacles) {
      const impact = new Impact();
      if (!castRayAt(impact, ray, shape, pose)) continue;
      nearest = impact;
      ray.reach = impact.distance;
    }
    return nearest;
  }

  /**
   * The capsule is stopped a whole gap away, but only by what it would come a tolerance nearer to, and pushed out only
   * from nearer still. So it neither trembles nor catches on the seams of what it slides along.
   */
  private blockOf(obstacle: Obstacle, piece: number): Block | undefined {
    const { gap, tolerance } = this.character;
    const isHit = sweepConvex(hit, pair, relative, gap - tolerance);
    const { startDistance: distance, fraction, normal } = hit;
    const pushOut = distance < gap - 2 * tolerance ? Math.floor((gap - distance) * obstacle.pushShare) : 0;
    if (!isHit && pushOut === 0) return undefined;
    const room = Math.min(0, multiplyDivide(dotUnit(relative, normal), fraction, UNIT_ONE) + tolerance);
    return {
      obstacle,
      piece,
      normal: copy(new Vector(), normal),
      point: add(new Vector(), pair.poseA.position, hit.point),
      distance,
      fraction,
      pushOut,
      offset: dotUnit(obstacle.travel, normal) + room + pushOut,
    };
  }

  /** Sets `pair` to each piece that may come within `range` as the capsule travels, in a fixed order. */
  private forEachPiece(
    { shape, pose }: Obstacle,
    position: Vector,
    travel: Vector,
    range: number,
    visit: (piece: number) => void,
  ): void {
    const { shape: capsule, pose: startPose } = this.character;
    copy(copyPose(pair.poseB, startPose).position, position);
    bounds.setAroundShape(capsule, relativePose(localPose, pose, pair.poseB)).grow(range);
    if (!isZero(travel)) bounds.sweep(unrotate(scratch, pose.axes, travel));
    if (!shape.surface) {
      if (!bounds.meets(shapeBounds.setCentered(ZERO, shape.halfExtents))) return;
      pairWithPiece(pair, capsule, shape, pose, WHOLE);
      visit(WHOLE);
      return;
    }
    findTriangles(triangles, shape, bounds);
    for (let index = 0; index < triangles.length; index++) {
      const { center, polytope } = pairWithPiece(pair, capsule, shape, pose, triangles.items[index]).shapeA;
      // A triangle holds back only a capsule whose centre is before it.
      const height = dotUnit(subtract(scratch, localPose.position, center), load(front, polytope.planes, 0));
      if (height >= polytope.planes[3]) visit(triangles.items[index]);
    }
  }
}
