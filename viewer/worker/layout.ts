// Reads what seldom changes: which bodies there are, what they look like, and how they are joined.
import type { Engine } from '../../src/engine/engine.js';
import { JOINT } from '../../src/engine/joint-table.js';
import type { Shape } from '../../src/engine/shapes/shape.js';
import { BODY, GEOMETRY } from '../../src/engine/tables.js';
import { math, type ReadonlyBody, type ReadonlyGeometry, type ReadonlyWorld, type Vec3 } from '../../src/index.js';
import type { Table } from '../../src/state/table.js';
import { hostOf } from '../../src/world/host.js';
import type { BodyFacts, Layout, Part, Triple } from '../protocol.js';

const CENTER = [0, 1, 2].map((axis) => BODY.localCenterOfMass + axis);
const BODY_COLUMNS = [BODY.id, BODY.birth, BODY.type, BODY.mass, BODY.tag, ...CENTER];
const GEOMETRY_COLUMNS = [GEOMETRY.id, GEOMETRY.birth, GEOMETRY.isSensor, GEOMETRY.shapeSize, GEOMETRY.shapeDigest];
const JOINT_COLUMNS = [JOINT.id, JOINT.birth, JOINT.isEnabled];

/** Numbers that change whenever the layout does, and cost far less to read. */
export function signatureOf({ bodies, geometries, joints }: Engine): number[] {
  const signature: number[] = [];
  const add = ({ data, stride, usedRows }: Table, columns: readonly number[]): void => {
    signature.push(usedRows);
    for (let row = stride; row < usedRows * stride; row += stride) {
      for (const column of columns) signature.push(data[row + column]);
    }
  };
  add(bodies, BODY_COLUMNS);
  add(geometries, GEOMETRY_COLUMNS);
  add(joints, JOINT_COLUMNS);
  return signature;
}

/** `nameMesh` is given each shape that is not a primitive. */
export function readLayout(world: ReadonlyWorld, nameMesh: (shape: Shape) => string): Layout {
  const { geometries } = hostOf(world).core.engine;
  const bodies = world.bodies();
  const slots = new Map(bodies.map(({ id }, slot) => [id, slot]));
  const roles = new Map<number, BodyFacts['role']>();
  const joints = world.joints().map(({ id, type, isEnabled, bodyA, bodyB, anchorA, anchorB }) => {
    for (const body of [bodyA, bodyB]) if (!roles.has(body.id)) roles.set(body.id, 'jointed');
    if (type === 'wheel') roles.set(bodyB.id, 'wheel');
    const end = (body: ReadonlyBody, anchor: Vec3) => ({
      body: slots.get(body.id) as number,
      anchor: seenFrom(body, anchor),
    });
    return { id, type, isEnabled, ends: [end(bodyA, anchorA), end(bodyB, anchorB)] };
  });
  return {
    slots,
    joints,
    bodies: bodies.map((body) => ({
      id: body.id,
      type: body.type,
      mass: body.mass,
      tag: body.tag,
      center: seenFrom(body, body.centerOfMass),
      shapes: listShapes(body),
      role: roles.get(body.id) ?? 'loose',
    })),
    parts: bodies.flatMap((body, slot) =>
      body.geometries.flatMap((geometry) =>
        partsOf(geometry, slot, () => nameMesh(geometries.attachment(geometries.find(geometry.id)))),
      ),
    ),
  };
}

function triple({ x, y, z }: Vec3): Triple {
  return [x, y, z];
}

function seenFrom({ position, rotation }: ReadonlyBody, point: Vec3): Triple {
  return triple(math.rotate(math.invert(rotation), math.subtract(point, position)));
}

function listShapes({ geometries }: ReadonlyBody): string {
  const counts = new Map<string, number>();
  for (const { shape } of geometries) counts.set(shape.type, (counts.get(shape.type) ?? 0) + 1);
  return [...counts].map(([type, count]) => (count === 1 ? type : `${count} × ${type}`)).join(', ');
}

function partsOf({ shape, position, rotation, sensor }: ReadonlyGeometry, body: number, name: () => string): Part[] {
  const part = (mesh: string, size: Triple, place = position): Part => {
    const pose = [...triple(place), ...triple(rotation), rotation.w];
    return { body, mesh, size, pose, isSensor: sensor };
  };
  if (shape.type === 'box') return [part('box', triple(shape.halfExtents as Vec3))];
  if (shape.type === 'hull' || shape.type === 'mesh' || shape.type === 'heightfield') return [part(name(), [1, 1, 1])];
  const { radius } = shape;
  if (shape.type === 'sphere') return [part('sphere', [radius, radius, radius])];
  const trunk = part('cylinder', [radius, shape.halfHeight, radius]);
  if (shape.type === 'cylinder') return [trunk];
  shape.type satisfies 'capsule';
  // In three pieces, capsules of all proportions share two meshes.
  const caps = [-shape.halfHeight, shape.halfHeight].map((height) =>
    part('sphere', [radius, radius, radius], math.add(position, math.rotate(rotation, [0, height, 0]))),
  );
  return shape.halfHeight > 0 ? [trunk, ...caps] : [caps[0]];
}
