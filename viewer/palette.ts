// What colours mean, on the stage, in the legend and in the chart.
import type { Frame } from './protocol.js';

export const PALETTE = {
  simulated: '#ff8a3d',
  asleep: '#a8866b',
  grounded: '#8494ad',
  merged: '#22c1a8',
  /** Chosen by the parent's id. */
  groups: ['#6cc644', '#ee6fb0', '#9b7bf0', '#39c6e0', '#22c1a8'],
  machine: '#f7c531',
  wheel: '#4a4f58',
  kinematic: '#f4f6fa',
  static: '#d6ccb8',
  glass: '#6f8fae',
  sensor: '#ffe94d',
  selected: '#2b5cff',
  differing: '#ff2d55',
  other: '#00c8f0',
  contact: '#e5173f',
  joint: '#d61fd6',
  center: '#14181f',
} as const;

const PLAIN = ['#e2725b', '#e9b44c', '#7fb069', '#4fa3b5', '#7d83d8', '#c97bb0'];

/** The slots of the bodies that have children. */
export function parentsOf({ roots }: Frame): Set<number> {
  const parents = new Set<number>();
  roots.forEach((root, slot) => {
    if (root !== slot) parents.add(root);
  });
  return parents;
}

/** `parents` is absent unless bodies are coloured by group. */
export function colorOf({ layout: { bodies }, roots, awake }: Frame, slot: number, parents?: Set<number>): string {
  const { id, type, role } = bodies[slot];
  if (type === 'static') return PALETTE.static;
  if (parents && (roots[slot] !== slot || parents.has(slot))) {
    const root = bodies[roots[slot]];
    return root.type === 'static' ? PALETTE.grounded : PALETTE.groups[root.id % PALETTE.groups.length];
  }
  if (type === 'kinematic') return PALETTE.kinematic;
  if (role !== 'loose') return role === 'wheel' ? PALETTE.wheel : PALETTE.machine;
  if (!parents) return PLAIN[id % PLAIN.length];
  return awake[slot] ? PALETTE.simulated : PALETTE.asleep;
}
