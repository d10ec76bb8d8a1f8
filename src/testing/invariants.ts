// All that must hold of a world between two calls.
import { assertInvariant } from '../engine/invariants.js';
import { CairnError } from '../errors.js';
import { Simulation } from '../replay/simulation.js';
import { diff } from '../state/diff.js';
import type { ReadonlyBody } from '../world/body/body.js';
import { hostOf } from '../world/host.js';
import { invalid } from '../world/input.js';
import { type ReadonlyWorld, World } from '../world/world.js';
import { listDifferences } from './messages.js';

/** A simulation of any game. */
export type AnySimulation = Pick<Simulation, 'world' | 'snapshot'>;

export function worldOf(field: string, subject: unknown): ReadonlyWorld {
  if (subject instanceof Simulation) return subject.world;
  if (subject instanceof World) return subject;
  throw invalid(field, subject, 'a World or a Simulation');
}

/**
 * Throws `'broken-invariant'`, or `'overflow'` for a value out of its range, unless the world is sound: its tables,
 * trees, groups and books agree with each other, and its snapshot opens as the same world. It changes nothing.
 */
export function checkInvariants(subject: ReadonlyWorld | AnySimulation): void {
  const world = worldOf('world', subject);
  hostOf(world).core.check();
  for (const body of world.bodies()) checkBody(world, body);
  checkSnapshot(world);
}

function checkBody(world: ReadonlyWorld, body: ReadonlyBody): void {
  const { x, y, z, w } = body.rotation;
  assertInvariant(Math.abs(Math.hypot(x, y, z, w) - 1) < 1e-6, 'a rotation has length 1', body.id);
  if (body.isMerged) {
    assertInvariant(body.type === 'dynamic', 'only a dynamic body is a child', body.id);
    return;
  }
  const group = world.mergeSplit.groupOf(body);
  if (!group) return;
  const mass = group.children.reduce((sum, child) => sum + child.mass, body.mass);
  assertInvariant(Math.abs(group.mass - mass) <= 1e-12 * mass, 'a group weighs what its members do', body.id);
  for (const child of group.children) {
    const isCarried = child.geometries.every((geometry) => geometry.body === child && geometry.mergedInto === body);
    assertInvariant(isCarried, "a child's geometries know it and its parent", child.id);
  }
}

function checkSnapshot(world: ReadonlyWorld): void {
  const bytes = world.snapshot();
  let copy: World;
  try {
    copy = World.fromSnapshot(bytes);
  } catch (cause) {
    const message = `The world's snapshot does not open. ${(cause as Error).message}`;
    throw new CairnError('broken-invariant', message, { cause });
  }
  const copyBytes = copy.snapshot();
  if (copy.hash() === world.hash() && Buffer.compare(bytes, copyBytes) === 0) return;
  const heading = `The world has hash ${world.hash()}, but its snapshot opens as another, with ${copy.hash()}.`;
  const lines = listDifferences(diff(bytes, copyBytes), 'in the world', 'in the copy');
  throw new CairnError('broken-invariant', [heading, ...lines].join('\n'));
}
