// What is near a character, and what its capsule meets as it moves among that.

import { composePoses, copyPose, Pose, relativePose, rotate, unrotate } from '../../../fixed/pose.js';
import { UNIT_ONE } from '../../../fixed/rounding.js';
import { add, copy, dotUnit, isZero, load, set, subtract, Vector, ZERO } from '../../../fixed/vector.js';
import { divide, multiplyDivide } from '../../../fixed/wide.js';
import { IntList } from '../../../state/arrays.js';
import { hasVector, stopsAlong } from '../../bodies/materials.js';
import { mayCollide } from '../../collision/contacts.js';
import { SweepHit, sweepConvex } from '../../collision/continuous/time-of-impact.js';
import { ClosestPoints, closestPoints } from '../../collision/convex/closest-points.js';
import { ShapePair } from '../../collision/shape-pair.js';
import type { Engine } from '../../engine.js';
import { AABB } from '../../shapes/aabb.js';
import { findTriangles } from '../../shapes/triangles.js';
import type { GeometryRow } from '../../tables.js';
import { MATERIAL } from '../../tables.js';
import { Path } from '../path.js';
import { castRayAt, Impact } from '../ray.js';
import type { Search } from '../search.js';
import { pairWithPiece, WHOLE } from '../shape-cast.js';
import { type Character, reachOfLoads } from './character.js';
import { findObstacles, type Obstacle, sidewaysFrom } from './obstacles.js';
import { ENTERING, LEAVING, NOT_PASSING, type Passage } from './passage.js';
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
  /** The capsule, or the load that is stopped. */
  readonly geometry: GeometryRow;
  /** Of the move, with 24 fractional bits. */
  readonly fraction: number;
  /** The part of the offset that mends an overlap. */
  readonly pushOut: number;
}

/** The plane of a triangle that the capsule is part of the way through, having come from behind. */
interface Crossing {
  readonly obstacle: Obstacle;
  readonly normal: Vector;
  /** From the obstacle's position. */
  readonly offset: number;
  readonly isPastCenter: boolean;
}

/** Triangles whose normals have no greater cosine than this, as a wall and a floor, are not one surface. */
const MIN_ALIGNMENT = UNIT_ONE / 16;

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

/** Of the capsule's centre over the triangle in `pair`. It sets `front` to the triangle's normal, in the world. */
function heightOverTriangle(): number {
  const { planes } = pair.shapeA.polytope;
  rotate(front, pair.poseA.axes, load(front, planes, 0));
  return dotUnit(pair.offset, front) - planes[3];
}

export class Surroundings {
  readonly character: Character;
  readonly obstacles: readonly Obstacle[];
  private crossings: readonly Crossing[] = [];

  readonly engine: Engine;
  /** What each load sees, as if it were a character. */
  private readonly loads: readonly Surroundings[];
  private readonly isLoad: boolean;

  constructor(engine: Engine, character: Character, obstacles: readonly Obstacle[], isLoad = false) {
    this.engine = engine;
    this.isLoad = isLoad;
    this.character = character;
    this.obstacles = obstacles;
    this.loads = character.loads.map((load) => {
      const walls = obstacles.filter(
        ({ geometry, isCharacter }) => !isCharacter && mayCollide(engine, load.geometry, geometry),
      );
      return new Surroundings(engine, { ...character, ...load, loads: [] }, walls, true);
    });
  }

  get passage(): Passage {
    if (this.crossings.length === 0) return NOT_PASSING;
    return this.crossings.some(({ isPastCenter }) => isPastCenter) ? LEAVING : ENTERING;
  }

  /** Notes the triangles that the capsule is in at `end`: of those, with a `start`, the ones that let it in from there. */
  noteCrossings(end: Vector, start?: Vector): this {
    const crossings: Crossing[] = [];
    for (const obstacle of this.obstacles) {
      if (!obstacle.shape.surface) continue;
      this.forEachCandidate(obstacle, end, ZERO, 0, (piece) => {
        const height = heightOverTriangle();
        if (Math.abs(height) >= this.reachAlong(front) || closestPoints(closest, pair).distance >= 0) return;
        const normal = copy(new Vector(), front);
        const offset = dotUnit(subtract(scratch, end, obstacle.pose.position), normal) - height;
        if (start) add(pair.poseB.position, start, obstacle.travel);
        pairWithPiece(pair, pair.shapeB, obstacle.shape, obstacle.pose, piece);
        if (!start || !this.holds()) crossings.push({ obstacle, normal, offset, isPastCenter: height >= 0 });
        copy(pair.poseB.position, end);
      });
    }
    this.crossings = crossings;
    return this;
  }

