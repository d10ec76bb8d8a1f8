// The manifolds that need nothing but two placements: those that the cache gives, and a sphere's point on a box or a round
// shape. They are most of a pile's, and are worked out in lanes. Each record gets a verdict on whether it may be used.
import { anyLane, isKernel, LANES } from '../../fixed/lanes.js';
import { Axes, loadAxes, rotateShort, unrotate } from '../../fixed/pose.js';
import { roundUnit } from '../../fixed/rounding.js';
import {
  clampTo,
  copy,
  largestComponent,
  load,
  MAX_SHORT_COMPONENT,
  set,
  splitShortLength,
  store,
  subtract,
  Vector,
  vector,
  ZERO,
} from '../../fixed/vector.js';
import { layout } from '../../state/schema.js';
import type { Engine } from '../engine.js';
import { CACHED_MANIFOLD, GEOMETRY, type GeometryRow, PATCH, type PatchRow } from '../tables.js';
import { mayStop } from './continuous/ghosts.js';
import { isCacheValid, writeCachedManifold } from './manifold/cache.js';
import { SEPARATION } from './manifold/manifold.js';
import { APART, CLEAR, MANIFOLD, SOUND, STALE, SUSPECT } from './manifold/pool.js';
import { BATCH_SIZE, CACHE_LINE, isBusy, sink } from './prefetch.js';
import { ShapePair } from './shape-pair.js';

const JOB = layout({ geometryA: 1, geometryB: 1, patch: 1, manifold: 1 });
/** The most that a snapshot can give one contact. */
const MAX_PATCHES = 16;
const SHORT = vector(MAX_SHORT_COMPONENT, MAX_SHORT_COMPONENT, MAX_SHORT_COMPONENT);

const pair = new ShapePair();
const axes = new Axes();
const normal = new Vector();
const point = new Vector();

/** The records of one kind that a batch of contacts waits for. */
class Jobs {
  readonly data = new Int32Array((MAX_PATCHES * BATCH_SIZE + LANES) * JOB.stride);
  end = 0;

  /** Claims a record of the pool for a patch, which may be 0. */
  add({ manifolds }: Engine, geometryA: GeometryRow, geometryB: GeometryRow, patch: PatchRow): void {
    const { data, end } = this;
    data[end + JOB.geometryA] = geometryA;
    data[end + JOB.geometryB] = geometryB;
    data[end + JOB.patch] = patch;
    data[end + JOB.manifold] = manifolds.claim(patch, ZERO);
    this.end = end + JOB.stride;
  }

  /** Has each spare lane repeat the last job, and returns where the jobs end. */
  fillLanes(): number {
    const { data, end } = this;
    for (let at = end; end > 0 && at < end + (LANES - 1) * JOB.stride; at++) data[at] = data[at - JOB.stride];
    return end;
  }
}

export const cacheJobs = new Jobs();
export const sphereJobs = new Jobs();

function verdictOn(separation: number, isRound: boolean): number {
  const staysApart = pair.staysApart(separation);
  return mayStop(pair, normal, separation, isRound) ? SUSPECT : staysApart ? APART : SOUND;
}

/** See prefetch.ts. */
function fetchCached({ patches, cachedManifolds: { data: cache }, geometries: { data } }: Engine, end: number): void {
  const jobs = cacheJobs.data;
  for (let job = 0; job < end; job += JOB.stride) {
    const geometryB = jobs[job + JOB.geometryB];
    const placement = data[geometryB + GEOMETRY.isScenery] + data[geometryB + GEOMETRY.worldRotation + 3];
    sink[0] = placement + patches.get(jobs[job + JOB.patch], PATCH.cachedManifold);
  }
  for (let job = 0; job < end; job += JOB.stride) {
    const first = patches.link(jobs[job + JOB.patch], PATCH.cachedManifold) + CACHED_MANIFOLD.position;
    sink[0] = cache[first] + cache[first + CACHE_LINE] + cache[first + 2 * CACHE_LINE] + cache[first + 3 * CACHE_LINE];
  }
}

