// Works out the derived columns of tables that were filled from a snapshot, and refuses links that lead nowhere.
// A geometry's row holds a primitive whole, and names larger data by its digest.

import { CairnError } from '../errors.js';
import { isUnitQuaternion, loadQuaternion, Quaternion } from '../fixed/quaternion.js';
import { largestComponent, load, Vector } from '../fixed/vector.js';
import { damagedSnapshot } from '../state/bytes.js';
import { digestOf } from '../state/digest.js';
import type { ColumnOffset, TableRow } from '../state/schema.js';
import type { Snapshot } from '../state/snapshot.js';
import type { Table } from '../state/table.js';
import { ownDynamics, setDynamics } from './bodies/dynamics.js';
import { piecesOf } from './bodies/extent.js';
import { isHolding, linkJoint } from './bodies/joint-links.js';
import { checkSizes, measureBody } from './bodies/limits.js';
import { givenInertiaOf, storeOwnProperties } from './bodies/mass.js';
import { TO_VELOCITY } from './bodies/motion.js';
import { awaitsBounds, insertProxy, resetProxies } from './collision/broadphase/proxies.js';
import { findContact, linkContact } from './collision/contacts.js';
import { chainPatch, firstPatch, nextPatch } from './collision/manifold/warm-start.js';
import { MAX_BODIES, MAX_SPEED, MAX_SUBSTEP_LEVEL } from './constants.js';
import type { Engine } from './engine.js';
import { JOINT } from './joint-table.js';
import { linkGeometry } from './lifecycle/bodies.js';
import { linkChild } from './lifecycle/carrying.js';
import { shapeFromStored } from './shapes/build.js';
import type { Shape } from './shapes/shape.js';
import type { BodyRow, ContactRow, GeometryRow, JointRow, PatchRow } from './tables.js';
import {
  BODY,
  BODY_SCHEMA,
  CACHED_MANIFOLD,
  DYNAMIC,
  EVENT,
  FORCE,
  GEOMETRY,
  KINEMATIC,
  PATCH,
  STATIC,
  TARGET,
  WORLD,
  WORLD_ROW,
} from './tables.js';

/** The data of every shape that has some, each once, in the order of first use. */
export function shapeDataOf(geometries: Table<'geometries', Shape>): Float64Array[] {
  const byDigest = new Map<string, Float64Array>();
  for (const geometry of geometries.rows()) {
    const { data, digest } = geometries.attachment(geometry);
    if (data) byDigest.set(digest.join(), data);
  }
  return [...byDigest.values()];
}

/** Builds each shape of a snapshot once, however many geometries share it. */
class StoredShapes {
  private readonly dataByDigest: Map<string, Float64Array>;
  private readonly built = new Map<string, Shape>();

  constructor(shapeData: readonly Float64Array[]) {
    this.dataByDigest = new Map(shapeData.map((data) => [digestOf(data).join(), data]));
  }

  of({ data }: Table<'geometries'>, geometry: GeometryRow): Shape {
    const key = data.subarray(geometry + GEOMETRY.shapeType, geometry + GEOMETRY.shapeDigest + 2).join();
    const digest = data.subarray(geometry + GEOMETRY.shapeDigest, geometry + GEOMETRY.shapeDigest + 2).join();
    const size = load(new Vector(), data, geometry + GEOMETRY.shapeSize);
    const shape =
      this.built.get(key) ?? shapeFromStored(data[geometry + GEOMETRY.shapeType], size, this.dataByDigest.get(digest));
    this.built.set(key, shape);
    return shape;
  }
}

/** Past any sum of the forces that a caller may give, and within what `twoTo` has. */
const MAX_FORCE_EXPONENT = 200;
/** Of a force's mantissas, and of the power of two in a joint's amounts. */
const [MAX_FORCE_MANTISSA, MAX_AMOUNT_EXPONENT] = [0x8_0000_0000, 100];
const AMOUNTS = [JOINT.motorEffort, JOINT.steeringEffort, JOINT.springInertia, JOINT.breakForce, JOINT.breakTorque];
/** No world gets this far, and one that started here would not count to 2^53. */
const MAX_COUNTER = 0x10_0000_0000_0000;

/** Call it before the tables are filled. */
export function checkBodyCount({ tables }: Snapshot): void {
  for (const { name, columns, values } of tables) {
    if (name !== BODY_SCHEMA.name || values.length <= MAX_BODIES * columns.length) continue;
    throw new CairnError(
      'limit-exceeded',
      `The snapshot has more than the ${MAX_BODIES} bodies that a world can hold.`,
    );
  }
}

