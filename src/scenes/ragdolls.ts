// Ragdolls are thrown down a flight of stairs.
import { defineGame } from '../replay/index.js';
import type { GeometryOptions } from '../world/body/options.js';
import type { World } from '../world/world.js';
import { tray } from './parts.js';
import { buildRagdoll } from './ragdoll.js';

const RAGDOLLS = 4;
export const STEPS = 12;
/** m. */
export const [RISE, TREAD] = [0.2, 0.3];
const [HALF_LENGTH, HALF_WIDTH, SPACING] = [6, 4.5, 1.8];

export const ragdolls = defineGame({
  name: 'ragdolls',
  version: 1,
  world: { mergeSplit: true },

  setup(world: World): { pelvises: number[] } {
    const steps = Array.from({ length: STEPS }, (_, index) => stair(index + 1));
    world.createBody({ type: 'static', geometries: [...tray(HALF_LENGTH, HALF_WIDTH, 4), ...steps] });
    return { pelvises: Array.from({ length: RAGDOLLS }, (_, index) => throwRagdoll(world, index)) };
  },

  update(): void {},
});

/** The stairs climb from the origin toward -X. Each is a slab that reaches back to the wall. */
function stair(level: number): GeometryOptions {
  const halfDepth = (HALF_LENGTH - (level - 1) * TREAD) / 2;
  return {
    shape: { type: 'box', halfExtents: [halfDepth, RISE / 2, HALF_WIDTH] },
    position: [halfDepth - HALF_LENGTH, (level - 0.5) * RISE, 0],
  };
}

function throwRagdoll(world: World, index: number): number {
  const { random } = world;
  const position = [-(STEPS - 0.5) * TREAD, STEPS * RISE + 0.05, (index - (RAGDOLLS - 1) / 2) * SPACING];
  const pelvis = buildRagdoll(world, position, [1 + random.next(), 0, random.next() - 0.5]);
  pelvis.applyAngularImpulse([random.int(-2, 2), random.int(-2, 2), -2]);
  return pelvis.id;
}