export function reuseManifolds(engine: Engine): void {
  const { data } = engine.geometries;
  const cache = engine.cachedManifolds.data;
  const pool = engine.manifolds.data;
  const jobs = cacheJobs.data;
  const end = cacheJobs.fillLanes();
  if (isKernel() && isBusy(engine)) fetchCached(engine, end);
  for (let first = 0; first < end; first += LANES * JOB.stride) {
    for (let lane = 0; lane < LANES; lane++) {
      const job = first + lane * JOB.stride;
      const geometryA: GeometryRow = jobs[job + JOB.geometryA];
      const geometryB: GeometryRow = jobs[job + JOB.geometryB];
      const cached = engine.patches.link(jobs[job + JOB.patch], PATCH.cachedManifold);
      const at = jobs[job + JOB.manifold];
      const isValid = isCacheValid(engine, cached, geometryA, geometryB, pair.setMotion(data, geometryA, geometryB));
      const isEmpty = cache[cached + CACHED_MANIFOLD.pointCount] === 0;
      let verdict = CLEAR;
      if (anyLane(isValid && !isEmpty)) {
        store(pool, at + MANIFOLD.origin, load(point, data, geometryB + GEOMETRY.center));
        verdict = verdictOn(writeCachedManifold(pool, at, normal, cache, cached, pair), false);
      }
      pool[at + MANIFOLD.verdict] = !isValid ? STALE : isEmpty ? CLEAR : verdict;
    }
  }
}

/** B is a sphere, and A has a core. A pair that gains or loses its patch is left to the full search. */
export function collideSpheres(engine: Engine): void {
  const { data } = engine.geometries;
  const pool = engine.manifolds.data;
  const jobs = sphereJobs.data;
  for (let first = 0, end = sphereJobs.fillLanes(); first < end; first += LANES * JOB.stride) {
    for (let lane = 0; lane < LANES; lane++) {
      const job = first + lane * JOB.stride;
      const geometryA: GeometryRow = jobs[job + JOB.geometryA];
      const geometryB: GeometryRow = jobs[job + JOB.geometryB];
      const at = jobs[job + JOB.manifold];
      const radiusA = data[geometryA + GEOMETRY.radius];
      const radiusB = data[geometryB + GEOMETRY.radius];
      const { offset, slop } = pair.setMotion(data, geometryA, geometryB);
      // Between two spheres, the offset is exact as it is.
      const isBall = radiusA === data[geometryA + GEOMETRY.outerRadius];
      unrotate(normal, loadAxes(axes, data, geometryA + GEOMETRY.axes), offset);
      subtract(normal, normal, clampTo(point, normal, load(point, data, geometryA + GEOMETRY.core)));
      if (isBall) copy(normal, offset);
      const size = largestComponent(normal);
      const separation = splitShortLength(point, clampTo(normal, normal, SHORT)) - radiusA - radiusB;
      rotateShort(normal, axes, point);
      if (isBall) copy(normal, point);
      const isNear = separation <= pair.marginAlong(normal);
      const hasPatch = pool[at + MANIFOLD.patch] > 0;
      const verdict = verdictOn(separation, radiusA > 0);
      // Rounding would turn a shorter offset too far.
      const isMeasured = size >= slop && size <= MAX_SHORT_COMPONENT;
      const nearVerdict = hasPatch && verdict < SUSPECT ? verdict : STALE;
      const farVerdict = hasPatch ? STALE : CLEAR;
      set(point, roundUnit(-radiusB * normal.x), roundUnit(-radiusB * normal.y), roundUnit(-radiusB * normal.z));
      store(pool, at + MANIFOLD.points, point);
      store(pool, at + MANIFOLD.normal, normal);
      store(pool, at + MANIFOLD.origin, load(point, data, geometryB + GEOMETRY.center));
      pool[at + MANIFOLD.points + SEPARATION] = separation;
      pool[at + MANIFOLD.pointCount] = 1;
      pool[at + MANIFOLD.deepestPoint] = MANIFOLD.points;
      pool[at + MANIFOLD.verdict] = !isMeasured ? STALE : isNear ? nearVerdict : farVerdict;
    }
  }
}
