// Small worlds that several tests start from.
import { World } from 'cairn-physics';
import { addFloor, ball, cube } from './scenes.js';

export const slab = (x: number, y: number, z: number) => ({ type: 'box' as const, halfExtents: [x, y, z] });

export function turnAbout(axis: number[], angle: number) {
  return [...axis.map((part) => part * Math.sin(angle / 2)), Math.cos(angle / 2)];
}

/** A checked world with no gravity. */
export function createSpace(options = {}) {
  return new World({ checked: true, gravity: [0, 0, 0], ...options });
}

/** A checked world with a floor, and merging on. */
export function createYard(options = {}) {
  const world = new World({ checked: true, mergeSplit: true, ...options });
  return { world, floor: addFloor(world) };
}

export function addCube(world, position, options = {}) {
  return world.createBody({ shape: cube(), position, ...options });
}

/** A kinematic platform whose top is at y = 0. */
export function addBed(world, options = {}) {
  return world.createBody({ type: 'kinematic', shape: slab(10, 0.5, 10), position: [0, -0.5, 0], ...options });
}

/** A floor, a stack, and mixed bodies that fall on each other. Every position is exact at any whole `offset`. */
export function addScatter(world, offset = [0, 0, 0], count = 6) {
  const at = (...position) => position.map((part, axis) => part + offset[axis]);
  const shapes = [slab(0.5, 0.25, 0.4), ball(0.3), { type: 'capsule', radius: 0.2, halfHeight: 0.4 }];
  const bodies = [addFloor(world, { position: at(0, -0.5, 0) }), addCube(world, at(0, 0.5, 0))];
  bodies.push(addCube(world, at(6, 0.5, 0)), addCube(world, at(6.125, 1.5, 0)));
  for (let index = 0; index < count; index++) {
    const geometries = [{ shape: shapes[index % 3], rollingResistance: 0.1, restitution: 0.3 * (index % 2) }];
    bodies.push(
      world.createBody({
        geometries: index === 3 ? [...geometries, { shape: ball(0.2), position: [0.5, 0.2, 0] }] : geometries,
        position: at((index % 3) / 4 - 0.25, 3 + 1.25 * index, (index % 2) / 4),
        rotation: [index, 1, 2, 5],
        angularVelocity: [1, index / 2, -1],
      }),
    );
  }
  return bodies;
}

/** All that a body says of its motion, with its position less `offset`. */
export function motionOf({ position: { x, y, z }, rotation, velocity, angularVelocity }, offset = [0, 0, 0]) {
  return { position: [x - offset[0], y - offset[1], z - offset[2]], rotation, velocity, angularVelocity };
}

export const ofType = (events, type: string) => events.filter((event) => event.type === type);
export const idsOf = (things) => things.map(({ id }) => id);
