import { Simulation } from 'cairn-physics';
import { expect, test } from 'vitest';
import {
  FIRST_PUSH_TICK,
  HALF_HEIGHT,
  HALF_LENGTH,
  HALF_WIDTH,
  jenga,
  PUSH_TICKS,
  PUSHED,
  STOREYS,
} from '../../src/scenes/jenga.js';

test('the tower stands while loose blocks are pushed out of it', () => {
  const sim = new Simulation(jenga, { seed: 'a' });
  while (sim.tick < FIRST_PUSH_TICK + (PUSHED.length + 1) * PUSH_TICKS) sim.step();
  const blocks = sim.state.blocks.map((id) => sim.world.getBody(id));
  for (const storey of PUSHED) expect(blocks[3 * storey + 1].position.x).toBeGreaterThan(HALF_LENGTH);
  const { x, y, z } = blocks[3 * STOREYS - 2].position;
  expect(Math.abs(y - (2 * STOREYS - 1) * HALF_HEIGHT)).toBeLessThan(HALF_HEIGHT / 4);
  expect(Math.hypot(x, z)).toBeLessThan(HALF_WIDTH / 4);
});