export function expectSound(condition: boolean, cause: string): void {
  if (!condition) throw damagedSnapshot(cause);
}

/** The row that an id in a snapshot stands for. */
export function resolve<Name extends string>(table: Table<Name>, id: number): TableRow<Name> {
  expectSound(table.find(id) !== 0, `it refers to ${table.schema.name}[${id}], which it does not hold`);
  return table.find(id);
}

export function expectRotation<Name extends string>(
  table: Table<Name>,
  row: TableRow<NoInfer<Name>>,
  column: ColumnOffset<NoInfer<Name>>,
): void {
  const isUnit = isUnitQuaternion(loadQuaternion(new Quaternion(), table.data, row + column));
  expectSound(isUnit, `a rotation of ${table.schema.name}[${table.data[row]}] is not of length 1`);
}

/** For a vector whose column has room for more than any call or step puts there. */
export function expectWithin<Name extends string>(
  table: Table<Name>,
  row: TableRow<NoInfer<Name>>,
  column: ColumnOffset<NoInfer<Name>>,
  limit: number,
): void {
  const { name, columns } = table.schema;
  if (largestComponent(load(new Vector(), table.data, row + column)) <= limit) return;
  throw damagedSnapshot(`${name}[${table.data[row]}].${columns[column].name.split('.')[0]} is out of range`);
}

/** `hasWorkingPart` is false for a snapshot of another revision: every body then starts free and awake. */
export function rebuildEngine(engine: Engine, hasWorkingPart: boolean, shapeData: readonly Float64Array[]): void {
  const { world, bodies, geometries, forces, events, materials, inertias, targets } = engine;
  expectSound(world.count === 1, 'it has no world');
  for (const counter of [WORLD.tick, WORLD.lastBodyId, WORLD.lastGeometryId, WORLD.lastJointId]) {
    expectSound(world.get(WORLD_ROW, counter) <= MAX_COUNTER, 'its tick or an id is out of range');
  }
  expectSound(
    bodies.rows().every((body) => engine.idOf(body) <= world.get(WORLD_ROW, WORLD.lastBodyId)),
    'a body has an id from the future',
  );
  expectSound(
    events.get(events.count * EVENT.stride, EVENT.number) === events.count,
    'its events are not numbered in turn',
  );
  expectSound(world.get(WORLD_ROW, WORLD.eventCount) <= events.count, 'some of its events are missing');
  const shapes = new StoredShapes(shapeData);
  for (const geometry of geometries.rows()) rebuildGeometry(engine, geometry, shapes);
  for (const body of bodies.rows()) {
    rebuildBody(engine, body);
    // A little over the cap of `twistOf`. In revision 1 a dynamic body's centre could pass it; a step slows that one.
    if (hasWorkingPart || engine.typeOf(body) !== DYNAMIC)
      expectWithin(bodies, body, BODY.velocity, (3 * MAX_SPEED + 16) * TO_VELOCITY);
  }
  for (const row of materials.rows()) geometries.set(resolve(geometries, materials.data[row]), GEOMETRY.material, row);
  for (const row of inertias.rows()) resolve(bodies, inertias.data[row]);
  for (const row of targets.rows()) {
    expectSound(
      engine.typeOf(resolve(bodies, targets.data[row])) === KINEMATIC,
      'a body with a target is not kinematic',
    );
    expectRotation(targets, row, TARGET.rotation);
  }
  for (const force of forces.rows()) {
    resolve(bodies, forces.data[force]);
    const exponents = [FORCE.force, FORCE.torque].map((column) => Math.abs(forces.get(force, column + 3)));
    expectSound(Math.max(...exponents) <= MAX_FORCE_EXPONENT, 'a force is out of range');
    for (const column of [FORCE.force, FORCE.torque]) expectWithin(forces, force, column, MAX_FORCE_MANTISSA);
    engine.pendingForces.add(force);
  }
  for (const joint of engine.joints.rows()) rebuildJoint(engine, joint, hasWorkingPart);
  if (!hasWorkingPart) {
    for (const body of bodies.rows()) restart(engine, body);
    return;
  }
  for (const body of bodies.rows()) rebuildParent(engine, body);
  for (const geometry of geometries.rows()) if (!awaitsBounds(engine, geometry)) insertProxy(engine, geometry);
  rebuildContacts(engine);
}

function rebuildGeometry(engine: Engine, geometry: GeometryRow, shapes: StoredShapes): void {
  const { geometries, world } = engine;
  expectSound(
    geometries.data[geometry] <= world.get(WORLD_ROW, WORLD.lastGeometryId),
    'a geometry has an id from the future',
  );
  expectRotation(geometries, geometry, GEOMETRY.rotation);
  geometries.attach(geometry, shapes.of(geometries, geometry));
  linkGeometry(engine, geometry, resolve(engine.bodies, geometries.get(geometry, GEOMETRY.bodyId)));
}

