// A bounce passes through joints, so that a ball feels the hinge behind a paddle. Those impulses are not kept.
import { SLOT, type SolverMemory } from '../solver/memory.js';
import { LINKAGE, PIVOT, ROW, rowAt } from './memory.js';
import { solveJoint } from './solve-joints.js';

/** Notes that a slot is about to bounce. */
export function strike(slots: Float64Array, slot: number): void {
  if (slots[slot + SLOT.jointCount] !== 0) slots[(slots[slot + SLOT.assembly] | 0) + SLOT.isStruck] = 1;
}

function isStruck(rows: Float64Array, linkage: number, slots: Float64Array): boolean {
  return slots[(rows[linkage + LINKAGE.assembly] | 0) + SLOT.isStruck] !== 0;
}

export function beginRebound(solver: SolverMemory): void {
  copyImpulses(solver, true);
}

/** One sweep over the joints of all that is struck. */
export function passOnRebound({ linkages, rows, slots }: SolverMemory): void {
  for (let index = 0; index < linkages.length; index++)
    if (isStruck(rows, linkages.items[index], slots)) solveJoint(rows, linkages.items[index], slots, false);
}

export function endRebound(solver: SolverMemory): void {
  copyImpulses(solver, false);
}

function copyImpulses({ linkages, rows, slots }: SolverMemory, isKeeping: boolean): void {
  for (let index = 0; index < linkages.length; index++) {
    const linkage = linkages.items[index];
    if (!isStruck(rows, linkage, slots)) continue;
    for (let at = linkage; at < linkage + 3 && rows[linkage + LINKAGE.isPivot] !== 0; at++)
      copyImpulse(rows, at + PIVOT.impulse, at + PIVOT.keptImpulse, isKeeping);
    for (let row = rowAt(linkage, 0); row < rowAt(linkage, rows[linkage + LINKAGE.rowCount] | 0); row += ROW.stride)
      copyImpulse(rows, row + ROW.impulse, row + ROW.keptImpulse, isKeeping);
  }
}

function copyImpulse(rows: Float64Array, impulse: number, kept: number, isKeeping: boolean): void {
  if (isKeeping) rows[kept] = rows[impulse];
  else rows[impulse] = rows[kept];
}
