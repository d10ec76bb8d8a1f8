import { expect, test } from 'vitest';
import { defineGame, Simulation } from '../../../src/index.js';
import { Smoother } from '../../../src/net/drawing/smoothing.js';

/** A puck in empty space. A kick gives it 6 m/s along X and 6 rad/s about Y. */
const puck = defineGame({
  name: 'puck',
  world: { gravity: [0, 0, 0], sleep: false },
  actions: { kick: {} },
  setup(world) {
    world.createBody({ shape: { type: 'sphere', radius: 1 }, rotation: [0.6, 0, 0, 0.8], angularDamping: 0 });
    return {};
  },
  update(world, _state, _inputs, { actions }) {
    if (actions.length === 0) return;
    world.getBody(1)?.setVelocity([6, 0, 0]);
    world.getBody(1)?.setAngularVelocity([0, 6, 0]);
  },
});

/** Draws tick 10 with no kick, and then learns that there was one in tick 1: the puck is 1 m on, and turned by 1 rad. */
function mispredict() {
  const simulation = new Simulation(puck);
  const smoother = new Smoother(simulation);
  const start = simulation.checkpoint();
  const read = (now: number, smoothing = 0.1, removed: number[] = []) => {
    const out = new Float64Array(7);
    smoother.advance(now, removed);
    smoother.readPoses([1], out, 1, { smoothing });
    return [...out];
  };
  const rerun = (kickAt: number) => {
    simulation.restore(start);
    for (let tick = 1; tick <= 10; tick++)
      simulation.step(undefined, tick === kickAt ? [{ player: 0, type: 'kick' }] : []);
  };
  rerun(0);
  const before = read(1000);
  rerun(1);
  return { simulation, smoother, read, rerun, before };
}

function angleBetween(a: number[], b: number[]): number {
  return 2 * Math.acos(Math.min(1, Math.abs(a[3] * b[3] + a[4] * b[4] + a[5] * b[5] + a[6] * b[6])));
}

test('a correction starts from what was drawn, fades evenly, and is gone on time', () => {
  const { read, before } = mispredict();
  const truth = read(1000, 0);
  expect(truth[0]).toBeCloseTo(1, 3);
  expect(angleBetween(before, truth)).toBeCloseTo(1, 2);
  for (const share of [0, 0.25, 0.5, 0.75]) {
    const pose = read(1000 + 100 * share);
    expect(pose[0]).toBeCloseTo(share, 3);
    expect(angleBetween(before, pose)).toBeCloseTo(share, 1);
    expect(angleBetween(pose, truth)).toBeCloseTo(1 - share, 1);
    expect(Math.hypot(...pose.slice(3))).toBeCloseTo(1, 6);
  }
  expect(read(1101)).toEqual(truth);
});

test('motion after the correction is not held back', () => {
  const { simulation, read } = mispredict();
  for (let tick = 0; tick < 3; tick++) simulation.step();
  expect(read(1050)[0]).toBeCloseTo(1.3 - 0.5, 3);
});

test('a second correction goes on from where the first had got to', () => {
  const { read, rerun } = mispredict();
  expect(read(1050)[0]).toBeCloseTo(0.5, 3);
  rerun(0);
  expect(read(1050)[0]).toBeCloseTo(0.5, 3);
  expect(read(1100)[0]).toBeCloseTo(0.25, 3);
  expect(read(1151)[0]).toBe(0);
});

test('a rollback that moves nothing does not draw the fade out', () => {
  const { read, rerun } = mispredict();
  read(1050);
  rerun(1);
  expect(read(1101)).toEqual(read(1101, 0));
});

test("a body that takes over an id does not glide from the other's place", () => {
  const { read } = mispredict();
  expect(read(1001, 0.1, [1])).toEqual(read(1001, 0));
});

test('it leaves the state alone, and refuses bad options', () => {
  const { simulation, smoother, read } = mispredict();
  const hash = simulation.hash();
  read(1010);
  expect(simulation.hash()).toBe(hash);
  expect(() => read(1020, -1)).toThrow('smoothing must be from 0 to 10, but is -1.');
  expect(() => smoother.readPoses([1], new Float32Array(7), 1, { smooth: 1 } as never)).toThrow('no option "smooth"');
  expect(() => smoother.readPoses([2], new Float32Array(7), 1, { smoothing: 1 })).toThrow('no body has that id');
});