function rebuildBody(engine: Engine, body: BodyRow): void {
  const { bodies } = engine;
  const pieces = piecesOf(engine, body);
  const center = load(new Vector(), bodies.data, body + BODY.localCenterOfMass);
  expectRotation(bodies, body, BODY.rotation);
  checkSizes(engine.typeOf(body), pieces);
  bodies.set(body, BODY.root, body);
  storeOwnProperties(
    engine,
    body,
    measureBody(engine.typeOf(body), pieces, bodies.get(body, BODY.mass), center, givenInertiaOf(engine, body)),
  );
  setDynamics(engine, body, ownDynamics(engine, body));
}

function rebuildJoint(engine: Engine, joint: JointRow, hasWorkingPart: boolean): void {
  const { joints, bodies, world } = engine;
  const [bodyA, bodyB] = [JOINT.bodyAId, JOINT.bodyBId].map((column) => resolve(bodies, joints.get(joint, column)));
  expectSound(bodyA !== bodyB && joints.data[joint] <= world.get(WORLD_ROW, WORLD.lastJointId), 'a joint is malformed');
  expectSound(
    AMOUNTS.every((at) => joints.get(joint, at) >= 0 && joints.get(joint, at + 1) <= MAX_AMOUNT_EXPONENT),
    'a force or an inertia of a joint is out of range',
  );
  expectRotation(joints, joint, JOINT.rotationA);
  expectRotation(joints, joint, JOINT.rotationB);
  linkJoint(engine, joint, bodyA, bodyB);
  if (!hasWorkingPart && isHolding(engine, joint)) engine.activeJoints.add(joint);
}

function restart(engine: Engine, body: BodyRow): void {
  const data = engine.bodies.edit(body);
  data[body + BODY.maxLevel] = MAX_SUBSTEP_LEVEL;
  data.copyWithin(body + BODY.previousPosition, body + BODY.position, body + BODY.angularVelocity + 3);
  if (engine.typeOf(body) !== STATIC && !engine.isDisabled(body)) engine.awakeBodies.add(body);
  resetProxies(engine, body);
}

function rebuildParent(engine: Engine, body: BodyRow): void {
  const { bodies } = engine;
  if (bodies.get(body, BODY.parentId) === 0) return;
  const parent = resolve(bodies, bodies.get(body, BODY.parentId));
  const isFlat = bodies.get(parent, BODY.parentId) === 0;
  expectSound(
    isFlat && engine.typeOf(body) === DYNAMIC,
    `bodies[${engine.idOf(body)}] cannot have the parent that it names`,
  );
  if (engine.typeOf(parent) !== STATIC) expectRotation(bodies, body, BODY.localRotation);
  bodies.data.fill(0, body + BODY.velocity, body + BODY.velocity + 6);
  linkChild(engine, body, parent);
}

function rebuildContacts(engine: Engine): void {
  const { geometries, contacts, patches, cachedManifolds } = engine;
  const pairOf = (table: Table, row: number): [GeometryRow, GeometryRow] => {
    expectSound(table.data[row] < table.data[row + 1], `a row of its ${table.schema.name} has a malformed key`);
    return [resolve(geometries, table.data[row]), resolve(geometries, table.data[row + 1])];
  };
  /** The contact of a patch or a cached manifold, and the patch with this index; 0 for the index before the first. */
  const patchOf = (table: Table, row: number, index: number): [ContactRow, PatchRow] => {
    const contact = findContact(engine, ...pairOf(table, row));
    let patch = index < 0 ? 0 : firstPatch(engine, contact);
    for (let skipped = 0; skipped < index; skipped++) patch = nextPatch(engine, patch);
    expectSound(contact !== 0 && (index < 0 || patch !== 0), `a row of its ${table.schema.name} belongs to nothing`);
    return [contact, patch];
  };
  for (const contact of contacts.rows()) linkContact(engine, contact, ...pairOf(contacts, contact));
  for (const patch of patches.rows())
    chainPatch(engine, ...patchOf(patches, patch, patches.get(patch, PATCH.index) - 1), patch);
  for (const cached of cachedManifolds.rows()) {
    patches.set(
      patchOf(cachedManifolds, cached, cachedManifolds.get(cached, CACHED_MANIFOLD.index))[1],
      PATCH.cachedManifold,
      cached,
    );
  }
}
