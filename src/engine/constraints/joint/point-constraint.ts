// The point constraint: a ball joint with no limits, motor or spring, on compact bodies, as in a chain, a net or a cloth.
//   C = (xB + rB) − (xA + rA)
//   J v = vB + ωB × rB − vA − ωA × rA
//   K = (1 ÷ mA + 1 ÷ mB) E − [rA]× WA [rA]× − [rB]× WB [rB]×, where E is the identity
//   λ ← (1 − s) (λ − K⁻¹ (J v + b))     in the biased pass; s = b = 0 in the other
// That is what three rigid equations along the world's axes ask, but this K is small enough to be inverted outright, with
// no wide product. docs/numbers.md gives the bounds. Each pass is a lane loop over the blocks of point-blocks.ts.
import { isIdleLane, LANES, loadInterleaved, SCALAR, storeInterleaved, XYZ, Y, Z } from '../../../fixed/lanes.js';
import {
  clamp,
  FIXED_ONE,
  leadingBits,
  nearest,
  roundFixed,
  roundToMultiple,
  roundUnit,
  shift,
  shiftBounded,
  twoTo,
  UNIT_ONE,
} from '../../../fixed/rounding.js';
import { add, load, set, taxicabLength, Vector } from '../../../fixed/vector.js';
import { divide } from '../../../fixed/wide.js';
import { JOINT_SPRING, MAX_JOINT_BIAS, WARM_START_BIAS_BITS } from '../../constants.js';
import { MAX_RUN } from '../schedule.js';
import type { SolverBodyRow } from '../solver-body.js';
import { coarse, MASS_ONE, round18, SOLVER_BODY, saturated, speedFrom } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import { MAX_POWER_SPEED, shareOf } from './arithmetic.js';
import { addCentripetalTerm, HALF_TURN_SCALE } from './centripetal.js';
import { bridgedGap } from './common-point.js';
import { addPower } from './joint-islands.js';
import { IMPULSE_ONE, IMPULSE_TO_VELOCITY, JOINTED_BODY, POINT_BLOCK, XX, XY, XZ, YY, YZ, ZZ } from './layout.js';

/** 2048 m/s, as an impulse and as a speed. */
export const MAX_POINT_IMPULSE = 0x80_0000_0000;
const MAX_POINT_SPEED = 0x8000_0000;
/** 1 s, in a format that leaves a sub-step at most 23 bits. */
const STEP_ONE = 0x4000_0000;
/** An impulse is applied to this many significant bits. */
const APPLIED_BITS = 20;

class SymmetricMatrix {
  xx = 0;
  xy = 0;
  xz = 0;
  yy = 0;
  yz = 0;
  zz = 0;
}

const k = new SymmetricMatrix();
const gap = new Vector();
const speed = new Vector();
const spin = new Vector();
const orbit = new Vector();
const centripetal = new Vector();
const term = new Vector();
const impulse = new Vector();

/** J v + b, and then Δλ, of each block of a run. */
const staged = new Float64Array(MAX_RUN * XYZ);

function runEndOf(records: Float64Array, run: number): number {
  return run + (records[run + POINT_BLOCK.runWidth] | 0);
}

/** Writes C, J and K for the poses that the bodies have now. After a move, it applies the second half of the warm start. */
export function updatePoints(solver: SolverMemory, hasMoved: boolean): void {
  const { records } = solver;
  const { firstBlock, blocksEnd } = solver.jointBatch;
  for (let run = firstBlock; run < blocksEnd; run = runEndOf(records, run)) {
    const end = runEndOf(records, run);
    updateArms(solver, run, end);
    updateKs(solver, run, end);
    for (let block = run; block < end; block += POINT_BLOCK.stride) {
      for (let lane = 0; lane < LANES; lane++)
        if (!isIdleLane(records[block + lane + POINT_BLOCK.constraint] === 0))
          invertK(records, block + lane + POINT_BLOCK.effectiveMass);
    }
    if (hasMoved) applyImpulses(solver, run, end, records, run + POINT_BLOCK.halfImpulse, POINT_BLOCK.stride);
  }
}

