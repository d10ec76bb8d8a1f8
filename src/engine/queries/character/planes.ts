// The move nearest to a wish that keeps clear of some planes, by incremental linear programming (Seidel, 1991). The
// planes are taken in turn: when one is crossed, the answer lies on it, which leaves a problem of one dimension less.
import { UNIT_ONE } from '../../../fixed/rounding.js';
import { copy, crossUnit, dotUnit, moveAlong, normalize, Vector } from '../../../fixed/vector.js';
import { multiplyDivide } from '../../../fixed/wide.js';

/** A move must satisfy normal · move ≥ offset. */
export interface Plane {
  readonly normal: Vector;
  readonly offset: number;
}

/** A plane that is crossed by no more than this is not crossed: about 15 µm. */
const ROUNDING = 16;
/** A direction that is this near to lying in a plane, as a sine, cannot lead out of it. */
const MIN_RATE = UNIT_ONE / 1024;

function shortfallOf(move: Vector, { normal, offset }: Plane): number {
  return offset - dotUnit(move, normal);
}

/** Moves along a unit, forward or back, onto a plane. Gives false if the two are parallel. */
export function moveOnto(move: Vector, plane: Plane, unit: Vector): boolean {
  const rate = dotUnit(unit, plane.normal);
  if (Math.abs(rate) < MIN_RATE) return false;
  moveAlong(move, move, unit, multiplyDivide(shortfallOf(move, plane), UNIT_ONE, rate));
  return true;
}

/** The part of a vector that lies square to a unit. */
export function flattened(source: Vector, unit: Vector): Vector {
  return moveAlong(new Vector(), source, unit, -dotUnit(source, unit));
}

export function isCrossed(move: Vector, plane: Plane): boolean {
  return shortfallOf(move, plane) > ROUNDING;
}

/** The nearest move on the crease of two planes that crosses none of the others. */
function solveOnCrease(wish: Vector, first: Plane, second: Plane, others: readonly Plane[]): Vector | undefined {
  const move = moveAlong(new Vector(), wish, first.normal, shortfallOf(wish, first));
  const crease = crossUnit(new Vector(), first.normal, second.normal);
  if (!normalize(crease, crease) || !moveOnto(move, second, crossUnit(new Vector(), crease, first.normal))) return;
  let way = 0;
  for (const plane of others) {
    if (!isCrossed(move, plane)) continue;
    const planeWay = Math.sign(dotUnit(crease, plane.normal));
    if (planeWay === -way || !moveOnto(move, plane, crease)) return;
    way = planeWay;
  }
  return others.some((plane) => isCrossed(move, plane)) ? undefined : move;
}

function solveOnPlane(wish: Vector, first: Plane, others: readonly Plane[]): Vector | undefined {
  let move: Vector | undefined = moveAlong(new Vector(), wish, first.normal, shortfallOf(wish, first));
  for (let index = 0; move && index < others.length; index++) {
    if (isCrossed(move, others[index])) move = solveOnCrease(wish, first, others[index], others.slice(0, index));
  }
  return move;
}

/** Gives undefined if the planes leave no room. */
export function nearestClearMove(wish: Vector, planes: readonly Plane[]): Vector | undefined {
  let move: Vector | undefined = copy(new Vector(), wish);
  for (let index = 0; move && index < planes.length; index++) {
    if (isCrossed(move, planes[index])) move = solveOnPlane(wish, planes[index], planes.slice(0, index));
  }
  return move;
}