  /**
   * Puts the obstacles where the coming step will leave them, as the capsule goes from `start` to `end`. They stand
   * still from then on.
   */
  advance(start: Vector, end: Vector): void {
    for (const { pose, travel } of this.obstacles) add(pose.position, pose.position, travel);
    this.noteCrossings(end, start);
    for (const { travel } of this.obstacles) set(travel, 0, 0, 0);
  }

  /** The pieces within `range` of the capsule at a position. */
  near(position: Vector, range: number, obstacles = this.obstacles): Proximity[] {
    const found: Proximity[] = [];
    for (const obstacle of obstacles) {
      this.forEachPiece(obstacle, position, ZERO, range, (piece) => {
        const proximity = this.proximityOf(obstacle, piece);
        if (proximity.distance <= range && this.isStoppedBy(obstacle, proximity.normal, proximity.distance))
          found.push(proximity);
      });
    }
    return found;
  }

  /** One piece against the capsule at a position, however far apart they are. */
  measure(obstacle: Obstacle, piece: number, position: Vector): Proximity {
    copy(copyPose(pair.poseB, this.character.pose).position, position);
    pairWithPiece(pair, this.character.shape, obstacle.shape, obstacle.pose, piece);
    return this.proximityOf(obstacle, piece);
  }

  /** What is first in the way of a move, apart from the `known` pieces. Of those that overlap, the deepest is first. */
  firstBlock(position: Vector, move: Vector, known: readonly Block[]): Block | undefined {
    let first: Block | undefined;
    const take = (block: Block | undefined): void => {
      if (block && (!first || (block.fraction - first.fraction || block.distance - first.distance) < 0)) first = block;
    };
    for (const obstacle of this.obstacles) {
      subtract(relative, move, obstacle.travel);
      this.forEachPiece(obstacle, position, relative, this.character.gap, (piece) => {
        if (
          known.some(
            (block) =>
              block.obstacle === obstacle && block.piece === piece && block.geometry === this.character.geometry,
          )
        )
          return;
        const block = this.blockOf(obstacle, piece);
        if (block && isCrossed(move, block)) take(block);
      });
    }
    for (const load of this.loads)
      take(load.firstBlock(add(new Vector(), position, load.character.pose.position), move, known));
    return first;
  }

  /**
   * How far the loads are from what cannot be pushed, up to `range`, with the capsule at a position. `turn` is a motion
   * about the capsule's centre.
   */
  roomForLoads(position: Vector, turn: Pose, range: number): number {
    let room = range;
    for (const { character, obstacles } of this.loads) {
      const pose = composePoses(new Pose(), turn, character.pose);
      const walls = obstacles.filter(({ mass }) => mass === 0);
      const turned = new Surroundings(this.engine, { ...character, pose }, walls, true);
      for (const { distance } of turned.near(add(new Vector(), position, pose.position), range))
        room = Math.min(room, distance);
    }
    return room;
  }

  /** The nearest hit of a ray. */
  castRay(origin: Vector, heading: Vector, reach: number, obstacles = this.obstacles): Impact | undefined {
    let nearest: Impact | undefined;
    ray.aim(origin, heading, reach);
    for (const obstacle of obstacles) {
      const impact = new Impact();
      if (!castRayAt(impact, ray, obstacle.shape, obstacle.pose) || !this.isStoppedBy(obstacle, impact.normal, 0))
        continue;
      nearest = impact;
      ray.reach = impact.distance;
    }
    return nearest;
  }

  /**
   * A one-way geometry stops only what is clear of it on its side. Ground does not stop a load, or it would hold the
   * character up, and nor does a dynamic body that lies on the load.
   */
  private isStoppedBy({ geometry, mass }: Obstacle, normal: Vector, distance: number): boolean {
    const { engine, character } = this;
    const rise = dotUnit(normal, character.up);
    if (this.isLoad && (mass > 0 ? Math.abs(rise) : rise) >= character.minSlopeCosine) return false;
    if (!hasVector(engine, geometry, MATERIAL.oneWay)) return true;
    return distance >= -character.gap && stopsAlong(engine, geometry, normal, 1);
  }

