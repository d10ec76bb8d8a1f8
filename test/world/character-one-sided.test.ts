// A character that comes through the back of a mesh or a height field.
import { World } from 'cairn-physics';
import { describe, expect, it } from 'vitest';
import { addFloor } from '../support/scenes.js';
import { about, expectAt, field, isAlwaysGrounded, sheet, Walker } from './character-support.js';

function underLedge(shape, height, { tickRate = 60, scale = 1, ...options } = {}) {
  const world = new World({ checked: true, tickRate });
  addFloor(world);
  const ledge = world.createBody({ type: 'static', shape, position: [0, height, 0], ...options });
  const walker = new Walker(world, [0.03 * scale, 0, 0], {}, scale);
  walker.mayOverlap = true;
  return { world, ledge, walker };
}

/** Jumps so that the feet would rise by `height` in free air, and gives how high they came. */
function jump(walker, height, speed = 0, beforeTick = () => {}) {
  const { tickRate } = walker.world;
  const launch = Math.sqrt(2 * 9.81 * height);
  walker.fallSpeed = -launch - 9.81 / tickRate / 2;
  let peak = 0;
  walker.walk(Math.ceil((2.2 * launch * tickRate) / 9.81) + 2, speed, 0, () => {
    peak = Math.max(peak, walker.feet.y);
    beforeTick();
  });
  return peak;
}

describe.each([
  ['a mesh', sheet, 1, 60],
  ['a height field', field, 1, 60],
  ['a mesh', sheet, 0.2, 240],
  ['a height field', field, 4, 20],
])('under %s, case %#', (_name, shapeOf, scale, tickRate) => {
  const scene = (height) => underLedge(shapeOf(6 * scale), height * scale, { tickRate, scale });

  it.each([0.3, 0.8, 0.94, 0.97])('falls back from a jump of %f of its height', (share) => {
    for (const speed of [0, 2]) {
      const { walker } = scene(2.4);
      expect(jump(walker, 2.4 * scale * share, speed * Math.sqrt(scale)) / scale).toBeCloseTo(2.4 * share, 1);
      expect(walker.feet.y / scale).toBeCloseTo(0, 2);
    }
  });

  it.each([1.02, 1.5])('rises freely by %f of its height, lands on it and walks there', (share) => {
    const { walker, ledge } = scene(2.4);
    expect(jump(walker, 2.4 * scale * share) / scale).toBeCloseTo(2.4 * share, 1);
    expect(isAlwaysGrounded(walker.walk(tickRate, 2 * scale, scale))).toBe(true);
    expect(walker.move.ground.body).toBe(ledge);
    expectAt(walker, [2.03 * scale, 2.4 * scale, scale], 0.005 * scale);
  });

  it('walks on with its head through it, and falls back from a hop', () => {
    const { walker } = scene(1.1);
    expect(isAlwaysGrounded(walker.walk(tickRate, scale))).toBe(true);
    jump(walker, 0.9 * scale);
    expectAt(walker, [1.03 * scale, 0, 0], 0.005 * scale);
  });
});

it('falls back through bumpy or tilted ground, and through a lift that rises too fast for it', () => {
  const scenes = [
    underLedge(
      field(4, (x, z) => 0.15 * Math.sin(3 * x) * Math.cos(4 * z)),
      2,
    ),
    underLedge(sheet(5), 1.7, { rotation: about([0, 0, 1], 25) }),
    underLedge(sheet(5), 1.2, { type: 'kinematic', velocity: [0, 1.5, 0] }),
  ];
  for (const { walker } of scenes) {
    expect(jump(walker, 1.6, 1.5)).toBeCloseTo(1.6, 1);
    expect(walker.feet.y).toBeCloseTo(0, 2);
  }
});

it('remembers that it came from below while it hangs still and turns, and in a snapshot', () => {
  const { world, walker } = underLedge(sheet(3), 2);
  const { body } = walker;
  for (const lift of [...Array(19).fill(0.1), ...Array(90).fill(0)]) {
    body.setRotation(about([0, 1, 0], world.tick));
    body.setVelocity([0, 0, 0]);
    world.moveCharacter(body, [0, lift, 0]);
    world.step();
  }
  expect(walker.feet.y).toBeCloseTo(1.9, 3);
  const snapshot = world.snapshot();
  for (let round = 0; round < 2; round++) {
    walker.walk(60);
    expectAt(walker, [0.03, 0, 0]);
    world.restore(snapshot);
  }
});

it('is lifted onto it when it is put there too low, even on the move', () => {
  const { walker } = underLedge(field(3), 2);
  walker.fallSpeed = -3;
  walker.walk(3, 2);
  walker.body.setPosition([0, 2.4, 0]);
  walker.fallSpeed = 0;
  walker.walk(5);
  expectAt(walker, [0, 2, 0]);
});

it('walks through the back of a wall at its own pace, and not back again', () => {
  const { walker } = underLedge(field(3), 0, { position: [1, 0, 0], rotation: about([0, 0, 1], -90) });
  for (const { displacement } of walker.walk(60, 2)) expect(displacement.x).toBeLessThan(2 / 60 + 0.021);
  walker.walk(60, -2);
  expectAt(walker, [1.32, 0, 0]);
});
