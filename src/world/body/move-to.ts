// Kinematic bodies that are sent to a pose. One that has arrived keeps its velocity until the next step begins, and is only
// shown as stopped. So a body that is sent on at every tick moves smoothly, and its cargo stays merged.

import { centerOf, maxAngularSpeedOf, poseOf, TO_VELOCITY, Twist, twistOf } from '../../engine/bodies/motion.js';
import { MAX_SPEED } from '../../engine/constants.js';
import { BODY, type BodyRow, KINEMATIC, TARGET } from '../../engine/tables.js';
import { CairnError } from '../../errors.js';
import { loadPose, Pose, setAxes, storePose, transformPoint } from '../../fixed/pose.js';
import { atan2 } from '../../fixed/public/trig.js';
import type { Fixed } from '../../fixed/public/types.js';
import {
  copyQuaternion,
  halfTurnBetween,
  QUATERNION_ONE,
  Quaternion,
  relativeRotation,
} from '../../fixed/quaternion.js';
import { FIXED_ONE } from '../../fixed/rounding.js';
import {
  equals,
  isZero,
  largestComponent,
  length,
  load,
  moveAlong,
  scaleByRatio,
  splitLength,
  subtract,
  Vector,
  ZERO,
} from '../../fixed/vector.js';
import { setMotion, teleport } from '../../mergesplit/edits.js';
import type { Core } from '../core.js';
import { toPose } from '../input.js';

/** m, and the sine of half an angle: the most by which a step's rounding can miss. An axis lock misses by more. */
const MAX_MISS = FIXED_ONE / 1024;
const MAX_HALF_TURN = QUATERNION_ONE / 0x4000;

/** Forgets where a body was sent, and says whether it was. */
export function dropTarget({ engine }: Core, body: BodyRow): boolean {
  const row = engine.targets.count === 0 ? 0 : engine.targets.find(engine.idOf(body));
  if (row !== 0) engine.targets.remove(row);
  return row !== 0;
}

export function endMove(core: Core, body: BodyRow): void {
  if (dropTarget(core, body)) setMotion(core.merging, body, new Twist());
}

/** All that can fail is done before the first change. */
export function moveTo(core: Core, body: BodyRow, position: number[], rotation: number[] | undefined): void {
  const { engine, merging } = core;
  const { bodies, targets, tickRate } = engine;
  const id = engine.idOf(body);
  if (engine.typeOf(body) !== KINEMATIC)
    throw new CairnError('invalid-argument', `moveTo needs a kinematic body, but body ${id} is not one.`);
  const [from, to] = [poseOf(new Pose(), engine, body), toPose(position, rotation)];
  if (!rotation) setAxes(to.axes, copyQuaternion(to.rotation, from.rotation));
  if (engine.isDisabled(body)) {
    teleport(merging, body, to);
    return;
  }
  const twist = new Twist();
  const { linear, angular } = twist;
  transformPoint(linear, to, load(linear, bodies.data, body + BODY.localCenterOfMass));
  subtract(linear, linear, centerOf(new Vector(), engine, body));
  const sine = splitLength(angular, halfTurnBetween(angular, from.rotation, to.rotation));
  const cosine = Math.abs(relativeRotation(new Quaternion(), from.rotation, to.rotation).w);
  const spin = 2 * atan2(sine as Fixed, cosine as Fixed) * tickRate;
  if (length(linear) > MAX_SPEED / tickRate || spin > maxAngularSpeedOf(engine, body)) {
    throw new CairnError('out-of-range', `moveTo would move or turn body ${id} faster than 400 m/s. Use setPosition.`);
  }
  scaleByRatio(linear, linear, tickRate * TO_VELOCITY, 1);
  moveAlong(angular, ZERO, angular, spin * TO_VELOCITY);
  const present = twistOf(new Twist(), engine, body);
  if (!equals(present.linear, linear) || !equals(present.angular, angular)) setMotion(merging, body, twist);
  dropTarget(core, body);
  if (isZero(linear) && isZero(angular)) return;
  const row = targets.add(id);
  storePose(targets.data, row + TARGET.position, to);
}

/** Call this as a step begins. */
export function stopArrived(core: Core): void {
  const { targets, bodies } = core.engine;
  for (const row of targets.rows())
    if (targets.get(row, TARGET.hasArrived) !== 0) endMove(core, bodies.find(targets.get(row, TARGET.bodyId)));
}

/** Takes out what rounding has left of each move. Call this once the bodies have moved. */
export function arrive({ engine: { targets, bodies } }: Core): void {
  for (const row of targets.rows()) {
    const body = bodies.find(targets.get(row, TARGET.bodyId));
    const to = loadPose(new Pose(), targets.data, row + TARGET.position);
    const { position, rotation } = loadPose(new Pose(), bodies.data, body + BODY.position);
    const isThere =
      largestComponent(subtract(position, position, to.position)) <= MAX_MISS &&
      largestComponent(halfTurnBetween(position, rotation, to.rotation)) <= MAX_HALF_TURN;
    if (isThere) storePose(bodies.edit(body), body + BODY.position, to);
    targets.set(row, TARGET.hasArrived, 1);
  }
}
