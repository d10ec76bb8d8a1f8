// Havok's own interface, without Babylon.js around it. A process has one world, so nothing is freed.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import load, { type HP_BodyId, type HP_ShapeId } from '@babylonjs/havok';
import { ENGINES, type Sim } from '../engines.js';
import { type Body, GRAVITY, HZ, heightsByColumn, minus, type Scene, type Shape } from '../scenes/scene.js';

const wasm = readFileSync(createRequire(import.meta.url).resolve(ENGINES.havok.wasm));
const H = await load({ wasmBinary: new Uint8Array(wasm).buffer });

const TYPES = { static: H.MotionType.STATIC, kinematic: H.MotionType.KINEMATIC, dynamic: H.MotionType.DYNAMIC };

/** Gives their address in Havok's memory. */
function copyIn(values: ArrayLike<number>): number {
  const address = H._malloc(Float32Array.BYTES_PER_ELEMENT * values.length);
  new Float32Array(H.HEAPU8.buffer, address, values.length).set(values);
  return address;
}

function geometryOf(shape: Shape): HP_ShapeId {
  switch (shape.kind) {
    case 'box': {
      const [x, y, z] = shape.half;
      return H.HP_Shape_CreateBox([0, 0, 0], [0, 0, 0, 1], [2 * x, 2 * y, 2 * z])[1];
    }
    case 'sphere':
      return H.HP_Shape_CreateSphere([0, 0, 0], shape.radius)[1];
    case 'capsule':
      return H.HP_Shape_CreateCapsule([0, -shape.halfHeight, 0], [0, shape.halfHeight, 0], shape.radius)[1];
    case 'hull':
      return H.HP_Shape_CreateConvexHull(copyIn(shape.points.flat()), shape.points.length)[1];
    case 'heightfield': {
      // Its declarations say that X varies fastest, but rays that are cast at the field show that Z does.
      const { count, cellSize } = shape;
      return H.HP_Shape_CreateHeightField(count, count, [cellSize, 1, cellSize], copyIn(heightsByColumn(shape)))[1];
    }
  }
}

function partOf(shape: Shape, { density, friction }: Body): HP_ShapeId {
  const part = geometryOf(shape);
  H.HP_Shape_SetDensity(part, density);
  H.HP_Shape_SetMaterial(part, [friction, friction, 0, H.MaterialCombine.MINIMUM, H.MaterialCombine.MINIMUM]);
  return part;
}

/** Bodies of one shape share it. */
const shared = new Map<Shape, HP_ShapeId>();

function shapeOf(body: Body): HP_ShapeId {
  const { shapes } = body;
  if (shapes.length === 1) {
    const shape = shared.get(shapes[0]) ?? partOf(shapes[0], body);
    shared.set(shapes[0], shape);
    return shape;
  }
  const [, container] = H.HP_Shape_CreateContainer();
  for (const shape of shapes)
    H.HP_Shape_AddChild(container, partOf(shape, body), [shape.offset ?? [0, 0, 0], [0, 0, 0, 1], [1, 1, 1]]);
  return container;
}

function addJoints(scene: Scene, bodies: HP_BodyId[]): void {
  for (const { a, b, anchor } of scene.joints ?? []) {
    const [, joint] = H.HP_Constraint_Create();
    H.HP_Constraint_SetParentBody(joint, bodies[a]);
    H.HP_Constraint_SetChildBody(joint, bodies[b]);
    H.HP_Constraint_SetAnchorInParent(joint, minus(anchor, scene.bodies[a].position), [1, 0, 0], [0, 1, 0]);
    H.HP_Constraint_SetAnchorInChild(joint, minus(anchor, scene.bodies[b].position), [1, 0, 0], [0, 1, 0]);
    for (const axis of [H.ConstraintAxis.LINEAR_X, H.ConstraintAxis.LINEAR_Y, H.ConstraintAxis.LINEAR_Z])
      H.HP_Constraint_SetAxisMode(joint, axis, H.ConstraintAxisLimitMode.LOCKED);
    H.HP_Constraint_SetCollisionsEnabled(joint, 1);
    H.HP_Constraint_SetEnabled(joint, 1);
  }
}

export function create(scene: Scene): Sim {
  const [, world] = H.HP_World_Create();
  H.HP_World_SetGravity(world, GRAVITY);
  H.HP_World_SetIdealStepTime(world, 1 / HZ);
  const bodies = scene.bodies.map((given) => {
    const shape = shapeOf(given);
    const [, body] = H.HP_Body_Create();
    H.HP_Body_SetShape(body, shape);
    H.HP_Body_SetMotionType(body, TYPES[given.type]);
    H.HP_Body_SetQTransform(body, [given.position, given.rotation]);
    if (given.type === 'dynamic') H.HP_Body_SetMassProperties(body, H.HP_Shape_BuildMassProperties(shape)[1]);
    H.HP_World_AddBody(world, body, false);
    if (!scene.sleeping && given.type !== 'static')
      H.HP_Body_SetActivationControl(body, H.ActivationControl.ALWAYS_ACTIVE);
    return body;
  });
  addJoints(scene, bodies);
  return {
    step: () => H.HP_World_Step(world, 1 / HZ),
    setVelocity: (body, velocity) => H.HP_Body_SetLinearVelocity(bodies[body], velocity),
    position: (body) => H.HP_Body_GetPosition(bodies[body])[1],
    rotation: (body) => H.HP_Body_GetOrientation(bodies[body])[1],
    isAwake: (body) => H.HP_Body_GetActivationState(bodies[body])[1] === H.ActivationState.ACTIVE,
  };
}
