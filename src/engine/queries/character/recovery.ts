// The way out for a capsule that begins a tick inside things.
//
// Free space is not convex, so the planes that part the capsule from each piece where it stands may leave no room. But
// the planes that part it from them at any free place do. So places are tried in ever wider rings; from each, the
// nearest move that crosses none of its planes is found, and again from there. The cheapest of those moves wins.
import { localPoint } from '../../../fixed/pose.js';
import { FIXED_ONE, UNIT_ONE } from '../../../fixed/rounding.js';
import {
  add,
  crossUnit,
  dotUnit,
  isZero,
  length,
  moveAlong,
  negate,
  normalize,
  perpendicular,
  subtract,
  Vector,
  ZERO,
} from '../../../fixed/vector.js';
import { divide } from '../../../fixed/wide.js';
import type { Engine } from '../../engine.js';
import { containsPoint, type Impact } from '../ray.js';
import type { Search } from '../search.js';
import { type Character, heightOf, shifted } from './character.js';
import { isWalkable } from './ground.js';
import { type Obstacle, sidewaysFrom, travelAt } from './obstacles.js';
import { NOT_PASSING } from './passage.js';
import { flattened, nearestClearMove, type Plane } from './planes.js';
import { type Proximity, type Surroundings, surroundingsOf } from './surroundings.js';

/** How often planes are added for what a move has run into, and how often a move is shortened from its own end. */
const [MAX_ADDITIONS, MAX_REFINEMENTS] = [16, 4];
/** A way down, and one that ends over a drop, count as this many times longer. */
const DROP_COST = 4;
/** m/s. A light body that is faster than this is passing by. */
const MAX_RESTING_SPEED = FIXED_ONE;

/** What the capsule must get out of, and how far it may go for that. */
interface Entrapment {
  readonly overlaps: readonly Proximity[];
  /** Light bodies in it, which the solver will push out. */
  readonly yielding: readonly Obstacle[];
  readonly limit: number;
  /** Whether something closes in on it. It then gives way straight ahead, or not at all. */
  readonly isPressed: boolean;
}

/** A light body makes room, unless it is underfoot, or bulky and at rest. */
function isFirm(engine: Engine, character: Character, { obstacle, distance, normal, point }: Proximity): boolean {
  // The solver lets a dynamic body sink in a little.
  if (obstacle.mass > 0 && distance > -character.gap) return false;
  if (!obstacle.isLight) return true;
  if (length(travelAt(engine, obstacle.body, point)) * engine.tickRate > MAX_RESTING_SPEED) return false;
  return isWalkable(character, normal) || obstacle.shape.outerRadius > character.shape.radius;
}

/** Whether a piece closes in on something else that the capsule touches. */
function isPress(engine: Engine, { tolerance }: Character, piece: Proximity, touched: readonly Proximity[]): boolean {
  const advanceOf = ({ obstacle }: Proximity): number =>
    obstacle.isCharacter ? 0 : dotUnit(travelAt(engine, obstacle.body, piece.point), piece.normal);
  const advance = advanceOf(piece);
  return advance > 0 && touched.some((other) => advance - advanceOf(other) > tolerance / 4);
}

function findEntrapment(engine: Engine, around: Surroundings): Entrapment | undefined {
  const { character } = around;
  const { pose, gap, tolerance } = character;
  const touched = around.near(pose.position, 2 * gap);
  const sunk = touched.filter(({ distance }) => distance < -tolerance);
  const overlaps = sunk.filter((piece) => isFirm(engine, character, piece));
  if (overlaps.length === 0) return undefined;
  const height = heightOf(character);
  const depth = overlaps.reduce((deepest, { distance }) => Math.max(deepest, gap - distance), 0);
  let limit = 2 * (height + depth);
  // A crowd may be wide. A load that has come down on the character is not escaped by a leap.
  if (overlaps.some(({ obstacle }) => obstacle.isCharacter)) limit *= 2;
  else if (overlaps.every(({ obstacle }) => obstacle.mass > 0)) limit = Math.min(limit, 8 * depth);
  const isPressed = touched.some((piece) => !piece.obstacle.isLight && isPress(engine, character, piece, touched));
  const yielding = sunk.filter((piece) => piece.obstacle.isLight && !overlaps.includes(piece));
  return { overlaps, yielding: yielding.map(({ obstacle }) => obstacle), limit, isPressed };
}

/** Up, down, eight level ways, and those eight at 45° up. */
function compassOf(up: Vector): Vector[] {
  const between = (a: Vector, b: Vector): Vector => {
    const sum = add(new Vector(), a, b);
    normalize(sum, sum);
    return sum;
  };
  const east = perpendicular(new Vector(), up);
  const north = crossUnit(new Vector(), east, up);
  const half = [east, north, between(east, north), between(north, negate(new Vector(), east))];
  const level = half.flatMap((way) => [way, negate(new Vector(), way)]);
  return [...level, up, ...level.map((way) => between(way, up)), negate(new Vector(), up)];
}

