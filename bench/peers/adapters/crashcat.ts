import { deserialize, serialize } from 'node:v8';
import * as Crashcat from 'crashcat';
import type { Sim } from '../engines.js';
import { type Body, GRAVITY, type HeightField, HZ, halfWidthOf, type Scene, type Shape } from '../scenes/scene.js';

Crashcat.registerAll();

const { MotionType, rigidBody } = Crashcat;
const TYPES = { static: MotionType.STATIC, kinematic: MotionType.KINEMATIC, dynamic: MotionType.DYNAMIC };

function meshOf(field: HeightField): Crashcat.Shape {
  const { count, cellSize, heights } = field;
  const along = (index: number): number => index * cellSize - halfWidthOf(field);
  const positions = heights.flatMap((height, at) => [along(at % count), height, along(Math.floor(at / count))]);
  const indices = heights.flatMap((_, at) => {
    const startsCell = at % count < count - 1 && at < count * (count - 1);
    return startsCell ? [at, at + count, at + 1, at + 1, at + count, at + count + 1] : [];
  });
  return Crashcat.triangleMesh.create({ positions, indices });
}

function partOf(shape: Shape, density: number): Crashcat.Shape {
  switch (shape.kind) {
    case 'box':
      return Crashcat.box.create({ halfExtents: shape.half, density });
    case 'sphere':
      return Crashcat.sphere.create({ radius: shape.radius, density });
    case 'capsule':
      return Crashcat.capsule.create({ halfHeightOfCylinder: shape.halfHeight, radius: shape.radius, density });
    case 'hull':
      return Crashcat.convexHull.create({ positions: shape.points.flat(), density });
    case 'heightfield':
      return meshOf(shape);
  }
}

function shapeOf({ shapes, density }: Body): Crashcat.Shape {
  if (shapes.length === 1) return partOf(shapes[0], density);
  return Crashcat.compound.create({
    children: shapes.map((shape) => ({
      position: shape.offset ?? [0, 0, 0],
      quaternion: [0, 0, 0, 1],
      shape: partOf(shape, density),
    })),
  });
}

export function create(scene: Scene): Sim {
  const settings = Crashcat.createWorldSettings();
  const movingLayer = Crashcat.addObjectLayer(settings, Crashcat.addBroadphaseLayer(settings));
  const staticLayer = Crashcat.addObjectLayer(settings, Crashcat.addBroadphaseLayer(settings));
  Crashcat.enableCollision(settings, movingLayer, staticLayer);
  Crashcat.enableCollision(settings, movingLayer, movingLayer);
  settings.gravity = [...GRAVITY];
  settings.sleeping.allowSleeping = scene.sleeping;
  let world = Crashcat.createWorld(settings);
  const ids = scene.bodies.map(
    (body) =>
      rigidBody.create(world, {
        shape: shapeOf(body),
        motionType: TYPES[body.type],
        objectLayer: body.type === 'static' ? staticLayer : movingLayer,
        position: [...body.position],
        quaternion: [...body.rotation],
        friction: body.friction,
      }).id,
  );
  for (const { a, b, anchor } of scene.joints ?? [])
    Crashcat.pointConstraint.create(world, { bodyIdA: ids[a], bodyIdB: ids[b], pointA: anchor, pointB: anchor });
  const get = (body: number): Crashcat.RigidBody => rigidBody.get(world, ids[body]) as Crashcat.RigidBody;
  const saved: Buffer[] = [];
  return {
    step: () => Crashcat.updateWorld(world, undefined, 1 / HZ),
    setVelocity: (body, velocity) => rigidBody.setLinearVelocity(world, get(body), velocity),
    position: (body) => [...get(body).position],
    rotation: (body) => [...get(body).quaternion],
    isAwake: (body) => !get(body).sleeping,
    // Its world is plain data, to be saved by any serialiser.
    slots: {
      save(slot) {
        saved[slot] = serialize(world);
      },
      restore(slot) {
        world = deserialize(saved[slot]);
      },
    },
    note: scene.check.kind === 'above' ? 'a mesh for the height field' : undefined,
  };
}
