// A column of blocks with sides t and w, H high, buckles once its foot sinks by 2 t w² ÷ H² (Greenhill's self-buckling, with
// the contacts' springs for its bending stiffness). So a tall stack needs stiffer contacts than its load alone would.

import { bitLength, clamp } from '../../fixed/rounding.js';
import { dotUnit, extentAlong, length, load, normalize, subtract, Vector } from '../../fixed/vector.js';
import { divide, multiplyDivide } from '../../fixed/wide.js';
import { MANIFOLD } from '../collision/manifold/pool.js';
import { NEAR } from '../collision/near-contacts.js';
import { MAX_FIXED_WIDTH, MAX_SUBSTEP_LEVEL } from '../constants.js';
import { ISLAND } from '../constraints/solver-body.js';
import type { Engine } from '../engine.js';
import { AABB } from '../shapes/aabb.js';
import { BODY } from '../tables.js';

/** A column of cubes with the radius of gyration r buckles at about (H ÷ r)³ g h² ÷ r = 128. Half of that is allowed. */
const MAX_COLUMN_LOAD = 64;
/** H ÷ r. It keeps the cube exact, and needs the finest level anyway. */
const MAX_SLENDERNESS = 4096;
/** Of 14°, in the format of directions. */
const LEVEL_COSINE = 0xf8_0000;

const bounds = new AABB();
const span = new Vector();
const down = new Vector();

/** m: how far an island's centres of mass spread along gravity. */
export function heightOf(engine: Engine, island: number): number {
  const { records } = engine.solver;
  if (records[island + ISLAND.height] === 0) {
    bounds.load(records, island + ISLAND.bounds);
    subtract(span, bounds.max, bounds.min);
    records[island + ISLAND.height] = Math.max(normalize(down, engine.gravity(down)) ? extentAlong(span, down) : 0, 1);
  }
  return records[island + ISLAND.height];
}

/** The level at which a column of this height stands, if its blocks are of an island's mean size. */
export function levelForColumn(engine: Engine, island: number, height: number): number {
  const { solver, substepRate } = engine;
  const count = Math.max(solver.records[island + ISLAND.bodyCount], 1);
  const radius = divide(solver.records[island + ISLAND.gyrationRadii], count) + 1;
  const slenderness = clamp(divide(height, radius), 0, MAX_SLENDERNESS);
  const fallSpeed = Math.min(divide(length(engine.gravity(down)), substepRate), 1024 * radius);
  const columnLoad = multiplyDivide(slenderness * slenderness * slenderness, fallSpeed, substepRate * radius);
  return clamp((bitLength(columnLoad) - bitLength(MAX_COLUMN_LOAD) + 2) >> 1, 0, MAX_SUBSTEP_LEVEL);
}

/** Finds, in each island that `isTall`, the contacts in which one body lies flat on another. A heap has few. */
export function findStacked(engine: Engine): void {
  const { solver, manifolds } = engine;
  const { records } = solver;
  const { data } = engine.bodies;
  const { data: near, end } = engine.near;
  normalize(down, engine.gravity(down));
  for (let at = 0; at < end; at += NEAR.stride) {
    const rootA = near[at + NEAR.rootA];
    const manifold = near[at + NEAR.firstManifold];
    const island = data[rootA + BODY.solverIsland] | 0;
    const isStacked =
      near[at + NEAR.manifoldCount] > 0 &&
      data[rootA + BODY.solvedAt] === solver.stamp &&
      data[near[at + NEAR.rootB] + BODY.solvedAt] === solver.stamp &&
      records[island + ISLAND.isTall] !== 0 &&
      manifolds.data[manifold + MANIFOLD.pointCount] > 2 &&
      Math.abs(dotUnit(load(span, manifolds.data, manifold + MANIFOLD.normal), down)) > LEVEL_COSINE;
    if (!isStacked) continue;
    bounds.load(records, island + ISLAND.bounds);
    load(span, manifolds.data, manifold + MANIFOLD.origin);
    const depth =
      dotUnit(subtract(bounds.min, span, bounds.min), down) + dotUnit(subtract(span, span, bounds.max), down);
    records[island + ISLAND.stackedDepths] += clamp(depth, -MAX_FIXED_WIDTH, MAX_FIXED_WIDTH);
    records[island + ISLAND.stackedCount]++;
  }
}

/** The level that keeps a tall island from buckling, if it is a stack. It counts as a column of twice its mean height. */
export function levelForStack(engine: Engine, island: number): number {
  const { records } = engine.solver;
  const count = records[island + ISLAND.stackedCount];
  if (2 * count <= records[island + ISLAND.bodyCount]) return 0;
  return levelForColumn(
    engine,
    island,
    heightOf(engine, island) - divide(records[island + ISLAND.stackedDepths], count),
  );
}