function updateArms({ records, substepRate, travelScale }: SolverMemory, run: number, end: number): void {
  const rate = substepRate * travelScale;
  for (let block = run; block < end; block += POINT_BLOCK.stride) {
    for (let lane = 0; lane < LANES; lane++) {
      const point = block + lane;
      if (isIdleLane(records[point + POINT_BLOCK.constraint] === 0)) continue;
      set(gap, 0, 0, 0);
      findArm(orbit, records, point, 0);
      findArm(spin, records, point, 1);
      set(term, biasOf(gap.x, rate), biasOf(gap.y, rate), biasOf(gap.z, rate));
      storeInterleaved(records, point + POINT_BLOCK.bias, term);
      const maxGap = records[point + POINT_BLOCK.maxGap];
      bridgedGap(gap, gap, maxGap);
      writeArm(records, point, 0, orbit, maxGap > 0 ? UNIT_ONE : 0);
      writeArm(records, point, 1, spin, maxGap > 0 ? 0 : -UNIT_ONE);
    }
  }
}

/** Writes M⁻¹Jᵀ, and leaves K in the place of its inverse. */
function updateKs({ records, jointBatch: { isIsotropic } }: SolverMemory, run: number, end: number): void {
  for (let block = run; block < end; block += POINT_BLOCK.stride) {
    for (let lane = 0; lane < LANES; lane++) {
      const point = block + lane;
      if (isIdleLane(records[point + POINT_BLOCK.constraint] === 0)) continue;
      k.xx = k.yy = k.zz = records[point + POINT_BLOCK.linearK];
      k.xy = k.xz = k.yz = 0;
      for (let side = 0; side < 2; side++) {
        if (isIsotropic) updateIsotropicInvMassJt(records, point, side);
        else updateInvMassJt(records, point, side);
      }
      storeInterleaved(records, point + POINT_BLOCK.effectiveMass, set(term, k.xx, k.xy, k.xz));
      storeInterleaved(records, point + POINT_BLOCK.effectiveMass + XYZ, set(term, k.yy, k.yz, k.zz));
    }
  }
}

/**
 * β C ÷ h. Each level halves β, so `rate` is that of the longest sub-steps.
 * @inline
 */
function biasOf(error: number, rate: number): number {
  return clamp(shift(error * rate, JOINT_SPRING.biasRate), -MAX_JOINT_BIAS, MAX_JOINT_BIAS);
}

/** Sets `out` to the arm of one body's anchor, times UNIT_ONE, and takes that anchor into `gap`. */
function findArm(out: Vector, records: Float64Array, point: number, side: number): void {
  const jointed = records[point + POINT_BLOCK.jointedBodies + side * LANES] | 0;
  const axes = jointed + JOINTED_BODY.axes;
  const center = jointed + JOINTED_BODY.center;
  const local = loadInterleaved(term, records, point + POINT_BLOCK.localArms + side * XYZ);
  out.x = local.x * records[axes] + local.y * records[axes + 3] + local.z * records[axes + 6];
  out.y = local.x * records[axes + 1] + local.y * records[axes + 4] + local.z * records[axes + 7];
  out.z = local.x * records[axes + 2] + local.y * records[axes + 5] + local.z * records[axes + 8];
  // B's anchor less A's.
  gap.x = records[center] + roundUnit(out.x) - gap.x;
  gap.y = records[center + 1] + roundUnit(out.y) - gap.y;
  gap.z = records[center + 2] + roundUnit(out.z) - gap.z;
}

/** Writes r: an anchor's arm, and a share of `gap`. */
function writeArm(records: Float64Array, point: number, side: number, { x, y, z }: Vector, share: number): void {
  const armScale = records[point + POINT_BLOCK.armScales + side * LANES] * (1 / UNIT_ONE);
  set(
    term,
    shiftBounded(x + gap.x * share, armScale),
    shiftBounded(y + gap.y * share, armScale),
    shiftBounded(z + gap.z * share, armScale),
  );
  storeInterleaved(records, point + POINT_BLOCK.arms + side * XYZ, term);
}

