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

/** A level square that faces up. */
export const sheet = (half) => ({
  type: 'mesh',
  vertices: [-half, 0, -half, -half, 0, half, half, 0, half, half, 0, -half],
  indices: [0, 1, 2, 0, 2, 3],
});

/** A square height field of 24 cells a side, with heights from X and Z. */
export function field(half, heightAt = (_x, _z) => 0) {
  const cellSize = half / 12;
  const heights = Array.from({ length: 625 }, (_, at) =>
    heightAt((at % 25) * cellSize - half, Math.floor(at / 25) * cellSize - half),
  );
  return { type: 'heightfield', rows: 25, columns: 25, cellSize, heights };
}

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

  constructor(world, [x, y, z] = [0, 0, 0], options = {}, scale = 1) {
    this.world = world;
    this.options = options;
    this.shape = { type: 'capsule', radius: CAPSULE.radius * scale, halfHeight: CAPSULE.halfHeight * scale };
    this.standing = scale === 1 ? STANDING : 0.9 * scale + Math.min(0.02, 0.03 * scale);
    this.body = world.createBody({ type: 'kinematic', shape: this.shape, position: [x, y + this.standing, z] });
  }

  get feet() {
    const { x, y, z } = this.body.position;
    return { x, y: y - this.standing, z };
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
        : this.world.overlapShape({ shape: this.shape, position: this.body.position, ignore: this.body });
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
