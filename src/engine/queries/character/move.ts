// A character's move for the coming step: it gets out of what it is in, walks, steps up, and then falls or snaps to
// the ground. Nothing is changed here.

import { rotate } from '../../../fixed/pose.js';
import { FIXED_ONE, UNIT_ONE } from '../../../fixed/rounding.js';
import {
  add,
  dotUnit,
  isZero,
  length,
  moveAlong,
  normalize,
  scaleByRatio,
  subtract,
  Vector,
  ZERO,
} from '../../../fixed/vector.js';
import { divide, multiplyDivide, multiplyFixed } from '../../../fixed/wide.js';
import { Twist, totalCenterOf, twistOf } from '../../bodies/motion.js';
import { angularSpeedOf } from '../../bodies/placement.js';
import type { Engine } from '../../engine.js';
import type { Search } from '../search.js';
import { type Character, reachOfLoads, shifted } from './character.js';
import { type Ground, groundAt, isWalkable, MIN_TILT } from './ground.js';
import { expectTravel, groundTravelAt, turnOf } from './obstacles.js';
import { LEAVING, type Passage } from './passage.js';
import { flattened, isCrossed, moveOnto, type Plane } from './planes.js';
import { recoveryOf } from './recovery.js';
import { type Slide, slide } from './slide.js';
import { type Block, type Proximity, type Surroundings, surroundingsOf } from './surroundings.js';

/** m/s. What comes faster than this is not seen coming, and pushes the character out a tick late. */
const MAX_FORESEEN_SPEED = 30 * FIXED_ONE;

export interface Move {
  /** What takes it out of overlaps, at once, and how far the step then moves it. */
  readonly recovery: Vector;
  readonly displacement: Vector;
  /** The share of its spin that its loads leave it, with 20 fractional bits. */
  readonly turn: number;
  readonly passage: Passage;
  /** What it stands on before the move and after it. */
  readonly previousGround: Ground | undefined;
  readonly ground: Ground | undefined;
  /** What it met, in order. */
  readonly blocks: readonly Block[];
  /** What it walked against, and how far it meant to walk, with its ground's travel. */
  readonly walls: readonly Block[];
  readonly stride: Vector;
}

interface Landing extends Slide {
  readonly ground: Ground | undefined;
}

function fall(around: Surroundings, start: Vector, distance: number): Landing {
  const { up, tolerance } = around.character;
  const { end, blocks } = slide(around, start, moveAlong(new Vector(), ZERO, up, -distance), 'fall');
  const ground = groundAt(around, end);
  // A crease between steep slopes holds a character as well as level ground does.
  const isStuck =
    blocks.length > 1 && distance > tolerance && length(subtract(new Vector(), end, start)) <= tolerance / 8;
  const wedge = isStuck ? blocks.find(({ normal }) => dotUnit(normal, up) > 0) : undefined;
  return { end, blocks, ground: ground ?? wedge };
}

/** Falls by `drop`, or by up to the snap distance more if that finds ground. */
function snapOrFall(around: Surroundings, start: Vector, drop: number): Landing {
  const snapped = fall(around, start, drop + around.character.snapDistance);
  return snapped.ground ? snapped : fall(around, start, drop);
}

/** Tries to get from where a walk was stopped to its goal by going up by `rise`, across and down. */
function stepUp(
  around: Surroundings,
  stop: Vector,
  goal: Vector,
  from: Ground,
  base: Vector,
  rise: number,
): Landing | undefined {
  const { up, stepHeight, gap, tolerance } = around.character;
  const shortOf = (position: Vector): Vector => flattened(subtract(new Vector(), goal, position), up);
  const raised = slide(around, stop, moveAlong(new Vector(), ZERO, up, rise), 'walk');
  const across = slide(around, raised.end, shortOf(raised.end), 'walk');
  // The whole rise may put the head against a lintel that a lower one passes under.
  const isOverhung = [...raised.blocks, ...across.blocks].some(({ normal }) => dotUnit(normal, up) < -MIN_TILT);
  const lower = isOverhung && rise > 2 * gap ? stepUp(around, stop, goal, from, base, divide(rise, 2)) : undefined;
  if (lower) return lower;
  const gainAt = (position: Vector): number => length(shortOf(stop)) - length(shortOf(position));
  const riseAt = (position: Vector): number => dotUnit(subtract(new Vector(), position, stop), up);
  if (gainAt(across.end) <= tolerance / 4) return undefined;
  const { end, blocks, ground } = fall(around, across.end, riseAt(across.end) + 2 * tolerance);
  // A little is gained at any wall whose top the round foot can lean over, but that ends no higher than it began.
  if (!ground || gainAt(end) <= (riseAt(end) > tolerance ? tolerance / 4 : gap)) return undefined;
  // Light things are pushed, not climbed.
  if (ground.obstacle.isLight && ground.obstacle.body !== from.obstacle.body) return undefined;
  const height = dotUnit(subtract(new Vector(), ground.point, base), up);
  return height > stepHeight + tolerance ? undefined : { end, blocks: [...across.blocks, ...blocks], ground };
}

/**
 * The step takes the body along a straight line, which may cut the corner of a dynamic body that the move went round.
 * The solver would then shove that body with no limit of force. So the move also heeds the planes that the solver will.
 */