/** All moves here are from where the capsule stands. */
class WayFinder {
  private readonly around: Surroundings;
  private readonly start: Vector;
  private readonly limit: number;
  private readonly slack: number;
  private readonly mayClimb: boolean;
  private readonly obstacles: readonly Obstacle[];
  private readonly walls: readonly Obstacle[];
  private readonly startsOverGround: boolean;

  /** `slack` is the overlap that may be left with other characters. */
  constructor(around: Surroundings, { overlaps, yielding, limit }: Entrapment, slack: number) {
    this.slack = slack;
    this.mayClimb = overlaps.some(({ obstacle }) => !obstacle.isBeside);
    this.around = around;
    this.start = around.character.pose.position;
    this.limit = limit;
    this.obstacles = around.obstacles.filter(({ geometry }) => !yielding.some((other) => other.geometry === geometry));
    this.walls = around.obstacles.filter(({ isLight, isCharacter }) => !isLight && !isCharacter);
    this.startsOverGround = this.isOverGround(ZERO);
  }

  /** The nearest move that keeps `clearance` from every piece, on the side of it that `seed` is on. */
  project(seed: Vector, clearance: number): Vector | undefined {
    const { around, start } = this;
    const known: Proximity[] = [];
    const planes: Plane[] = [];
    let move: Vector | undefined = new Vector();
    for (let round = 0; round < MAX_ADDITIONS && move && length(move) <= this.limit; round++) {
      const met = around
        .near(add(new Vector(), start, move), clearance - around.character.tolerance, this.obstacles)
        .filter(({ obstacle, piece }) => !known.some((other) => other.obstacle === obstacle && other.piece === piece));
      if (met.length === 0) return move;
      for (const piece of met) {
        known.push(piece);
        planes.push(this.planeOf(piece, seed, clearance));
      }
      move = nearestClearMove(ZERO, planes);
    }
    return undefined;
  }

  /** A free place near the start, as seen from a seed. It leaves no gap yet, so that a tight passage will do. */
  settle(seed: Vector): Vector | undefined {
    const { up, stepHeight, tolerance } = this.around.character;
    let move = this.project(seed, 2 * tolerance);
    for (let round = 0; move && round < MAX_REFINEMENTS; round++) {
      const next = this.project(move, 2 * tolerance);
      if (!next || length(next) > length(move) - tolerance) break;
      move = next;
    }
    if (!move || !this.canReach(move, seed)) return undefined;
    return this.mayClimb || dotUnit(move, up) <= length(flattened(move, up)) + stepHeight ? move : undefined;
  }

  costOf(move: Vector): number {
    const { character } = this.around;
    const { up, shape } = character;
    const way = length(move) * (this.startsOverGround && !this.isOverGround(move) ? DROP_COST : 1);
    // The centre may pass over a low wall or under a high one, but that is a last resort.
    const crossings = [-1, 1].filter((side) => {
      const hit = this.hitOf(moveAlong(new Vector(), this.start, up, side * shape.halfHeight), move);
      return hit !== undefined && Math.abs(dotUnit(hit.normal, up)) < UNIT_ONE / 2;
    });
    return way + (DROP_COST - 1) * Math.max(0, -dotUnit(move, up)) + crossings.length * heightOf(character);
  }

  /** Whether the centre gets there through no wall: straight, or with one turn, at the seed or at a right angle. */
  private canReach(move: Vector, seed: Vector): boolean {
    const level = flattened(move, this.around.character.up);
    const isOpen = (leg: Vector): boolean =>
      !this.entersWall(this.start, leg) &&
      !this.entersWall(add(new Vector(), this.start, leg), subtract(new Vector(), move, leg));
    // A far seed would lead over the top of a wall.
    const turns = [
      move,
      level,
      subtract(new Vector(), move, level),
      ...(length(seed) <= 2 * length(move) ? [seed] : []),
    ];
    return turns.some(isOpen);
  }

  /** Whether a point would enter anything that it is not in. One that is buried may rise from layer to layer. */
  entersWall(from: Vector, move: Vector): boolean {
    const { up, tolerance } = this.around.character;
    return this.walls.some((wall) => {
      const hit = this.hitOf(from, move, [wall]);
      if (!hit) return false;
      const before = moveAlong(new Vector(), hit.point, hit.normal, tolerance);
      const isBuried = ({ shape, pose }: Obstacle): boolean =>
        containsPoint(shape, localPoint(new Vector(), pose, before));
      return dotUnit(hit.normal, up) > -UNIT_ONE / 2 || !this.walls.some(isBuried);
    });
  }

