import { type Checkpoint, type ShapeOptions, World } from 'cairn-physics';
import type { Sim } from './engines.js';
import { GRAVITY, HZ, type Scene, type Shape } from './scenes/scene.js';

function shapeOf(shape: Shape): ShapeOptions {
  switch (shape.kind) {
    case 'box':
      return { type: 'box', halfExtents: shape.half };
    case 'sphere':
      return { type: 'sphere', radius: shape.radius };
    case 'capsule':
      return { type: 'capsule', radius: shape.radius, halfHeight: shape.halfHeight };
    case 'hull':
      return { type: 'hull', points: shape.points.flat() };
    case 'heightfield': {
      const { count, heights, cellSize } = shape;
      return { type: 'heightfield', rows: count, columns: count, heights, cellSize };
    }
  }
}

export function create(scene: Scene): Sim {
  const world = new World({ gravity: GRAVITY, tickRate: HZ, sleep: scene.sleeping, mergeSplit: scene.sleeping });
  const bodies = scene.bodies.map(({ type, position, rotation, shapes, density, friction }) => {
    const geometries = shapes.map((shape) => ({ shape: shapeOf(shape), position: shape.offset, density, friction }));
    return world.createBody({ type, position, rotation, geometries });
  });
  for (const { a, b, anchor } of scene.joints ?? [])
    world.createJoint({ type: 'ball', bodyA: bodies[a], bodyB: bodies[b], anchor, collide: true });
  const saved: Checkpoint[] = [];
  return {
    step: () => world.step(),
    hash: () => world.hash(),
    setVelocity: (body, velocity) => bodies[body].setVelocity(velocity),
    position(body) {
      const { x, y, z } = bodies[body].position;
      return [x, y, z];
    },
    rotation(body) {
      const { x, y, z, w } = bodies[body].rotation;
      return [x, y, z, w];
    },
    isAwake: (body) => !bodies[body].isSleeping && !bodies[body].isMerged,
    slots: {
      save(slot) {
        saved[slot] = world.checkpoint(saved[slot]);
      },
      restore: (slot) => world.restore(saved[slot]),
    },
  };
}