function avoidDynamicBodies(around: Surroundings, planes: readonly Plane[], end: Vector): Vector {
  const { up, pose } = around.character;
  const move = subtract(new Vector(), end, pose.position);
  for (const plane of planes) {
    if (!isCrossed(move, plane)) continue;
    const outward = flattened(plane.normal, up);
    const isDescent = dotUnit(move, up) < 0 && dotUnit(plane.normal, up) > UNIT_ONE / 8;
    if (isDescent || length(outward) < UNIT_ONE / 8) moveOnto(move, plane, up);
    else if (normalize(outward, outward)) moveOnto(move, plane, outward);
  }
  const change = subtract(move, add(move, move, pose.position), end);
  return isZero(change) ? end : slide(around, end, change, 'walk').end;
}

/** The solver looks one sub-step past the end of the step, and acts on what would touch by then. */
function solverPlanes({ substeps }: Engine, around: Surroundings, range: number): Plane[] {
  const { pose, tolerance } = around.character;
  const dynamic = around.obstacles.filter(({ mass }) => mass > 0);
  return around.near(pose.position, range, dynamic).map(({ normal, distance, obstacle }) => ({
    normal,
    offset: dotUnit(obstacle.travel, normal) - divide(Math.max(0, distance - tolerance) * substeps, substeps + 1),
  }));
}

/** How far the coming step takes the ground under the capsule's centre. */
function carryOf(engine: Engine, { up, pose }: Character, ground: Proximity): Vector {
  const depth = dotUnit(subtract(new Vector(), ground.point, pose.position), up);
  return groundTravelAt(engine, ground, moveAlong(new Vector(), pose.position, up, depth));
}

/** Turns the loads by conservative advancement, once the capsule is at `end`, until one would get into a wall. */
function freeTurn(engine: Engine, around: Surroundings, placed: Character, end: Vector): number {
  const { geometry, pose, loads, gap } = placed;
  if (loads.length === 0) return FIXED_ONE;
  const body = engine.bodyOf(geometry);
  const spin = twistOf(new Twist(), engine, body).angular;
  const pivot = subtract(new Vector(), totalCenterOf(new Vector(), engine, body), pose.position);
  const arc = divide(multiplyFixed(angularSpeedOf(spin), reachOfLoads(placed) + length(pivot)), engine.tickRate);
  if (arc === 0) return FIXED_ONE;
  const roomAt = (share: number): number => {
    const turn = turnOf(engine, scaleByRatio(new Vector(), spin, share, FIXED_ONE));
    subtract(turn.position, pivot, rotate(turn.position, turn.axes, pivot));
    return around.roomForLoads(end, turn, arc);
  };
  let [done, room] = [0, roomAt(0)];
  const least = Math.min(room, 0);
  while (done < FIXED_ONE) {
    const next = Math.min(done + 1 + multiplyDivide(Math.max(room, gap), FIXED_ONE, arc), FIXED_ONE);
    room = roomAt(next);
    if (room < least) break;
    done = next;
  }
  return done;
}

export function planMove(search: Search, placed: Character, wish: Vector): Move {
  const { engine } = search;
  const { up, gap, stepHeight, stepWidth, snapDistance } = placed;
  const ownRange = length(wish) + stepHeight + snapDistance + 2 * (gap + stepWidth);
  const range = ownRange + divide(MAX_FORESEEN_SPEED, engine.tickRate);
  let around = surroundingsOf(search, placed, range);
  const recovery = recoveryOf(search, around);
  const character = recovery ? shifted(placed, recovery) : placed;
  const start = character.pose.position;
  if (recovery && !isZero(recovery)) around = surroundingsOf(search, character, range);
  const previousGround = groundAt(around, start);
  const carry = previousGround ? carryOf(engine, character, previousGround) : new Vector();
  if (!isZero(carry)) around = surroundingsOf(search, character, range + length(carry));
  if (recovery && character.passage !== LEAVING) around.noteCrossings(start, start);
  expectTravel(
    engine,
    character,
    around.obstacles,
    previousGround?.obstacle.body ?? 0,
    carry,
    length(flattened(wish, up)),
  );
  const planes = solverPlanes(engine, around, 2 * ownRange);

  const lift = dotUnit(wish, up);
  const drop = Math.max(0, -lift);
  const stride = add(new Vector(), carry, lift > 0 ? wish : flattened(wish, up));
  const walk = slide(around, start, stride, 'walk');
  around.advance(start, walk.end);
  const walls = walk.blocks.filter(({ normal }) => !isWalkable(character, normal));
  const staysDown = previousGround !== undefined && lift <= 0;
  const step =
    staysDown && walls.length > 0 && stepHeight > 0
      ? stepUp(
          around,
          walk.end,
          add(new Vector(), start, stride),
          previousGround,
          add(new Vector(), previousGround.point, carry),
          stepHeight,
        )
      : undefined;
  const landing = step ?? (staysDown ? snapOrFall(around, walk.end, drop) : fall(around, walk.end, drop));
  const end = avoidDynamicBodies(around, planes, landing.end);
  // A jump does not end at a ledge that it only brushes on the way up.
  const isRising = lift > 0 && !previousGround && walls.length === walk.blocks.length;
  return {
    recovery: recovery ?? new Vector(),
    displacement: subtract(new Vector(), end, start),
    turn: freeTurn(engine, around, placed, end),
    passage: around.noteCrossings(end, walk.end).passage,
    previousGround,
    ground: isRising ? undefined : landing.ground,
    blocks: step ? step.blocks : [...walk.blocks, ...landing.blocks],
    walls: step ? [] : walls,
    stride,
  };
}