/** Writes the spin W (r × e) that a unit impulse along each axis e gives a body, and adds its anchor's speed to `k`. */
function updateInvMassJt(records: Float64Array, point: number, side: number): void {
  const inertia = (records[point + POINT_BLOCK.jointedBodies + side * LANES] | 0) + JOINTED_BODY.inverseInertia;
  const wXX = records[inertia + XX];
  const wXY = records[inertia + XY];
  const wXZ = records[inertia + XZ];
  const wYY = records[inertia + YY];
  const wYZ = records[inertia + YZ];
  const wZZ = records[inertia + ZZ];
  const { x, y, z } = loadInterleaved(term, records, point + POINT_BLOCK.arms + side * XYZ);
  const scale = records[point + POINT_BLOCK.scales + side * LANES] * (1 / (IMPULSE_TO_VELOCITY * FIXED_ONE));
  const at = point + POINT_BLOCK.invMassJt + 3 * side * XYZ;
  set(spin, coarseProduct(wXY * z - wXZ * y), coarseProduct(wYY * z - wYZ * y), coarseProduct(wYZ * z - wZZ * y));
  storeInterleaved(records, at, spin);
  k.xx += nearest((spin.y * z - spin.z * y) * scale);
  set(spin, coarseProduct(wXZ * x - wXX * z), coarseProduct(wYZ * x - wXY * z), coarseProduct(wZZ * x - wXZ * z));
  storeInterleaved(records, at + XYZ, spin);
  k.xy += nearest((spin.y * z - spin.z * y) * scale);
  k.yy += nearest((spin.z * x - spin.x * z) * scale);
  set(spin, coarseProduct(wXX * y - wXY * x), coarseProduct(wXY * y - wYY * x), coarseProduct(wXZ * y - wYZ * x));
  storeInterleaved(records, at + 2 * XYZ, spin);
  k.xz += nearest((spin.y * z - spin.z * y) * scale);
  k.yz += nearest((spin.z * x - spin.x * z) * scale);
  k.zz += nearest((spin.x * y - spin.y * x) * scale);
}

/** The same numbers where W = w E, as for balls and cubes. W (r × e) is then (w r) × e, so only w r is written. */
function updateIsotropicInvMassJt(records: Float64Array, point: number, side: number): void {
  const w = records[(records[point + POINT_BLOCK.jointedBodies + side * LANES] | 0) + JOINTED_BODY.inverseInertia];
  const { x, y, z } = loadInterleaved(term, records, point + POINT_BLOCK.arms + side * XYZ);
  const scale = records[point + POINT_BLOCK.scales + side * LANES] * (1 / (IMPULSE_TO_VELOCITY * FIXED_ONE));
  const wX = coarseProduct(w * x);
  const wY = coarseProduct(w * y);
  const wZ = coarseProduct(w * z);
  storeInterleaved(records, point + POINT_BLOCK.invMassJt + side * XYZ, set(spin, wX, wY, wZ));
  k.xx += nearest((wZ * z + wY * y) * scale);
  k.xy -= nearest(wX * y * scale);
  k.yy += nearest((wX * x + wZ * z) * scale);
  k.xz -= nearest(wX * z * scale);
  k.yz -= nearest(wY * z * scale);
  k.zz += nearest((wY * y + wX * x) * scale);
}

/**
 * A product that is rounded to 20 fractional bits, but left with 40. `scales` makes up for that.
 * @inline
 */
function coarseProduct(product: number): number {
  return roundToMultiple(product, FIXED_ONE);
}

/** By K = L D Lᵀ: the inverse is the sum of n nᵀ ÷ d over the rows n of L⁻¹. No d is under ½. */
function invertK(records: Float64Array, mass: number): void {
  const { x: xx, y: xy, z: xz } = loadInterleaved(term, records, mass);
  const { x: yy, y: yz, z: zz } = loadInterleaved(term, records, mass + XYZ);
  const massX = divide(FIXED_ONE * FIXED_ONE, xx);
  const yOnX = divide(xy * -FIXED_ONE, xx);
  const zOnXAlone = divide(xz * -FIXED_ONE, xx);
  const pivotY = yy + roundFixed(yOnX * xy);
  const across = yz + roundFixed(yOnX * xz);
  const zOnY = divide(across * -FIXED_ONE, pivotY);
  const zOnX = zOnXAlone + roundFixed(zOnY * yOnX);
  const pivotZ = zz + roundFixed(zOnXAlone * xz + zOnY * across);
  const massY = divide(FIXED_ONE * FIXED_ONE, pivotY);
  const massZ = divide(FIXED_ONE * FIXED_ONE, pivotZ);
  const massXY = roundFixed(yOnX * massY);
  const massXZ = roundFixed(zOnX * massZ);
  const massYZ = roundFixed(zOnY * massZ);
  records[mass + XX * LANES] = massX + roundFixed(yOnX * massXY + zOnX * massXZ);
  records[mass + XY * LANES] = massXY + roundFixed(zOnY * massXZ);
  records[mass + XZ * LANES] = massXZ;
  records[mass + YY * LANES] = massY + roundFixed(zOnY * massYZ);
  records[mass + YZ * LANES] = massYZ;
  records[mass + ZZ * LANES] = massZ;
}

