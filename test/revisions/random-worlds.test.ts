// @module-tag slow
import { diff, World } from 'cairn-physics';
import { arbitraries } from 'cairn-physics/testing';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { loadEngine } from '../../src/revisions/sealed.js';
import { seenOf } from '../fixtures/format-1/seen.js';
import { nearly } from '../support/nearly.js';

const SCENE = fc.noBias(
  fc.tuple(arbitraries.world(), arbitraries.commands({ weights: { createJoint: 3, merge: 1 }, maxLength: 6 })),
);

/** The arbitraries also draw options that came after the sealed engine, which refuses those. */
function ifKnown(call: () => unknown): void {
  try {
    call();
  } catch (error) {
    if (!['unknown-option', 'invalid-argument', 'out-of-range'].includes(error.code)) throw error;
  }
}

function build(Sealed, [{ options, bodies }, commands]) {
  const { minSubsteps: _, ...known } = options;
  const world = new Sealed(known);
  for (const body of bodies) ifKnown(() => world.createBody(body));
  const made = world.bodies();
  const at = (place: number) => made[place % made.length];
  for (const { op, options, bodyA, bodyB, child, parent, breakable } of commands) {
    if (op === 'merge') ifKnown(() => world.mergeSplit.merge(at(child), at(parent), { breakable }));
    else ifKnown(() => world.createJoint({ ...options, bodyA: at(bodyA), bodyB: at(bodyB) }));
  }
  return world;
}

test('random worlds of revision 1 open with all that users made and can see, and go on', async () => {
  const { World: Sealed } = await loadEngine(1);
  const met = new Set<string>();
  for (const scene of fc.sample(SCENE, 30)) {
    const old = build(Sealed, scene);
    while (old.tick < 100) old.step();
    const bytes = old.snapshot();
    const world = World.fromSnapshot(bytes, { checked: true });
    expect(seenOf(world)).toEqual(nearly(seenOf(old)));
    const changed = diff(bytes, world.snapshot()).filter(({ a, b }) => !(Math.abs(a - b) < 1e-4));
    expect(changed.map(({ path }) => path)).toEqual(['revision']);
    world.step();

    for (const { type } of old.joints()) met.add(type);
    for (const { geometries, isMerged, isSleeping } of old.bodies()) {
      for (const { shape } of geometries) met.add(shape.type);
      met.add(isMerged ? 'merged' : isSleeping ? 'asleep' : 'free');
    }
  }
  const kinds =
    'sphere box capsule cylinder hull mesh heightfield hinge slider ball lock distance wheel merged asleep free';
  expect(met).toEqual(new Set(kinds.split(' ')));
});