  private hitOf(from: Vector, move: Vector, walls = this.walls): Impact | undefined {
    // It looks a little farther, as a leg that ended on a wall would let the next one start within it.
    const reach = length(move) + this.around.character.tolerance;
    return isZero(move) ? undefined : this.around.castRay(from, move, reach, walls);
  }

  private isOverGround(move: Vector): boolean {
    const { character } = this.around;
    const down = moveAlong(new Vector(), ZERO, character.up, -heightOf(character));
    return this.hitOf(add(new Vector(), this.start, move), down) !== undefined;
  }

  private planeOf({ obstacle, piece }: Proximity, seed: Vector, clearance: number): Plane {
    const place = add(new Vector(), this.start, seed);
    // Characters step apart: none is put on another's head.
    const { normal, distance } = obstacle.isBeside
      ? sidewaysFrom(this.around.character, obstacle, place)
      : this.around.measure(obstacle, piece, place);
    return { normal, offset: dotUnit(seed, normal) + clearance - distance - (obstacle.isBeside ? this.slack : 0) };
  }
}

function cheapestWay(around: Surroundings, entrapment: Entrapment, slack: number): Vector | undefined {
  const { up, gap, shape, pose } = around.character;
  const finder = new WayFinder(around, entrapment, slack);
  let best = finder.settle(ZERO);
  let leastCost = best ? finder.costOf(best) : entrapment.limit * 2 * DROP_COST;
  let ways = entrapment.isPressed ? [] : compassOf(up);
  const isWorthTrying = (ring: number): boolean => 2 * ring < 3 * Math.min(leastCost, entrapment.limit);
  for (let ring = shape.radius; isWorthTrying(ring); ring += Math.max(shape.radius, divide(ring, 3))) {
    const seedOf = (way: Vector): Vector => moveAlong(new Vector(), ZERO, way, ring);
    for (const way of ways) {
      const move = finder.settle(seedOf(way));
      const cost = move ? finder.costOf(move) : leastCost;
      if (cost < leastCost) [best, leastCost] = [move, cost];
    }
    ways = ways.filter((way) => !finder.entersWall(pose.position, seedOf(way)));
  }
  const roomy = best && finder.project(best, gap);
  return best &&
    roomy &&
    length(subtract(new Vector(), roomy, best)) < shape.radius &&
    !finder.entersWall(add(new Vector(), pose.position, best), subtract(new Vector(), roomy, best))
    ? roomy
    : best;
}

function findWayOut(search: Search, nearby: Surroundings): Vector | undefined {
  const { character } = nearby;
  const entrapment = findEntrapment(search.engine, nearby);
  if (!entrapment) return new Vector();
  const around = surroundingsOf(search, character, entrapment.limit + heightOf(character));
  const shared = entrapment.overlaps.reduce(
    (deepest, { obstacle, distance }) => (obstacle.isBeside ? Math.max(deepest, -distance) : deepest),
    0,
  );
  // Where there is no room to leave another character alone, this one goes half of the way, and that one the rest.
  return (
    cheapestWay(around, entrapment, 0) ?? (shared > 0 ? cheapestWay(around, entrapment, divide(shared, 2)) : undefined)
  );
}

/** What brings the centre before a surface that the capsule was put under, with its head out and nothing to land on. */
function findWayUp(search: Search, around: Surroundings): Vector | undefined {
  const { character } = around;
  const { up, gap, pose, passage } = character;
  if (passage !== NOT_PASSING) return undefined;
  const height = heightOf(character);
  const half = divide(height, 2);
  const down = negate(new Vector(), up);
  const surfaces = around.obstacles.filter(({ shape }) => shape.surface);
  const hit = around.castRay(moveAlong(new Vector(), pose.position, up, half), down, half, surfaces);
  if (!hit || surroundingsOf(search, character, 2 * height).castRay(pose.position, down, 2 * height)) return undefined;
  return around.castRay(pose.position, up, half - hit.distance)
    ? undefined
    : moveAlong(new Vector(), ZERO, up, half - hit.distance + gap);
}

/** The move that takes a character out of all that it is in: zero if it is clear, and undefined if there is no room. */
export function recoveryOf(search: Search, around: Surroundings): Vector | undefined {
  const { character } = around;
  const wayUp = findWayUp(search, around);
  const wayOn = wayUp && findWayOut(search, surroundingsOf(search, shifted(character, wayUp), 2 * character.gap));
  return wayOn ? add(wayOn, wayOn, wayUp) : findWayOut(search, around);
}
