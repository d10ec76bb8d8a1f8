// Reads what seldom changes: which bodies there are, what they look like, and how they are joined.
import { Quaternion, Vector3 } from 'three';
import type { ReadonlyBody, ReadonlyGeometry, ReadonlyWorld, Vec3 } from '../../src/index.js';
import type { BodyFacts, Layout, Part, Triple } from '../protocol.js';
import type { MeshShape } from './triangles.js';

/** Calls that leave the layout as it is. Any other may change it. */
const MOVING_CALL =
  /^(apply.*|random|merge|split|set(Position|Rotation|Velocity|AngularVelocity|Gravity|Motor|Steering|Limits|Spring))$/;
/** m. Centres of mass and anchors are read in the world's frame, so they come back to the body's a little rounded. */
const ROUNDING = 1e-4;

const [point, turn] = [new Vector3(), new Quaternion()];

/** Whether the step that the world has just taken, after these calls, may have changed its layout. */
export function mayHaveEdited(world: ReadonlyWorld, calls: readonly { readonly op: string }[]): boolean {
  return (
    calls.some(({ op }) => !MOVING_CALL.test(op)) ||
    world.events.some(({ type }) => type === 'jointBreak' || type === 'outOfBounds')
  );
}

export function isSameLayout(a: Layout, b: Layout): boolean {
  return isSame(a.bodies, b.bodies, 0) && isSame(a.parts, b.parts, 0) && isSame(a.joints, b.joints, 0);
}

function isSame(a: unknown, b: unknown, tolerance: number): boolean {
  if (typeof a === 'number') return Math.abs(a - (b as number)) <= tolerance;
  if (typeof a !== 'object') return a === b;
  if (Array.isArray(a)) {
    return a.length === (b as unknown[]).length && a.every((item, at) => isSame(item, (b as unknown[])[at], tolerance));
  }
  const [first, second] = [a, b] as Record<string, unknown>[];
  return Object.keys(first).every((key) =>
    isSame(first[key], second[key], key === 'center' || key === 'anchor' ? ROUNDING : 0),
  );
}

export function readLayout(world: ReadonlyWorld, nameMesh: (shape: MeshShape) => string): Layout {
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
    parts: bodies.flatMap((body, slot) => body.geometries.flatMap((geometry) => partsOf(geometry, slot, nameMesh))),
  };
}

function triple({ x, y, z }: Vec3): Triple {
  return [x, y, z];
}

function seenFrom({ position, rotation: { x, y, z, w } }: ReadonlyBody, place: Vec3): Triple {
  return triple(point.subVectors(place, position).applyQuaternion(turn.set(-x, -y, -z, w)));
}

function listShapes({ geometries }: ReadonlyBody): string {
  const counts = new Map<string, number>();
  for (const { shape } of geometries) counts.set(shape.type, (counts.get(shape.type) ?? 0) + 1);
  return [...counts].map(([type, count]) => (count === 1 ? type : `${count} × ${type}`)).join(', ');
}

function partsOf(
  { shape, position, rotation, sensor }: ReadonlyGeometry,
  body: number,
  nameMesh: (shape: MeshShape) => string,
): Part[] {
  const part = (mesh: string, size: Triple, place: Vec3 = position): Part => {
    const pose = [...triple(place), ...triple(rotation), rotation.w];
    return { body, mesh, size, pose, isSensor: sensor };
  };
  if (shape.type === 'box') return [part('box', triple(shape.halfExtents as Vec3))];
  if (shape.type === 'hull' || shape.type === 'mesh' || shape.type === 'heightfield')
    return [part(nameMesh(shape), [1, 1, 1])];
  const { radius } = shape;
  if (shape.type === 'sphere') return [part('sphere', [radius, radius, radius])];
  const trunk = part('cylinder', [radius, shape.halfHeight, radius]);
  if (shape.type === 'cylinder') return [trunk];
  shape.type satisfies 'capsule';
  // In three pieces, capsules of all proportions share two meshes.
  const caps = [-shape.halfHeight, shape.halfHeight].map((height) =>
    part(
      'sphere',
      [radius, radius, radius],
      point.set(0, height, 0).applyQuaternion(turn.copy(rotation)).add(position),
    ),
  );
  return shape.halfHeight > 0 ? [trunk, ...caps] : [caps[0]];
}
