import { Simulation } from 'cairn-physics';
import { expect, test } from 'vitest';
import { BALL_RADIUS, BREAK_SPEED, BREAK_TICK, HALF_LENGTH, HALF_WIDTH, pool } from '../../src/scenes/pool.js';
import { dynamicBodies, energyOf, isAtRest } from './support.js';

const WAIT = [{ aim: 0, power: 0, shoot: false }];

test('the break scatters the rack, loses energy, and leaves each ball on the table or in a pocket', () => {
  const sim = new Simulation(pool, { seed: 'a', players: 1 });
  const { world } = sim;
  const racked = new Map(dynamicBodies(world).map((ball) => [ball.id, ball.position]));
  const most = energyOf(world) + (0.17 * BREAK_SPEED ** 2) / 2;
  while (sim.tick <= BREAK_TICK || (!isAtRest(world) && sim.tick < 1800)) {
    sim.step(WAIT);
    expect(energyOf(world)).toBeLessThan(1.0001 * most);
  }
  expect(isAtRest(world)).toBe(true);
  for (const id of sim.state.balls) {
    const { x, y, z } = world.getBody(id).position;
    expect(Math.hypot(x - racked.get(id).x, z - racked.get(id).z)).toBeGreaterThan(BALL_RADIUS / 4);
    expect([Math.abs(x) < HALF_LENGTH, Math.abs(z) < HALF_WIDTH]).toEqual([true, true]);
    expect(y).toBeCloseTo(BALL_RADIUS, 3);
  }
  sim.step([{ aim: Math.PI / 2, power: 10, shoot: true }]);
  expect(world.getBody(sim.state.cueBall).velocity.z).toBeGreaterThan(0.5);
});
