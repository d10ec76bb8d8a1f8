import { expect } from 'vitest';

export const CAPSULE = { type: 'capsule', radius: 0.3, halfHeight: 0.6 };
/** Of the capsule's centre over level ground, with the gap. */
export const STANDING = 0.92;

export const box = (...halfExtents) => ({ type: 'box', halfExtents });
export const about = (axis, degrees) => [
  ...axis.map((part) => part * Math.sin((degrees * Math.PI) / 360)),
  Math.cos((degrees * Math.PI) / 360),
];
export const addBlock = (world, halfExtents, position, options = {}) =>
  world.createBody({ type: 'static', shape: box(...halfExtents), position, ...options });

/** A slope that rises along X through the point (x, 0, 0). */
export function addRamp(world, degrees, x = 1, options = {}) {
  const geometries = [{ shape: box(30, 1, 30), position: [0, -1, 0] }];
  return world.createBody({
    type: 'static',
    geometries,
    position: [x, 0, 0],
    rotation: about([0, 0, 1], degrees),
    ...options,
  });
}

/** A character with the gravity that a game would give it. It must never overlap anything, unless `mayOverlap`. */
export class Walker {
  fallSpeed = 0;
  mayOverlap = false;

  constructor(world, [x, y, z] = [0, 0, 0], options = {}) {
    this.world = world;
    this.options = options;
    this.body = world.createBody({ type: 'kinematic', shape: CAPSULE, position: [x, y + STANDING, z] });
  }

  get feet() {
    const { x, y, z } = this.body.position;
    return { x, y: y - STANDING, z };
  }

  plan(speedX, speedZ) {
    const { tickRate } = this.world;
    this.fallSpeed += 9.81 / tickRate;
    this.move = this.world.moveCharacter(
      this.body,
      [speedX / tickRate, -this.fallSpeed / tickRate, speedZ / tickRate],
      this.options,
    );
    if (this.move.isGrounded) this.fallSpeed = 0;
  }

  /** Gives the move of each tick. */
  walk(ticks, speedX = 0, speedZ = 0, beforeTick = (_tick) => {}) {
    return Array.from({ length: ticks }, (_, tick) => {
      beforeTick(tick);
      this.plan(speedX, speedZ);
      this.world.step();
      const overlaps = this.mayOverlap
        ? []
        : this.world.overlapShape({ shape: CAPSULE, position: this.body.position, ignore: this.body });
      if (overlaps.length > 0)
        expect.fail(
          `It overlaps body ${overlaps[0].body.id} at tick ${this.world.tick}: ${JSON.stringify(this.feet)}.`,
        );
      return this.move;
    });
  }
}

export function expectAt({ feet }, [x, y, z], within = 0.005) {
  expect(Math.hypot(feet.x - x, feet.y - y, feet.z - z), JSON.stringify(feet)).toBeLessThan(within);
}

export const isAlwaysGrounded = (moves) => moves.every(({ isGrounded }) => isGrounded);
