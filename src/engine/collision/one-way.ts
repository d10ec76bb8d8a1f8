// A one-way geometry holds a body only once all of it has come through, with all that is welded to it.

import { unrotate } from '../../fixed/pose.js';
import { dotUnit, moveAlong, scaleByRatio, subtract, Vector, ZERO } from '../../fixed/vector.js';
import { hasVector } from '../bodies/materials.js';
import { loadPlacement, place } from '../bodies/placement.js';
import { SPECULATIVE_SLOPS } from '../constants.js';
import type { Engine } from '../engine.js';
import { reachAlong } from '../shapes/support.js';
import { BODY, DYNAMIC, GEOMETRY, type GeometryRow, MATERIAL } from '../tables.js';
import { mayCollide } from './contacts.js';
import { SweepHit } from './continuous/time-of-impact.js';
import { sweepShapes } from './dispatch.js';
import { ShapePair } from './shape-pair.js';

const pair = new ShapePair();
const hit = new SweepHit();
const down = new Vector();
const way = new Vector();

/** How far a geometry reaches along `down`, from the origin of `pair.poseA`. It is left in `pair.poseB`. */
function depthOf(engine: Engine, geometry: GeometryRow): number {
  place(engine, geometry);
  const { position, axes } = loadPlacement(pair.poseB, engine.geometries.data, geometry);
  const reach = reachAlong(engine.geometries.attachment(geometry), unrotate(way, axes, down));
  return reach + dotUnit(subtract(way, position, pair.poseA.position), down);
}

/**
 * Whether all of a body is through `deck`, which meets the body's `own` geometry with an outward normal of `sign` × `normal`.
 * A part is not if it could not have come down to its place from the level of that geometry.
 * @cold
 */
export function isThrough(engine: Engine, deck: GeometryRow, own: GeometryRow, normal: Vector, sign: number): boolean {
  const { bodies, geometries, geometriesOfBody, childrenOfBody } = engine;
  const cluster = bodies.link(engine.bodyOf(own), BODY.cluster);
  if (engine.typeOf(cluster) !== DYNAMIC || !hasVector(engine, deck, MATERIAL.oneWay)) return true;
  place(engine, deck);
  loadPlacement(pair.poseA, geometries.data, deck);
  scaleByRatio(down, normal, -sign, 1);
  const level = depthOf(engine, own);
  let next = bodies.link(cluster, BODY.firstWeld) === 0 ? 0 : childrenOfBody.first(engine.rootOf(cluster));
  for (let member = cluster; member !== 0; member = next, next = childrenOfBody.next(next)) {
    if (bodies.link(member, BODY.cluster) !== cluster) continue;
    for (let part = geometriesOfBody.first(member); part !== 0; part = geometriesOfBody.next(part)) {
      const drop = depthOf(engine, part) - level;
      if (drop <= 0 || geometries.get(part, GEOMETRY.isSensor) !== 0 || !mayCollide(engine, part, deck)) continue;
      subtract(pair.poseB.position, pair.poseB.position, moveAlong(way, ZERO, down, drop));
      pair.set(geometries.attachment(deck), geometries.attachment(part));
      if (sweepShapes(hit, pair, way, -SPECULATIVE_SLOPS * pair.slop)) return false;
    }
  }
  return true;
}