/** The first half of the warm start. */
export function warmStartPoints(solver: SolverMemory): void {
  const { records } = solver;
  const { firstBlock, blocksEnd } = solver.jointBatch;
  for (let run = firstBlock; run < blocksEnd; run = runEndOf(records, run)) {
    const end = runEndOf(records, run);
    for (let block = run; block < end; block += POINT_BLOCK.stride)
      for (let lane = 0; lane < LANES; lane++) halvePointImpulse(records, block + lane);
    applyImpulses(solver, run, end, records, run + POINT_BLOCK.halfImpulse, POINT_BLOCK.stride);
  }
}

/** Sets the half of its impulse that is applied on either side of the move. */
function halvePointImpulse(records: Float64Array, point: number): void {
  const { x, y, z } = loadInterleaved(impulse, records, point + POINT_BLOCK.impulse);
  shorten(set(impulse, shiftBounded(x, 1 / 2), shiftBounded(y, 1 / 2), shiftBounded(z, 1 / 2)));
  storeInterleaved(records, point + POINT_BLOCK.halfImpulse, impulse);
}

/** Takes from each impulse the `excess` of its joint island. */
export function cutPointImpulses({ records, jointBatch: { firstBlock, blocksEnd } }: SolverMemory): void {
  for (let block = firstBlock; block < blocksEnd; block += POINT_BLOCK.stride) {
    for (let lane = 0; lane < LANES; lane++) {
      const point = block + lane;
      const excess = records[(records[point + POINT_BLOCK.jointIsland] | 0) + JOINTED_BODY.excess];
      for (let axis = 0; axis < 3; axis++) {
        const at = point + POINT_BLOCK.impulse + axis * SCALAR;
        records[at] -= shareOf(records[at], excess);
      }
      halvePointImpulse(records, point);
    }
  }
}

/**
 * Adds the power λ · (J v + a small bias) of each to its joint island's, for the velocities after the warm start or before
 * it. From the former it also finds the centripetal terms.
 */
export function addPointPowers(solver: SolverMemory, isWarm: boolean): void {
  const { records } = solver;
  const { firstBlock, blocksEnd } = solver.jointBatch;
  const motions = isWarm ? solver.solverBodies : records;
  const ends = isWarm ? POINT_BLOCK.bodies : POINT_BLOCK.jointedBodies;
  const sum = isWarm ? JOINTED_BODY.warmPower : JOINTED_BODY.coldPower;
  const biasScale = twoTo(solver.level - WARM_START_BIAS_BITS);
  const halfStep = divide(STEP_ONE, solver.substepRate) * (HALF_TURN_SCALE / (STEP_ONE * MASS_ONE));
  for (let block = firstBlock; block < blocksEnd; block += POINT_BLOCK.stride) {
    for (let lane = 0; lane < LANES; lane++) {
      const point = block + lane;
      if (isIdleLane(records[point + POINT_BLOCK.constraint] === 0)) continue;
      const bodyA = records[point + ends] | 0;
      const bodyB = records[point + ends + LANES] | 0;
      set(speed, 0, 0, 0);
      addLinearSpeed(motions, bodyA, bodyB);
      set(centripetal, 0, 0, 0);
      for (let side = 0; side < 2; side++) {
        load(spin, motions, (side === 0 ? bodyA : bodyB) + SOLVER_BODY.spin);
        add(speed, speed, orbitOf(records, point, side));
        if (!isWarm) continue;
        const toTurn = (2 * side - 1) * halfStep * records[point + POINT_BLOCK.armScales + side * LANES];
        set(term, nearest(spin.x * toTurn), nearest(spin.y * toTurn), nearest(spin.z * toTurn));
        addCentripetalTerm(centripetal, term, orbit);
      }
      if (isWarm) storeInterleaved(records, point + POINT_BLOCK.centripetal, centripetal);
      add(speed, speed, loadInterleaved(term, records, point + POINT_BLOCK.centripetal));
      const bias = loadInterleaved(term, records, point + POINT_BLOCK.bias);
      const x = clamp(speed.x + shiftBounded(bias.x, biasScale), -MAX_POWER_SPEED, MAX_POWER_SPEED);
      const y = clamp(speed.y + shiftBounded(bias.y, biasScale), -MAX_POWER_SPEED, MAX_POWER_SPEED);
      const z = clamp(speed.z + shiftBounded(bias.z, biasScale), -MAX_POWER_SPEED, MAX_POWER_SPEED);
      const half = loadInterleaved(impulse, records, point + POINT_BLOCK.halfImpulse);
      records[point + POINT_BLOCK.power] = nearest(
        (half.x * x + half.y * y + half.z * z) * (2 * records[point + POINT_BLOCK.powerScale]),
      );
    }
    for (let point = block; point < block + LANES; point++)
      addPower(records, (records[point + POINT_BLOCK.jointIsland] | 0) + sum, records[point + POINT_BLOCK.power]);
  }
}

