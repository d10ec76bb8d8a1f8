// The panel of the selected body.
import type { SplitReason } from '../../src/index.js';
import { type Frame, MOTION_WIDTH, POSE_WIDTH } from '../protocol.js';
import { byId, count, setText } from './dom.js';
import type { History } from './history.js';

/** Where a panel's links lead. */
export interface Links {
  /** Pauses at an index. */
  seek(index: number): void;
  select(body: number): void;
}

const REASONS: Record<SplitReason, string> = {
  impact: 'something hit it or its parent',
  load: 'the load on it changed',
  separation: 'it lost a contact that bore load',
  support: 'something that held it moved or changed',
  edit: 'it was edited',
  joint: 'it was given a joint',
  call: 'the game called split or merge',
  disabled: 'merging was turned off',
};

function numbers(values: ArrayLike<number>): string {
  return Array.from(values, (value) => (Math.abs(value) < 0.0005 ? 0 : value).toFixed(3)).join('  ');
}

function kilograms(mass: number): string {
  return `${mass.toLocaleString('en', { maximumSignificantDigits: 5 })} kg`;
}

function stateOf({ layout, roots, awake }: Frame, slot: number): string {
  const { type } = layout.bodies[slot];
  if (type !== 'dynamic') return type;
  if (roots[slot] !== slot) return 'dynamic, merged';
  return awake[slot] ? 'dynamic, simulated' : 'dynamic, asleep';
}

function groupOf({ layout: { bodies }, roots }: Frame, slot: number): string {
  const root = roots[slot];
  const members = bodies.filter((_, other) => roots[other] === root);
  if (members.length === 1) return 'none';
  const mass = kilograms(members.reduce((sum, member) => sum + member.mass, 0));
  const children = count(members.length - 1, 'child', 'children');
  return root === slot
    ? `${mass}: the parent of ${children}`
    : `${mass}: ${members.length === 2 ? 'the only child' : `one of the ${children}`} of`;
}

function showLink(id: string, label: string | undefined, follow: () => void): void {
  Object.assign(byId(id), { hidden: label === undefined, onclick: follow });
  setText(byId(id), label ?? '');
}

export function inspect(history: History, frame: Frame, id: number, links: Links): void {
  const { layout, poses, motions, roots, index } = frame;
  const slot = layout.slots.get(id);
  setText(byId('body-name'), `Body ${id}`);
  byId('body-absent').hidden = slot !== undefined;
  byId('body-facts').hidden = slot === undefined;
  if (slot === undefined) return;

  const { shapes, mass, tag, type } = layout.bodies[slot];
  const pose = poses.subarray(POSE_WIDTH * slot, POSE_WIDTH * (slot + 1));
  const motion = motions.subarray(MOTION_WIDTH * slot, MOTION_WIDTH * (slot + 1));
  const split = history.lastSplit(id, index);
  const joints = layout.joints.filter(({ ends }) => ends.some(({ body }) => body === slot));
  const facts = {
    state: stateOf(frame, slot),
    shapes: shapes || 'none',
    mass: type === 'dynamic' ? kilograms(mass) : 'none',
    tag: String(tag),
    position: numbers(pose.subarray(0, 3)),
    rotation: numbers(pose.subarray(3)),
    velocity: numbers(motion.subarray(0, 3)),
    spin: numbers(motion.subarray(3)),
    joints: joints.map(({ id, type, isEnabled }) => `${type} ${id}${isEnabled ? '' : ' (off)'}`).join(', ') || 'none',
    group: groupOf(frame, slot),
    split: split ? `${split.reason}: ${REASONS[split.reason]}. It left body ${split.parent} at` : 'never',
  };
  for (const [name, text] of Object.entries(facts)) setText(byId(`body-${name}`), text);
  const parent = layout.bodies[roots[slot]].id;
  showLink('body-parent', parent === id ? undefined : `body ${parent}`, () => links.select(parent));
  showLink('body-split-tick', split && `tick ${history.tickAt(split.index)}`, () => links.seek(split?.index ?? 0));
}
