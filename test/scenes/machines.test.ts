// @module-tag slow
import { math, Simulation } from 'cairn-physics';
import { expect, test } from 'vitest';
import { isOnBed } from '../../src/scenes/dump-truck.js';
import { haul, haulDriver, surveyRoad } from '../../src/scenes/haul.js';
import { quarry } from '../../src/scenes/quarry.js';
import { quarryDriver, TIP_PLACE } from '../../src/scenes/quarry-driver.js';
import { tractor, tractorDriver } from '../../src/scenes/tractor.js';

function start(game, driver, count: number, players = 1, seed = 'a') {
  const sim = new Simulation(game, { seed, players, config: { rocks: count } });
  const { world, state } = sim;
  const rocks = world.bodies().slice(-count);
  const runUntil = (isDone: () => boolean, lastTick: number) => {
    while (!isDone() && sim.tick < lastTick) sim.step(driver(world, state));
    expect(isDone()).toBe(true);
  };
  const load = () => rocks.filter((rock) => isOnBed(world.getBody(state.truck.bed), rock));
  return { world, state, rocks, runUntil, load };
}

test('the truck keeps to the road, over the hill and back to the start, and loses no rock', () => {
  const { world, state, runUntil, load } = start(haul, haulDriver(), 12);
  const chassis = world.getBody(state.truck.chassis);
  const road = surveyRoad();
  let [passed, highest] = [0, 0];
  runUntil(() => {
    const { x, y, z } = chassis.position;
    while (passed < road.length && Math.hypot(road[passed].x - x, road[passed].z - z) < 1.5) passed++;
    highest = Math.max(highest, y);
    return passed === road.length;
  }, 4500);
  expect(highest).toBeGreaterThan(3);
  expect(load()).toHaveLength(12);
});

test("the tractor's blade pushes rocks ahead of it, and leaves them there as it backs out", () => {
  const { world, state, rocks, runUntil } = start(tractor, tractorDriver(), 40);
  const chassis = world.getBody(state.tractor.chassis);
  runUntil(() => world.tick === 180, 180);
  expect(Math.max(...rocks.map(({ velocity }) => math.length(velocity)))).toBeLessThan(0.1);
  runUntil(() => chassis.position.x > state.length - 1, 900);
  runUntil(() => chassis.position.x < -3, 1200);
  expect(rocks.filter(({ position }) => position.x > state.length + 1).length).toBeGreaterThan(20);
  expect(Math.min(...rocks.map(({ position }) => position.y))).toBeGreaterThan(-0.12);
});

test('the loader puts rocks in the truck, which carts them over the rough ground and tips them out', () => {
  // One scoop is chaotic, merged or not: rocks that jam at the back of the bay halve it.
  const counts = ['a', 'b', 'c'].map((seed) => {
    const { world, state, runUntil, load } = start(quarry, quarryDriver(120, 1), 50, 2, seed);
    const chassis = world.getBody(state.truck.chassis);
    runUntil(() => chassis.velocity.x > 1, 2000);
    const loaded = load();
    expect(loaded.length).toBeGreaterThan(0);
    runUntil(() => chassis.position.x > TIP_PLACE, 3000);
    expect(load()).toHaveLength(loaded.length);
    runUntil(() => loaded.every(({ position }) => position.y < 0.6), 3600);
    for (const { position } of loaded) expect(Math.abs(position.x - TIP_PLACE)).toBeLessThan(8);
    return loaded.length;
  });
  expect(counts.reduce((sum, count) => sum + count) / counts.length).toBeGreaterThan(15);
});

test.each([haul, tractor, quarry])('$name refuses a number of rocks that makes no sense', (game) => {
  expect(() => new Simulation(game, { config: { rocks: -1 } })).toThrow(/config\.rocks/);
});