/** With `useBias` each is a soft constraint that corrects its errors; without, it only stops motion, and ends a sub-step. */
export function solvePoints(solver: SolverMemory, firstBlock: number, blocksEnd: number, useBias: boolean): void {
  for (let run = firstBlock; run < blocksEnd; run = runEndOf(solver.records, run)) {
    const end = runEndOf(solver.records, run);
    stageSpeeds(solver, run, end, useBias);
    stageImpulses(solver, run, end, useBias);
    applyImpulses(solver, run, end, staged, 0, XYZ);
  }
}

function stageSpeeds({ records, solverBodies }: SolverMemory, run: number, end: number, useBias: boolean): void {
  for (let block = run, at = 0; block < end; block += POINT_BLOCK.stride, at += XYZ) {
    for (let lane = 0; lane < LANES; lane++) {
      const point = block + lane;
      if (isIdleLane(records[point + POINT_BLOCK.constraint] === 0)) continue;
      const bodyA: SolverBodyRow = records[point + POINT_BLOCK.bodies] | 0;
      const bodyB: SolverBodyRow = records[point + POINT_BLOCK.bodies + LANES] | 0;
      set(speed, 0, 0, 0);
      if (useBias) {
        loadInterleaved(speed, records, point + POINT_BLOCK.bias);
        add(speed, speed, loadInterleaved(term, records, point + POINT_BLOCK.centripetal));
      }
      addLinearSpeed(solverBodies, bodyA, bodyB);
      for (let side = 0; side < 2; side++) {
        load(spin, solverBodies, (side === 0 ? bodyA : bodyB) + SOLVER_BODY.spin);
        set(spin, saturated(spin.x), saturated(spin.y), saturated(spin.z));
        add(speed, speed, orbitOf(records, point, side));
      }
      storeInterleaved(staged, at + lane, speed);
    }
  }
}

function stageImpulses({ records, travelScale }: SolverMemory, run: number, end: number, useBias: boolean): void {
  const kept = useBias ? 1 - JOINT_SPRING.softness * travelScale : 1;
  for (let block = run, at = 0; block < end; block += POINT_BLOCK.stride, at += XYZ) {
    for (let lane = 0; lane < LANES; lane++) {
      const point = block + lane;
      if (isIdleLane(records[point + POINT_BLOCK.constraint] === 0)) continue;
      loadInterleaved(speed, staged, at + lane);
      const x = clamp(speed.x, -MAX_POINT_SPEED, MAX_POINT_SPEED);
      const y = clamp(speed.y, -MAX_POINT_SPEED, MAX_POINT_SPEED);
      const z = clamp(speed.z, -MAX_POINT_SPEED, MAX_POINT_SPEED);
      const mass = point + POINT_BLOCK.effectiveMass;
      const massXY = records[mass + XY * LANES];
      const massXZ = records[mass + XZ * LANES];
      const massYZ = records[mass + YZ * LANES];
      const previous = loadInterleaved(term, records, point + POINT_BLOCK.impulse);
      const newX = solvedImpulse(previous.x, records[mass + XX * LANES] * x + massXY * y + massXZ * z, kept);
      const newY = solvedImpulse(previous.y, massXY * x + records[mass + YY * LANES] * y + massYZ * z, kept);
      const newZ = solvedImpulse(previous.z, massXZ * x + massYZ * y + records[mass + ZZ * LANES] * z, kept);
      set(impulse, newX - previous.x, newY - previous.y, newZ - previous.z);
      storeInterleaved(records, point + POINT_BLOCK.impulse, set(term, newX, newY, newZ));
      storeInterleaved(staged, at + lane, shorten(impulse));
      if (useBias) continue;
      loadInterleaved(speed, records, point + POINT_BLOCK.impulse);
      storeInterleaved(
        records,
        point + POINT_BLOCK.force,
        add(term, loadInterleaved(term, records, point + POINT_BLOCK.force), speed),
      );
    }
  }
}

