import Rapier from '@dimforge/rapier3d-deterministic-compat';
import type { Sim } from '../engines.js';
import { GRAVITY, HZ, halfWidthOf, minus, type Scene, type Shape, type Vec } from '../scenes/scene.js';

await Rapier.init();

const TYPES = { static: 'fixed', kinematic: 'kinematicVelocityBased', dynamic: 'dynamic' } as const;

const vector = ([x, y, z]: Vec): Rapier.Vector => ({ x, y, z });

function colliderOf(shape: Shape): Rapier.ColliderDesc {
  switch (shape.kind) {
    case 'box':
      return Rapier.ColliderDesc.cuboid(...shape.half);
    case 'sphere':
      return Rapier.ColliderDesc.ball(shape.radius);
    case 'capsule':
      return Rapier.ColliderDesc.capsule(shape.halfHeight, shape.radius);
    case 'hull':
      return Rapier.ColliderDesc.convexHull(new Float32Array(shape.points.flat())) as Rapier.ColliderDesc;
    case 'heightfield': {
      const { count, heights } = shape;
      const byColumn = Float32Array.from(heights, (_, at) => heights[(at % count) * count + Math.floor(at / count)]);
      const width = 2 * halfWidthOf(shape);
      return Rapier.ColliderDesc.heightfield(count - 1, count - 1, byColumn, vector([width, 1, width]));
    }
  }
}

export function create(scene: Scene): Sim {
  let world = new Rapier.World(vector(GRAVITY));
  world.timestep = 1 / HZ;
  const handles = scene.bodies.map(({ type, position, rotation: [x, y, z, w], shapes, density, friction }) => {
    const description = Rapier.RigidBodyDesc[TYPES[type]]()
      .setTranslation(...position)
      .setRotation({ x, y, z, w })
      .setCanSleep(scene.sleeping);
    const body = world.createRigidBody(description);
    for (const shape of shapes) {
      const collider = colliderOf(shape).setTranslation(...(shape.offset ?? [0, 0, 0]));
      world.createCollider(collider.setDensity(density).setFriction(friction), body);
    }
    return body.handle;
  });
  // A restore makes a new world, so bodies are looked up each time.
  const get = (body: number): Rapier.RigidBody => world.getRigidBody(handles[body]);
  for (const { a, b, anchor } of scene.joints ?? []) {
    const [onA, onB] = [a, b].map((body) => vector(minus(anchor, scene.bodies[body].position)));
    world.createImpulseJoint(Rapier.JointData.spherical(onA, onB), get(a), get(b), true);
  }
  const saved: Uint8Array[] = [];
  return {
    step: () => world.step(),
    setVelocity: (body, velocity) => get(body).setLinvel(vector(velocity), velocity.some(Boolean)),
    position(body) {
      const { x, y, z } = get(body).translation();
      return [x, y, z];
    },
    rotation(body) {
      const { x, y, z, w } = get(body).rotation();
      return [x, y, z, w];
    },
    isAwake: (body) => !get(body).isSleeping(),
    slots: {
      save(slot) {
        saved[slot] = world.takeSnapshot();
      },
      restore(slot) {
        world.free();
        world = Rapier.World.restoreSnapshot(saved[slot]);
      },
    },
  };
}