  /**
   * The capsule is stopped a whole gap away, but only by what it would come a tolerance nearer to, and pushed out only
   * from nearer still. So it neither trembles nor catches on the seams of what it slides along. The push
   * only restores the gap: a longer one would be a speed that throws others. Two characters each make half of it.
   */
  private blockOf(obstacle: Obstacle, piece: number): Block | undefined {
    const { gap, tolerance } = this.character;
    const isHit = sweepConvex(hit, pair, relative, gap - tolerance);
    const { startDistance: distance, fraction, normal } = hit;
    const lack = distance < gap - 2 * tolerance && !obstacle.isLight ? gap - Math.max(0, distance) : 0;
    const pushOut = obstacle.isCharacter ? divide(lack, 2) : lack;
    if ((!isHit && pushOut === 0) || !this.isStoppedBy(obstacle, normal, distance)) return undefined;
    if (obstacle.isBeside && distance < 0)
      copy(normal, sidewaysFrom(this.character, obstacle, pair.poseB.position).normal);
    const room = Math.min(0, multiplyDivide(dotUnit(relative, normal), fraction, UNIT_ONE) + tolerance);
    return {
      obstacle,
      piece,
      normal: copy(new Vector(), normal),
      point: add(new Vector(), pair.poseA.position, hit.point),
      distance,
      geometry: this.character.geometry,
      fraction,
      pushOut,
      offset: dotUnit(obstacle.travel, normal) + room + pushOut,
    };
  }

  /** Sets `pair` to each piece that may come within `range` as the capsule travels, and holds it back. */
  private forEachPiece(
    obstacle: Obstacle,
    position: Vector,
    travel: Vector,
    range: number,
    visit: (piece: number) => void,
  ): void {
    this.forEachCandidate(obstacle, position, travel, range, (piece) => {
      if (piece === WHOLE || this.holds()) visit(piece);
    });
  }

  /** The same for all pieces, in a fixed order. */
  private forEachCandidate(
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
      pairWithPiece(pair, capsule, shape, pose, triangles.items[index]);
      visit(triangles.items[index]);
    }
  }

  /**
   * Whether the triangle in `pair` holds the capsule back. Its centre must be before it. And while the capsule crosses
   * a surface, it must be wholly before the triangles that go on from there, or it would catch on their edges.
   */
  private holds(): boolean {
    const height = heightOverTriangle();
    if (height < 0) return false;
    if (this.crossings.length === 0 || height >= this.reachAlong(front)) return true;
    const { pointA } = closestPoints(closest, pair);
    return !this.crossings.some(({ obstacle, normal, offset }) => {
      const rise = dotUnit(pointA, normal);
      const level = dotUnit(subtract(scratch, pair.poseB.position, obstacle.pose.position), normal) + rise - offset;
      return (
        dotUnit(front, normal) > MIN_ALIGNMENT &&
        rise > -this.reachAlong(normal) &&
        Math.abs(level) < this.character.shape.radius
      );
    });
  }

  /** How far the capsule reaches from its centre. */
  private reachAlong(unit: Vector): number {
    const { shape, pose } = this.character;
    return shape.radius + multiplyDivide(shape.halfHeight, Math.abs(dotUnit(pose.axes.y, unit)), UNIT_ONE);
  }

  /** Of the pieces in `pair`. */
  private proximityOf(obstacle: Obstacle, piece: number): Proximity {
    const { position } = pair.poseB;
    const { distance, normal, pointA } = closestPoints(closest, pair);
    const found = {
      obstacle,
      piece,
      normal: copy(new Vector(), normal),
      point: add(new Vector(), position, pointA),
      distance,
    };
    if (piece === WHOLE || this.isLoad || distance > -this.character.shape.radius) return found;
    // The capsule's axis goes through the triangle. The shortest way off that leads into its neighbours.
    return { ...found, distance: heightOverTriangle() - this.reachAlong(front), normal: copy(new Vector(), front) };
  }
}

/** All within `range` of a character. If it is leaving a surface, the triangles that it is in do not hold it. */
export function surroundingsOf(search: Search, character: Character, range: number): Surroundings {
  const around = new Surroundings(
    search.engine,
    character,
    findObstacles(search, character, range + reachOfLoads(character)),
  );
  return character.passage === LEAVING ? around.noteCrossings(character.pose.position) : around;
}
