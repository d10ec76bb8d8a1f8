// Two measures that keep a chain of light links steady under a heavy load.
import { twoTo } from '../../../fixed/rounding.js';
import { component, length, load, subtract, Vector } from '../../../fixed/vector.js';
import { divide } from '../../../fixed/wide.js';
import { islandOf, joinIslands, resetIslands } from '../../bodies/islands.js';
import { JOINT_GRADES } from '../../constants.js';
import type { Engine } from '../../engine.js';
import { HINGE, JOINT, NO_MOTOR, SLIDER } from '../../joint-table.js';
import { BODY } from '../../tables.js';
import { SLOT, slotOf } from '../solver-body.js';
import { cappedShift, timesRatio } from './arithmetic.js';

/** Past every mass exponent. */
const NO_LINK = 1000;
/** Hinges and sliders with motors, of which one sweep can steady a row. */
const EASY_MOTORS = 4;
const TAUTNESS_BITS = 30;

const arm = new Vector();
const center = new Vector();

function dynamicSlot(engine: Engine, joint: number, side: number): number {
  const slot = slotOf(engine, engine.joints.link(joint, JOINT.bodyA + side));
  return engine.solver.slots[slot + SLOT.isDynamic] === 0 ? 0 : slot;
}

/** The slot that stands for all that is jointed to a dynamic slot, near or far. */
function assemblyOf(engine: Engine, slot: number): number {
  return slotOf(engine, islandOf(engine.bodies.data, engine.solver.slots[slot + SLOT.body] | 0));
}

/** Call this before any rows are written, since it changes the inertia of the jointed slots. */
export function weighAssemblies(engine: Engine): void {
  const { slots, slotsEnd } = engine.solver;
  const active = engine.activeJoints.current();
  if (active.length === 0) return;
  resetIslands(engine);
  for (let index = 0; index < active.length; index++) {
    const joint = active.items[index];
    const slotA = dynamicSlot(engine, joint, 0);
    const slotB = dynamicSlot(engine, joint, 1);
    if (slotA !== 0) addJoint(engine, joint, JOINT.anchorA, slotA);
    if (slotB !== 0) addJoint(engine, joint, JOINT.anchorB, slotB);
    if (slotA !== 0 && slotB !== 0)
      joinIslands(engine.bodies.data, slots[slotA + SLOT.body] | 0, slots[slotB + SLOT.body] | 0);
  }
  for (let slot = SLOT.stride; slot < slotsEnd; slot += SLOT.stride) slots[slot + SLOT.lightestLink] = NO_LINK;
  for (let slot = SLOT.stride; slot < slotsEnd; slot += SLOT.stride) {
    if (slots[slot + SLOT.jointCount] === 0) continue;
    const assembly = assemblyOf(engine, slot);
    slots[slot + SLOT.assembly] = assembly;
    const massExponent = slots[slot + SLOT.massExponent];
    slots[assembly + SLOT.heaviest] = Math.max(slots[assembly + SLOT.heaviest], massExponent);
    if (slots[slot + SLOT.jointCount] > 1)
      slots[assembly + SLOT.lightestLink] = Math.min(slots[assembly + SLOT.lightestLink], massExponent);
    thicken(engine, slot);
  }
  for (let index = 0; index < active.length; index++) countMotor(engine, active.items[index]);
}

function countMotor(engine: Engine, joint: number): void {
  const type = engine.joints.link(joint, JOINT.type);
  if ((type !== HINGE && type !== SLIDER) || engine.joints.link(joint, JOINT.motorMode) === NO_MOTOR) return;
  const { slots } = engine.solver;
  const slot = dynamicSlot(engine, joint, 0) || dynamicSlot(engine, joint, 1);
  if (slot !== 0) slots[(slots[slot + SLOT.assembly] | 0) + SLOT.motorCount]++;
}

/**
 * Which of JOINT_GRADES a joint of this assembly gets. One sweep passes a load along a link only as far as the link's own
 * mass allows, so an assembly with links much lighter than its heaviest body gets more sweeps, and a stiffer spring.
 * So does an arm of many motors, along which a bending load passes more slowly still.
 */
export function gradeOf(slots: Float64Array, assembly: number): number {
  const byMass = Math.max((slots[assembly + SLOT.heaviest] - slots[assembly + SLOT.lightestLink] - 1) >> 1, 0);
  const byMotors = Math.max(slots[assembly + SLOT.motorCount] - EASY_MOTORS, 0);
  return Math.min(byMass + byMotors, JOINT_GRADES.length - 1);
}

/** Adds h² × force × arm to a slot's `tautness`, in the units of 1 ÷ W. */
function addJoint(engine: Engine, joint: number, anchorColumn: number, slot: number): void {
  const { joints, bodies, substeps } = engine;
  const { slots, substepRate } = engine.solver;
  const body = slots[slot + SLOT.body] | 0;
  subtract(arm, load(arm, joints.data, joint + anchorColumn), load(center, bodies.data, body + BODY.totalCenter));
  const moment = timesRatio(joints.get(joint, JOINT.force), length(arm), substeps * substepRate * 1024);
  const exponent =
    joints.get(joint, JOINT.massExponent) - slots[slot + SLOT.massExponent] - 2 * bodies.link(body, BODY.sizeExponent);
  slots[slot + SLOT.jointCount]++;
  slots[slot + SLOT.tautness] += cappedShift(moment, exponent, twoTo(36));
}

/** How many times h² × force × arm a body's inertia must be. */
const STEADY_MARGIN = 4;

/**
 * A taut joint swings a body about its centre like a stiff spring. If that swing were quicker than the sub-steps, it
 * would grow without end, so the body is given the inertia to slow it (Andrews, Teichmann and Kry, 2017).
 */
export function thicken({ solver: { slots }, bodies }: Engine, slot: number): void {
  if (slots[slot + SLOT.tautness] === 0) return;
  const tautness = Math.min(slots[slot + SLOT.tautness], twoTo(36)) * STEADY_MARGIN;
  const inertia = slot + SLOT.inverseInertia;
  const inertiaExponent = bodies.link(slots[slot + SLOT.body] | 0, BODY.inertiaExponent);
  // (W⁻¹ + t)⁻¹, one world axis e at a time: W − W e eᵀ W ÷ (1 ÷ t + eᵀ W e).
  const slack = cappedShift(divide(twoTo(51), tautness), TAUTNESS_BITS - 51 - inertiaExponent, twoTo(50));
  // Where it would add under a sixteenth, the body is steady as it is, and keeps its true inertia.
  if (slack > 16 * (slots[inertia] + slots[inertia + 4] + slots[inertia + 8])) return;
  for (let axis = 0; axis < 3; axis++) {
    load(arm, slots, inertia + 3 * axis);
    const pivot = slack + slots[inertia + 4 * axis];
    for (let row = 0; row < 3 && pivot > 0; row++) {
      const factor = component(arm, row);
      for (let column = 0; column < 3 && factor !== 0; column++)
        slots[inertia + 3 * row + column] -= timesRatio(factor, component(arm, column), pivot);
    }
  }
}
