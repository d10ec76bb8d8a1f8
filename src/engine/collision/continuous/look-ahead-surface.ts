// Looking ahead, as in look-ahead.ts, for a body and a mesh or a height field. Such a pair can meet in several places
// in one tick, so the body's sweep is followed from hit to hit, and the suspect manifolds are checked against it.
import { UNIT_ONE } from '../../../fixed/rounding.js';
import {
  add,
  copy,
  dotUnit,
  length,
  load,
  moveAlong,
  negate,
  normalize,
  scaleByRatio,
  store,
  subtract,
  Vector,
  ZERO,
} from '../../../fixed/vector.js';
import { SPECULATIVE_SLOPS } from '../../constants.js';
import type { Engine } from '../../engine.js';
import type { ContactRow } from '../../tables.js';
import { sweepShapes } from '../dispatch.js';
import { MAX_MANIFOLDS, Manifold, POINT_WIDTH } from '../manifold/manifold.js';
import { smoothSeam } from '../seams.js';
import { grazeOf, type ShapePair } from '../shape-pair.js';
import { collideAhead, isHarmless, takeBack, wouldStop } from './look-ahead.js';
import { SweepHit } from './time-of-impact.js';

/** Enough for a corner of a room. */
const MAX_HITS = 3;
/** The cosine of 0.5°, within which the triangles of a surface share a manifold. */
const SAME_NORMAL = UNIT_ONE - 640;

/** Where B is at each hit, from where it is now, and then at the end of its sweep. */
const stops = Array.from({ length: MAX_HITS + 1 }, () => new Vector());
const hitNormals = Array.from({ length: MAX_HITS }, () => new Vector());
const hit = new SweepHit();
const way = new Vector();
const start = new Vector();
const point = new Vector();

/** The manifolds of the present, and then those that are taken from further on. */
class Gathered {
  readonly manifolds = Array.from({ length: 2 * MAX_MANIFOLDS }, () => new Manifold());
  count = 0;
  /** A bit for each that no impact has confirmed yet. */
  unconfirmed = 0;
}

const gathered = new Gathered();

/**
 * Drops those of the `count` found manifolds that have a bit in `suspects` and are never met, and adds what is met
 * instead. Returns the new count.
 */
export function lookAheadOnSurface(
  engine: Engine,
  contact: ContactRow,
  found: readonly Manifold[],
  pair: ShapePair,
  travel: Vector,
  count: number,
  suspects: number,
  lead: Vector,
): number {
  aim(found, pair, travel, count, suspects);
  const hits = followSweep(pair);
  for (let index = 0; index < count; index++) gathered.manifolds[index].copy(found[index]);
  gathered.count = count;
  gathered.unconfirmed = suspects;
  for (let index = 0; index < hits; index++)
    if (!confirm(hitNormals[index])) gatherHit(engine, contact, found, pair, stops[index]);
  if (gathered.unconfirmed !== 0) gatherEnd(engine, contact, found, pair, travel, stops[hits]);
  let kept = 0;
  for (let index = 0; index < gathered.count && kept < MAX_MANIFOLDS; index++) {
    if (((gathered.unconfirmed >> index) & 1) === 0) found[kept++].copy(gathered.manifolds[index]);
  }
  // A cached manifold with no margin is never used again.
  if (gathered.unconfirmed !== 0 || gathered.count > count) pair.margin = 0;
  if (kept === 1 && hits === 1 && pair.shapeA.surface)
    moveAlong(lead, stops[0], hitNormals[0], -dotUnit(stops[0], hitNormals[0]));
  return kept;
}

/** Sets `way` to a little more than the travel, or, if nothing would stop that, to a push at the first suspect. */
function aim(found: readonly Manifold[], pair: ShapePair, travel: Vector, count: number, suspects: number): void {
  let isStopped = false;
  for (let index = count - 1; index >= 0; index--) {
    if (((suspects >> index) & 1) === 0) continue;
    negate(way, found[index].normal);
    isStopped ||= wouldStop(found[index], pair, travel);
  }
  if (isStopped) normalize(way, travel);
  moveAlong(way, ZERO, way, (isStopped ? length(travel) : pair.slop) + SPECULATIVE_SLOPS * pair.slop);
}

/** Slides B along `way`, fills `stops` and `hitNormals`, and returns the number of hits. */
function followSweep(pair: ShapePair): number {
  const { position } = pair.poseB;
  copy(start, position);
  let hits = 0;
  while (hits < MAX_HITS && sweepShapes(hit, pair.set(pair.shapeA, pair.shapeB), way, -grazeOf(pair))) {
    add(position, position, scaleByRatio(point, way, hit.fraction, UNIT_ONE));
    subtract(stops[hits], position, start);
    copy(hitNormals[hits++], hit.normal);
    subtract(way, way, point);
    moveAlong(way, way, hit.normal, -dotUnit(way, hit.normal));
    // Out of the graze again, so that the same face is not hit twice.
    moveAlong(position, position, hit.normal, grazeOf(pair));
  }
  add(stops[hits], subtract(point, position, start), hits < MAX_HITS ? way : ZERO);
  copy(position, start);
  pair.set(pair.shapeA, pair.shapeB);
  return hits;
}

/** A bit for each gathered manifold that has this normal. */
function gatheredWith(normal: Vector): number {
  let bits = 0;
  for (let index = 0; index < gathered.count; index++) {
    if (dotUnit(gathered.manifolds[index].normal, normal) >= SAME_NORMAL) bits |= 1 << index;
  }
  return bits;
}

/** Confirms the gathered manifolds with a normal, and gives whether there is one. */
function confirm(normal: Vector): boolean {
  const bits = gatheredWith(normal);
  gathered.unconfirmed &= ~bits;
  return bits !== 0;
}

function gatherHit(
  engine: Engine,
  contact: ContactRow,
  found: readonly Manifold[],
  pair: ShapePair,
  stop: Vector,
): void {
  const count = collideAhead(found, pair, stop);
  for (let index = 0; index < count; index++) {
    const manifold = found[index];
    smoothSeam(engine, contact, pair, manifold, stop);
    if (manifold.minSeparation() > 0 || confirm(manifold.normal)) continue;
    takeBack(manifold, stop);
    gather(manifold, pair, stop);
  }
}

/** What B ends up near must be there to bear it, or to meet it if it turns. */
function gatherEnd(
  engine: Engine,
  contact: ContactRow,
  found: readonly Manifold[],
  pair: ShapePair,
  travel: Vector,
  stop: Vector,
): void {
  const count = collideAhead(found, pair, stop);
  for (let index = 0; index < count; index++) {
    const manifold = found[index];
    smoothSeam(engine, contact, pair, manifold, stop);
    const alike = gatheredWith(manifold.normal);
    if (manifold.minSeparation() > pair.swings + pair.slop || (alike & ~gathered.unconfirmed) !== 0) continue;
    takeBack(manifold, stop);
    // It replaces an unconfirmed one in its plane, whose points may have passed the face by then.
    if (alike !== 0 || isHarmless(manifold, pair, travel, 0)) gather(manifold, pair, stop);
  }
}

function gather(manifold: Manifold, pair: ShapePair, stop: Vector): void {
  if (gathered.count === gathered.manifolds.length) return;
  const { points, normal, count } = gathered.manifolds[gathered.count++].copy(manifold);
  if (pair.shapeA.surface) return;
  // The points lie on the surface, but their place on the body is what counts.
  moveAlong(way, stop, normal, -dotUnit(stop, normal));
  for (let at = 0; at < count * POINT_WIDTH; at += POINT_WIDTH)
    store(points, at, add(point, load(point, points, at), way));
}
