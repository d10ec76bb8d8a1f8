// Rapier's builds have one interface.
import type Rapier from '@dimforge/rapier3d-simd-compat';
import type { CreateSim, Sim } from '../engines.js';
import { GRAVITY, HZ, halfWidthOf, heightsByColumn, minus, type Scene, type Shape, type Vec } from '../scenes/scene.js';

export type Build = typeof Rapier;

const TYPES = { static: 'fixed', kinematic: 'kinematicVelocityBased', dynamic: 'dynamic' } as const;

const vector = ([x, y, z]: Vec): Rapier.Vector => ({ x, y, z });

function colliderOf({ ColliderDesc }: Build, shape: Shape): Rapier.ColliderDesc {
  switch (shape.kind) {
    case 'box':
      return ColliderDesc.cuboid(...shape.half);
    case 'sphere':
      return ColliderDesc.ball(shape.radius);
    case 'capsule':
      return ColliderDesc.capsule(shape.halfHeight, shape.radius);
    case 'hull':
      return ColliderDesc.convexHull(new Float32Array(shape.points.flat())) as Rapier.ColliderDesc;
    case 'heightfield': {
      const width = 2 * halfWidthOf(shape);
      return ColliderDesc.heightfield(
        shape.count - 1,
        shape.count - 1,
        heightsByColumn(shape),
        vector([width, 1, width]),
      );
    }
  }
}

function create(build: Build, scene: Scene): Sim {
  let world = new build.World(vector(GRAVITY));
  world.timestep = 1 / HZ;
  const handles = scene.bodies.map(({ type, position, rotation: [x, y, z, w], shapes, density, friction }) => {
    const description = build.RigidBodyDesc[TYPES[type]]()
      .setTranslation(...position)
      .setRotation({ x, y, z, w })
      .setCanSleep(scene.sleeping);
    const body = world.createRigidBody(description);
    for (const shape of shapes) {
      const collider = colliderOf(build, shape).setTranslation(...(shape.offset ?? [0, 0, 0]));
      world.createCollider(collider.setDensity(density).setFriction(friction), body);
    }
    return body.handle;
  });
  // A restore makes a new world, so bodies are looked up each time.
  const get = (body: number): Rapier.RigidBody => world.getRigidBody(handles[body]);
  for (const { a, b, anchor } of scene.joints ?? []) {
    const [onA, onB] = [a, b].map((body) => vector(minus(anchor, scene.bodies[body].position)));
    world.createImpulseJoint(build.JointData.spherical(onA, onB), get(a), get(b), true);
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
        world = build.World.restoreSnapshot(saved[slot]);
      },
    },
  };
}

export async function adapterOf(build: Build): Promise<CreateSim> {
  await build.init();
  return (scene) => create(build, scene);
}
