// Repeats the joints' impulses of the last sub-step, as far as that lowers the energy.
//
// Where sweeps converge slowly, as along long levers, impulses that are carried over act as a flywheel, and can swing
// an assembly ever harder. Its energy is a parabola in the share of them that is applied, and their power is the slope.
// So the power without them and with them gives the best share. A steady load keeps all of its impulses.
import { clamp, FIXED_ONE, twoTo } from '../../../fixed/rounding.js';
import { multiplyDivide, multiplyFixed } from '../../../fixed/wide.js';
import { SLOT } from '../solver-body.js';
import type { SolverMemory } from '../solver-memory.js';
import { applyImpulses, linkagePower } from './block-solver.js';
import { LINKAGE, PIVOT, ROW, rowAt } from './layout.js';
import { pivotPower, warmStartPivot } from './point-constraint.js';

/** Bits that are dropped from speed × impulse, on an assembly's heaviest body. A joint's sum is then under 2^52. */
const DROPPED_BITS = 22;
const MAX_POWER = 0x4_0000_0000_0000;

export function warmStartJoints(solver: SolverMemory): void {
  const { linkages, rows, slots, slotsEnd } = solver;
  if (linkages.length === 0) return;
  for (let slot = SLOT.stride; slot < slotsEnd; slot += SLOT.stride) {
    slots[slot + SLOT.coldPower] = slots[slot + SLOT.warmPower] = 0;
    for (let at = slot; at < slot + 6; at++) slots[at + SLOT.coldMotion] = slots[at];
  }
  for (let index = 0; index < linkages.length; index++) {
    const linkage = linkages.items[index];
    if (rows[linkage + LINKAGE.isPivot] !== 0) warmStartPivot(rows, linkage, slots);
    else applyImpulses(rows, linkage, slots, ROW.impulse);
  }
  for (let index = 0; index < linkages.length; index++) addPower(rows, linkages.items[index], slots, true);
  takeBackExcess(solver);
}

function addPower(rows: Float64Array, linkage: number, slots: Float64Array, isWarm: boolean): void {
  const assembly = rows[linkage + LINKAGE.assembly] | 0;
  const lightness = (slots[assembly + SLOT.heaviest] | 0) - (rows[linkage + LINKAGE.massExponent] | 0);
  const scale = twoTo(-Math.min(lightness + DROPPED_BITS, 52));
  const motion = isWarm ? SLOT.velocity : SLOT.coldMotion;
  const power =
    rows[linkage + LINKAGE.isPivot] !== 0
      ? pivotPower(rows, linkage, slots, motion, scale)
      : linkagePower(rows, linkage, slots, motion, scale);
  const sum = assembly + (isWarm ? SLOT.warmPower : SLOT.coldPower);
  slots[sum] = clamp(slots[sum] + power, -MAX_POWER, MAX_POWER);
}

function takeBackExcess({ linkages, rows, slots, slotsEnd }: SolverMemory): void {
  let hasExcess = false;
  for (let index = 0; index < linkages.length; index++) {
    const linkage = linkages.items[index];
    if (slots[(rows[linkage + LINKAGE.assembly] | 0) + SLOT.warmPower] <= 0) continue;
    addPower(rows, linkage, slots, false);
    hasExcess = true;
  }
  if (!hasExcess) return;
  for (let index = 0; index < linkages.length; index++) {
    const linkage = linkages.items[index];
    const excess = excessOf(slots, rows[linkage + LINKAGE.assembly] | 0);
    if (excess !== 0) cutImpulses(rows, linkage, excess);
  }
  for (let slot = SLOT.stride; slot < slotsEnd; slot += SLOT.stride) {
    const excess = slots[slot + SLOT.jointCount] === 0 ? 0 : excessOf(slots, slots[slot + SLOT.assembly] | 0);
    for (let at = slot; at < slot + 6 && excess !== 0; at++) {
      const change = multiplyFixed(slots[at + SLOT.coldMotion] - slots[at], excess);
      slots[at] += change;
      slots[at + SLOT.unpushed] += change;
    }
  }
}

/** The share of an assembly's impulses that lies past the lowest energy. */
function excessOf(slots: Float64Array, assembly: number): number {
  const warm = slots[assembly + SLOT.warmPower];
  return warm <= 0 ? 0 : multiplyDivide(warm, FIXED_ONE, warm - Math.min(slots[assembly + SLOT.coldPower], 0));
}

function cutImpulses(rows: Float64Array, linkage: number, share: number): void {
  for (let axis = 0; axis < 3 && rows[linkage + LINKAGE.isPivot] !== 0; axis++)
    rows[linkage + PIVOT.impulse + axis] -= multiplyFixed(rows[linkage + PIVOT.impulse + axis], share);
  for (let row = rowAt(linkage, 0); row < rowAt(linkage, rows[linkage + LINKAGE.rowCount] | 0); row += ROW.stride)
    rows[row + ROW.impulse] -= multiplyFixed(rows[row + ROW.impulse], share);
}
