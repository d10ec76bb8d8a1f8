// Only the package's multithreaded build has SIMD. With no workers, it steps on the calling thread. A process has one
// world, so nothing is freed.
import type Jolt from 'jolt-physics';
import load from 'jolt-physics/wasm-multithread';
import type { Sim } from '../engines.js';
import { type Body, GRAVITY, HZ, halfWidthOf, type Scene, type Shape } from '../scenes/scene.js';

const J = await load();

const [STATIC_LAYER, MOVING_LAYER] = [0, 1];
const TYPES = { static: J.EMotionType_Static, kinematic: J.EMotionType_Kinematic, dynamic: J.EMotionType_Dynamic };

function convexOf(shape: Exclude<Shape, { kind: 'heightfield' }>): Jolt.ConvexShapeSettings {
  switch (shape.kind) {
    case 'box':
      return new J.BoxShapeSettings(new J.Vec3(...shape.half));
    case 'sphere':
      return new J.SphereShapeSettings(shape.radius);
    case 'capsule':
      return new J.CapsuleShapeSettings(shape.halfHeight, shape.radius);
    case 'hull': {
      const hull = new J.ConvexHullShapeSettings();
      for (const point of shape.points) hull.mPoints.push_back(new J.Vec3(...point));
      return hull;
    }
  }
}

function settingsOf(shape: Shape, density: number): Jolt.ShapeSettings {
  if (shape.kind !== 'heightfield') return Object.assign(convexOf(shape), { mDensity: density });
  const field = new J.HeightFieldShapeSettings();
  field.mOffset = new J.Vec3(-halfWidthOf(shape), 0, -halfWidthOf(shape));
  field.mScale = new J.Vec3(shape.cellSize, 1, shape.cellSize);
  field.mSampleCount = shape.count;
  for (const height of shape.heights) field.mHeightSamples.push_back(height);
  return field;
}

/** Bodies of one shape share it, as is usual in Jolt. */
const shared = new Map<Shape, Jolt.Shape>();

function shapeOf({ shapes, density }: Body): Jolt.Shape {
  if (shapes.length === 1) {
    const shape = shared.get(shapes[0]) ?? settingsOf(shapes[0], density).Create().Get();
    shared.set(shapes[0], shape);
    return shape;
  }
  const compound = new J.StaticCompoundShapeSettings();
  for (const shape of shapes)
    compound.AddShape(
      new J.Vec3(...(shape.offset ?? [0, 0, 0])),
      new J.Quat(0, 0, 0, 1),
      settingsOf(shape, density),
      0,
    );
  return compound.Create().Get();
}

function createInterface(): Jolt.JoltInterface {
  const pairs = new J.ObjectLayerPairFilterTable(2);
  pairs.EnableCollision(STATIC_LAYER, MOVING_LAYER);
  pairs.EnableCollision(MOVING_LAYER, MOVING_LAYER);
  const layers = new J.BroadPhaseLayerInterfaceTable(2, 2);
  for (const layer of [STATIC_LAYER, MOVING_LAYER])
    layers.MapObjectToBroadPhaseLayer(layer, new J.BroadPhaseLayer(layer));
  const settings = new J.JoltSettings();
  settings.mMaxWorkerThreads = 0;
  settings.mObjectLayerPairFilter = pairs;
  settings.mBroadPhaseLayerInterface = layers;
  settings.mObjectVsBroadPhaseLayerFilter = new J.ObjectVsBroadPhaseLayerFilterTable(layers, 2, pairs, 2);
  return new J.JoltInterface(settings);
}

export function create(scene: Scene): Sim {
  const jolt = createInterface();
  const system = jolt.GetPhysicsSystem();
  const bodyInterface = system.GetBodyInterface();
  system.SetGravity(new J.Vec3(...GRAVITY));
  const bodies = scene.bodies.map((given) => {
    const layer = given.type === 'static' ? STATIC_LAYER : MOVING_LAYER;
    const [position, rotation] = [new J.RVec3(...given.position), new J.Quat(...given.rotation)];
    const settings = new J.BodyCreationSettings(shapeOf(given), position, rotation, TYPES[given.type], layer);
    settings.mFriction = given.friction;
    settings.mAllowSleeping = scene.sleeping;
    const body = bodyInterface.CreateBody(settings);
    bodyInterface.AddBody(body.GetID(), J.EActivation_Activate);
    return body;
  });
  for (const { a, b, anchor } of scene.joints ?? []) {
    const joint = new J.PointConstraintSettings();
    joint.mPoint1 = joint.mPoint2 = new J.RVec3(...anchor);
    system.AddConstraint(joint.Create(bodies[a], bodies[b]));
  }
  system.OptimizeBroadPhase();
  const scratch = new J.Vec3();
  const saved: Jolt.StateRecorderImpl[] = [];
  return {
    step: () => jolt.Step(1 / HZ, 1),
    setVelocity(body, velocity) {
      scratch.Set(...velocity);
      bodyInterface.SetLinearVelocity(bodies[body].GetID(), scratch);
    },
    position(body) {
      const position = bodies[body].GetPosition();
      return [position.GetX(), position.GetY(), position.GetZ()];
    },
    rotation(body) {
      const rotation = bodies[body].GetRotation();
      return [rotation.GetX(), rotation.GetY(), rotation.GetZ(), rotation.GetW()];
    },
    isAwake: (body) => bodies[body].IsActive(),
    // A recorder holds only the state that changes, and never leaves the WebAssembly heap.
    slots: {
      save(slot) {
        saved[slot] ??= new J.StateRecorderImpl();
        saved[slot].Clear();
        system.SaveState(saved[slot]);
      },
      restore(slot) {
        saved[slot].Rewind();
        if (!system.RestoreState(saved[slot])) throw new Error('Jolt could not restore its state.');
      },
    },
  };
}