/**
 * The spring keeps the share 1 − s, which has at most 10 bits, of the impulse that a rigid joint would reach. `momentum`
 * is K⁻¹ (J v + b).
 * @inline
 */
function solvedImpulse(previous: number, momentum: number, kept: number): number {
  const rigid = previous - shift(momentum, IMPULSE_ONE / (FIXED_ONE * FIXED_ONE));
  return clamp(nearest(rigid * kept), -MAX_POINT_IMPULSE, MAX_POINT_IMPULSE);
}

/** Adds vB − vA to `speed`. */
function addLinearSpeed(motions: Float64Array, bodyA: number, bodyB: number): void {
  speed.x += round18(motions[bodyB] - motions[bodyA]);
  speed.y += round18(motions[bodyB + 1] - motions[bodyA + 1]);
  speed.z += round18(motions[bodyB + 2] - motions[bodyA + 2]);
}

/** Sets and returns `orbit`, which is ± ω × r of the body that has `spin`. */
function orbitOf(records: Float64Array, point: number, side: number): Vector {
  const at = point + POINT_BLOCK.arms + side * XYZ;
  set(spin, coarse(spin.x), coarse(spin.y), coarse(spin.z));
  orbit.x = speedFrom(spin.y * records[at + Z] - spin.z * records[at + Y]);
  orbit.y = speedFrom(spin.z * records[at] - spin.x * records[at + Z]);
  orbit.z = speedFrom(spin.x * records[at + Y] - spin.y * records[at]);
  return orbit;
}

/** Rounds an impulse so that its products with M⁻¹Jᵀ or a speed, and their sums, are exact. */
function shorten(out: Vector): Vector {
  const size = taxicabLength(out);
  out.x = leadingBits(out.x, size, APPLIED_BITS);
  out.y = leadingBits(out.y, size, APPLIED_BITS);
  out.z = leadingBits(out.z, size, APPLIED_BITS);
  return out;
}

/** Applies to a run the impulses that lie `stride` apart in `source`, from `first` on. */
function applyImpulses(
  { records, solverBodies, jointBatch: { isIsotropic } }: SolverMemory,
  run: number,
  end: number,
  source: Float64Array,
  first: number,
  stride: number,
): void {
  for (let block = run, at = first; block < end; block += POINT_BLOCK.stride, at += stride) {
    for (let lane = 0; lane < LANES; lane++) {
      if (isIdleLane(records[block + lane + POINT_BLOCK.constraint] === 0)) continue;
      applyImpulse(records, block + lane, solverBodies, isIsotropic, loadInterleaved(impulse, source, at + lane));
    }
  }
}

/** v ← v + M⁻¹Jᵀ λ, for both bodies and a shortened impulse. */
function applyImpulse(
  records: Float64Array,
  point: number,
  solverBodies: Float64Array,
  isIsotropic: boolean,
  { x, y, z }: Vector,
): void {
  for (let side = 0; side < 2; side++) {
    const body: SolverBodyRow = records[point + POINT_BLOCK.bodies + side * LANES] | 0;
    const inverseMass = records[point + POINT_BLOCK.inverseMasses + side * LANES];
    const scale = records[point + POINT_BLOCK.scales + side * LANES];
    if (isIsotropic) {
      const at = point + POINT_BLOCK.invMassJt + side * XYZ;
      term.x = records[at + Y] * z - records[at + Z] * y;
      term.y = records[at + Z] * x - records[at] * z;
      term.z = records[at] * y - records[at + Y] * x;
    } else {
      const at = point + POINT_BLOCK.invMassJt + 3 * side * XYZ;
      term.x = records[at] * x + records[at + XYZ] * y + records[at + 2 * XYZ] * z;
      term.y = records[at + Y] * x + records[at + XYZ + Y] * y + records[at + 2 * XYZ + Y] * z;
      term.z = records[at + Z] * x + records[at + XYZ + Z] * y + records[at + 2 * XYZ + Z] * z;
    }
    solverBodies[body] += nearest(inverseMass * x);
    solverBodies[body + 1] += nearest(inverseMass * y);
    solverBodies[body + 2] += nearest(inverseMass * z);
    solverBodies[body + SOLVER_BODY.spin] += nearest(term.x * scale);
    solverBodies[body + SOLVER_BODY.spin + 1] += nearest(term.y * scale);
    solverBodies[body + SOLVER_BODY.spin + 2] += nearest(term.z * scale);
  }
}
