// What happens to each body in a sub-step, apart from its constraints.
import { Axes, rotate, unrotate } from '../../fixed/pose.js';
import { loadQuaternion, Quaternion, storeQuaternion, turnBy } from '../../fixed/quaternion.js';
import { roundUnit, shift } from '../../fixed/rounding.js';
import {
  add,
  capLength,
  copy,
  divideBy,
  equals,
  isZero,
  load,
  scaleByRatio,
  set,
  shiftBy,
  store,
  subtract,
  taxicabLength,
  Vector,
} from '../../fixed/vector.js';
import { isIsotropic, principalAxesAt } from '../bodies/dynamics.js';
import { MAX_SPEED } from '../constants.js';
import { round18, SLOT, saturate } from '../constraints/solver-body.js';
import type { SolverMemory } from '../constraints/solver-memory.js';
import type { Engine } from '../engine.js';
import { BODY, ROTATION_LOCKS } from '../tables.js';
import { DAMPING_ONE } from './bodies.js';
import { swingLevers, swingSlot } from './slender.js';
import { accelerateUneven } from './uneven.js';

const MAX_LINEAR_VELOCITY = MAX_SPEED * 0x4_0000;
/** 1 rad in the format of `turnBy`. */
const RADIAN = 0x200_0000;
/** A rotation is brought up to date once it has fallen this far behind, and at the end of the step. */
const MAX_PENDING_TURN = RADIAN / 16;
const MAX_MIDPOINT_ROUNDS = 24;

const before = new Vector();
const after = new Vector();

/** @inline */
function taxicabAt(slots: Float64Array, at: number): number {
  return Math.abs(slots[at]) + Math.abs(slots[at + 1]) + Math.abs(slots[at + 2]);
}

/** Changes a slot's velocity or spin by something other than a contact, which the warm start must not repeat. */
function addUnpushed(slots: Float64Array, at: number, change: Vector): void {
  store(slots, at, add(before, load(before, slots, at), change));
  store(slots, at + SLOT.unpushed, add(before, load(before, slots, at + SLOT.unpushed), change));
}

function cap(slots: Float64Array, at: number, limit: number): void {
  saturate(slots, at);
  addUnpushed(slots, at, subtract(after, capLength(load(after, slots, at), limit), load(before, slots, at)));
}

/**
 * Applies gravity, forces, damping and the warm start. Rows keep their directions through a step, so the impulses of
 * the last sub-step do again just what they did: the warm start costs a sum for each body, not a pass over contacts.
 */
export function accelerate(solver: SolverMemory, isFirstSubstep: boolean): void {
  const { slots, slotsEnd } = solver;
  for (let slot = SLOT.stride; slot < slotsEnd; slot += SLOT.stride) {
    if (slots[slot + SLOT.isDynamic] === 0) continue;
    for (let at = slot; at < slot + 6; at++) {
      const pushed = slots[at] - slots[at + SLOT.unpushed];
      const unpushed = (isFirstSubstep ? slots[at + SLOT.unpushed] : slots[at]) + slots[at + SLOT.gain];
      slots[at + SLOT.unpushed] = unpushed;
      slots[at] = unpushed + pushed;
    }
    for (let at = slot; at < slot + 6; at += 3) {
      saturate(slots, at);
      saturate(slots, at + SLOT.unpushed);
    }
    if (slots[slot + SLOT.uneven] !== 0) accelerateUneven(solver, slot);
    for (let kind = 0; kind < 2; kind++) {
      const at = slot + 3 * kind;
      const damping = slots[slot + SLOT.damping + kind];
      if (damping !== 0)
        addUnpushed(slots, at, scaleByRatio(after, load(after, slots, at + SLOT.unpushed), -damping, DAMPING_ONE));
    }
  }
}

