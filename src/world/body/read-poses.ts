// Poses for a renderer. Blending uses floats, but only on the way out.
import { poseOf } from '../../engine/bodies/motion.js';
import type { Engine } from '../../engine/engine.js';
import { BODY } from '../../engine/tables.js';
import { CairnError, describe } from '../../errors.js';
import { Pose } from '../../fixed/pose.js';
import { QUATERNION_ONE } from '../../fixed/quaternion.js';
import { FIXED_ONE } from '../../fixed/rounding.js';
import { invalid, readNumber } from '../input.js';

/** Where poses are written: a `Float32Array`, a `Float64Array` or a plain array. */
export interface PoseBuffer {
  /** At least 7 for each body. */
  readonly length: number;
  [index: number]: number;
}

const POSE_WIDTH = 7;
const previous = new Pose();
const present = new Pose();

export function readPoses(engine: Engine, ids: ArrayLike<number>, out: PoseBuffer, alpha: number): void {
  readNumber('alpha', alpha, 0, 1);
  if (typeof ids?.length !== 'number') throw invalid('ids', ids, 'an array of body ids');
  if (typeof out?.length !== 'number') throw invalid('out', out, 'an array of numbers');
  if (out.length < POSE_WIDTH * ids.length) {
    throw new CairnError(
      'invalid-argument',
      `out must hold ${POSE_WIDTH * ids.length} numbers, but holds ${out.length}.`,
    );
  }
  for (let index = 0; index < ids.length; index++) {
    if (engine.bodies.find(ids[index]) === 0)
      throw new CairnError('invalid-handle', `ids[${index}] is ${describe(ids[index])}, but no body has that id.`);
  }
  for (let index = 0; index < ids.length; index++) {
    const body = engine.bodies.find(ids[index]);
    poseOf(present, engine, body);
    const from = alpha === 1 ? present : poseOf(previous, engine, body, BODY.previousPosition);
    blend(out, POSE_WIDTH * index, from, present, alpha);
  }
}

/** Lerp for the position, and nlerp along the shorter arc for the rotation. */
function blend(out: PoseBuffer, at: number, first: Pose, second: Pose, alpha: number): void {
  const { position: from, rotation: start } = first;
  const { position: to, rotation: end } = second;
  out[at] = (from.x + (to.x - from.x) * alpha) / FIXED_ONE + 0;
  out[at + 1] = (from.y + (to.y - from.y) * alpha) / FIXED_ONE + 0;
  out[at + 2] = (from.z + (to.z - from.z) * alpha) / FIXED_ONE + 0;
  const weight = start.x * end.x + start.y * end.y + start.z * end.z + start.w * end.w < 0 ? alpha - 1 : 1 - alpha;
  const x = start.x * weight + end.x * alpha;
  const y = start.y * weight + end.y * alpha;
  const z = start.z * weight + end.z * alpha;
  const w = start.w * weight + end.w * alpha;
  const size = alpha === 0 || alpha === 1 ? QUATERNION_ONE : Math.sqrt(x * x + y * y + z * z + w * w);
  out[at + 3] = x / size + 0;
  out[at + 4] = y / size + 0;
  out[at + 5] = z / size + 0;
  out[at + 6] = w / size + 0;
}
