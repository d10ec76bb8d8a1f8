// Whether a sensor holds its visitor, judged on the way that the solve really moves them.
import { add, subtract, Vector, ZERO } from '../../fixed/vector.js';
import { loadPlacement, place } from '../bodies/placement.js';
import type { Engine } from '../engine.js';
import { solvedTravel } from '../solver/continuous.js';
import { CONTACT } from '../tables.js';
import { isTouching } from './contacts.js';
import { SweepHit } from './continuous/time-of-impact.js';
import { sweepShapes } from './dispatch.js';
import { ShapePair } from './shape-pair.js';

const pair = new ShapePair();
const hit = new SweepHit();
const travel = new Vector();
const travelOfA = new Vector();

/** A visit begins with any overlap during the step, however brief, and ends with a step that leaves the two a slop apart. */
export function isSensed(engine: Engine, contact: number): boolean {
  const { contacts, geometries } = engine;
  const geometryA = contacts.link(contact, CONTACT.geometryA);
  const geometryB = contacts.link(contact, CONTACT.geometryB);
  place(engine, geometryA);
  place(engine, geometryB);
  loadPlacement(pair.poseA, geometries.data, geometryA);
  loadPlacement(pair.poseB, geometries.data, geometryB);
  pair.set(geometries.attachment(geometryA), geometries.attachment(geometryB));
  subtract(travel, solvedTravel(travel, engine, geometryB), solvedTravel(travelOfA, engine, geometryA));
  if (!isTouching(engine, contact)) return sweepShapes(hit, pair, travel, 0) || hit.startDistance < 0;
  add(pair.poseB.position, pair.poseB.position, travel);
  sweepShapes(hit, pair.set(pair.shapeA, pair.shapeB), ZERO, pair.slop);
  return hit.startDistance <= pair.slop;
}