export function advance(engine: Engine, isLastSubstep: boolean, age: number): void {
  const { slots, slotsEnd, substepRate } = engine.solver;
  let hasSwung = false;
  for (let slot = SLOT.stride; slot < slotsEnd; slot += SLOT.stride) {
    if (taxicabAt(slots, slot + SLOT.velocity) > MAX_LINEAR_VELOCITY)
      cap(slots, slot + SLOT.velocity, MAX_LINEAR_VELOCITY);
    if (taxicabAt(slots, slot + SLOT.spin) > slots[slot + SLOT.topSpin])
      cap(slots, slot + SLOT.spin, slots[slot + SLOT.topSpin]);
    for (let at = slot; at < slot + 6; at++) {
      slots[at + SLOT.moved] = round18(slots[at]);
      slots[at + SLOT.velocitySum] += slots[at];
    }
    slots[slot + SLOT.spinSumSubsteps]++;
    // Dividing a sum of spins by this gives the angle in the format of `turnBy`.
    const angleDivisor = (substepRate * 0x2000) / slots[slot + SLOT.sizeScale];
    const isDue = isLastSubstep || slots[slot + SLOT.isJointed] !== 0 || slots[slot + SLOT.uneven] !== 0;
    if (!isDue && taxicabAt(slots, slot + SLOT.spinSum) <= MAX_PENDING_TURN * angleDivisor) continue;
    turn(engine, slot, angleDivisor);
    if (slots[slot + SLOT.slender] !== 0 && swingSlot(engine, slot, age)) hasSwung = true;
  }
  if (hasSwung) swingLevers(engine.solver, age);
}

const rotation = new Quaternion();
const angle = new Vector();
const axes = new Axes();
const factors = new Vector();
const spinAngle = new Vector();
const localSpin = new Vector();
const middle = new Vector();
const change = new Vector();
const previousChange = new Vector();

function turn({ solver: { slots }, bodies: { data } }: Engine, slot: number, angleDivisor: number): void {
  const root = slots[slot + SLOT.body] | 0;
  let substeps = slots[slot + SLOT.spinSumSubsteps];
  divideBy(angle, load(angle, slots, slot + SLOT.spinSum), angleDivisor);
  for (let at = 0; at < 4; at++) slots[slot + SLOT.spinSum + at] = 0;
  if (isZero(angle)) return;
  loadQuaternion(rotation, slots, slot + SLOT.rotation);
  let tumbles = !isIsotropic(data, root) && (slots[slot + SLOT.locks] & ROTATION_LOCKS) === 0;
  if (tumbles) {
    // A body that was hit late in the interval has had its spin for less of it.
    if (taxicabAt(slots, slot + SLOT.spin) * substeps > RADIAN * angleDivisor) substeps = 1;
    scaleByRatio(spinAngle, load(spinAngle, slots, slot + SLOT.spin), substeps, angleDivisor);
    tumbles = taxicabLength(spinAngle) > RADIAN / 4096;
  }
  if (tumbles) {
    unrotate(localSpin, principalAxesAt(axes, data, root, rotation), spinAngle);
    solveEuler(load(factors, data, root + BODY.eulerFactors));
    add(angle, angle, rotate(middle, axes, shiftBy(middle, change, -1)));
  }
  storeQuaternion(slots, slot + SLOT.rotation, turnBy(rotation, angle));
  if (!tumbles) return;
  rotate(after, principalAxesAt(axes, data, root, rotation), add(after, localSpin, change));
  addUnpushed(slots, slot + SLOT.spin, scaleByRatio(after, subtract(after, after, spinAngle), angleDivisor, substeps));
}

/** Sets `change` by the implicit midpoint rule on Euler's equations, which keeps both energy and |momentum|. */
function solveEuler({ x, y, z }: Vector): void {
  set(change, 0, 0, 0);
  for (let round = 0; round < MAX_MIDPOINT_ROUNDS; round++) {
    add(middle, localSpin, shiftBy(middle, copy(previousChange, change), -1));
    change.x = roundUnit(x * shift(middle.y * middle.z, 1 / RADIAN));
    change.y = roundUnit(y * shift(middle.z * middle.x, 1 / RADIAN));
    change.z = roundUnit(z * shift(middle.x * middle.y, 1 / RADIAN));
    if (equals(change, previousChange)) return;
  }
}
