// Where each jointed body is as the sub-steps go by. It is worked out once, for all of the body's joints.
import { Pose, rotate, setAxes } from '../../../fixed/pose.js';
import { loadQuaternion, storeQuaternion } from '../../../fixed/quaternion.js';
import { FIXED_ONE, shift } from '../../../fixed/rounding.js';
import { add, divideBy, load, store, Vector } from '../../../fixed/vector.js';
import { isIsotropic, writeInverseInertia } from '../../bodies/dynamics.js';
import { poseOf } from '../../bodies/motion.js';
import type { Engine } from '../../engine.js';
import { BODY } from '../../tables.js';
import { SLOT } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import { thicken } from './joint-islands.js';
import { PLACEMENT } from './layout.js';

const pose = new Pose();
const offset = new Vector();

/** The record of a body's place. `solver.rows` may be a new array afterwards. */
export function placementOf(engine: Engine, body: number, slot: number): number {
  const { solver } = engine;
  const { slots } = solver;
  if (slots[slot + SLOT.placement] !== 0) return slots[slot + SLOT.placement] | 0;
  const placement = solver.claim(PLACEMENT.stride);
  const { rows } = solver;
  placeInertia(solver, slot, placement);
  if (slot === 0) {
    poseOf(pose, engine, body);
    rotate(offset, pose.axes, load(offset, engine.bodies.data, body + BODY.totalCenter));
    add(pose.position, pose.position, offset);
    storePlacement(rows, placement);
  } else {
    slots[slot + SLOT.isJointed] = 1;
    slots[slot + SLOT.placement] = placement;
    followSlot(solver, slot);
  }
  return placement;
}

/** Copies a slot's inverse inertia, in the format of a pivot. */
function placeInertia({ slots, rows }: SolverMemory, slot: number, placement: number): void {
  for (let entry = 0; entry < 9; entry++) {
    rows[placement + PLACEMENT.inverseInertia + entry] = shift(
      slots[slot + SLOT.inverseInertia + entry],
      slots[slot + SLOT.inertiaScale] * FIXED_ONE,
    );
  }
}

/** Call this once the bodies have moved. */
export function followSlots(engine: Engine): void {
  const { solver } = engine;
  const { slots, slotsEnd } = solver;
  for (let slot = SLOT.stride; slot < slotsEnd; slot += SLOT.stride) {
    if (slots[slot + SLOT.placement] === 0) continue;
    followSlot(solver, slot);
    if (slots[slot + SLOT.isDynamic] !== 0) followInertia(engine, slot);
  }
}

/** A joint pulls at a spinning body all the time. Through an inertia that lagged behind it, that would add energy. */
function followInertia(engine: Engine, slot: number): void {
  const { slots } = engine.solver;
  const { data } = engine.bodies;
  const root = slots[slot + SLOT.body] | 0;
  if (isIsotropic(data, root)) return;
  loadQuaternion(pose.rotation, slots, slot + SLOT.rotation);
  writeInverseInertia(slots, slot + SLOT.inverseInertia, data, root, pose.rotation);
  thicken(engine, slot);
  placeInertia(engine.solver, slot, slots[slot + SLOT.placement] | 0);
}

function followSlot({ slots, rows, substepRate }: SolverMemory, slot: number): void {
  divideBy(offset, load(offset, slots, slot + SLOT.velocitySum), substepRate * 0x4_0000);
  add(pose.position, load(pose.position, slots, slot + SLOT.center), offset);
  setAxes(pose.axes, loadQuaternion(pose.rotation, slots, slot + SLOT.rotation));
  storePlacement(rows, slots[slot + SLOT.placement] | 0);
}

function storePlacement(rows: Float64Array, placement: number): void {
  store(rows, placement + PLACEMENT.center, pose.position);
  storeQuaternion(rows, placement + PLACEMENT.rotation, pose.rotation);
  store(rows, placement + PLACEMENT.axes, pose.axes.x);
  store(rows, placement + PLACEMENT.axes + 3, pose.axes.y);
  store(rows, placement + PLACEMENT.axes + 6, pose.axes.z);
}
