// Changes to a body or a geometry. Writing the value that it already has does nothing, so nothing splits or wakes.

import { fitsWithPiece, piecesOf } from '../../engine/bodies/extent.js';
import { checkSizes, KILOGRAM, measureBody } from '../../engine/bodies/limits.js';
import { givenInertiaOf, type Piece, storeOwnProperties } from '../../engine/bodies/mass.js';
import { copyTwist, poseOf, TO_VELOCITY, Twist, twistOf } from '../../engine/bodies/motion.js';
import { rankGeometry, unrankGeometry } from '../../engine/bodies/reach.js';
import { resetProxy } from '../../engine/collision/broadphase/proxies.js';
import { activateContacts } from '../../engine/collision/contacts.js';
import { FIXED_BITS, VELOCITY_BITS } from '../../engine/constants.js';
import type { Engine } from '../../engine/engine.js';
import { refilter, removeGeometryRow, setBodyEnabled, setBodyType } from '../../engine/lifecycle/bodies.js';
import { NOT_PASSING } from '../../engine/queries/character/passage.js';
import type { BodyRow, GeometryRow } from '../../engine/tables.js';
import { BODY, DYNAMIC, GEOMETRY, KINEMATIC } from '../../engine/tables.js';
import { CairnError } from '../../errors.js';
import { Pose, setAxes } from '../../fixed/pose.js';
import { copyQuaternion, sameRotation } from '../../fixed/quaternion.js';
import type { Tensor } from '../../fixed/tensor.js';
import { copy, equals, load, set, shiftBy, Vector } from '../../fixed/vector.js';
import {
  editAlone,
  freeOverlapping,
  freeSurroundings,
  freeTouching,
  removeFromGroups,
  setMotion,
  teleport,
} from '../../mergesplit/edits.js';
import { refreshRoot } from '../../mergesplit/groups/groups.js';
import { split } from '../../mergesplit/groups/welds.js';
import type { Core } from '../core.js';
import { toPose, toVector } from '../input.js';
import { buildShape } from '../shape/options.js';
import { addGeometry, checkMotion } from './create.js';
import { toInertiaTensor, writeInertia } from './inertia.js';
import type { RareMaterialName } from './materials.js';
import { hasRareMaterial, writeRareMaterial } from './materials.js';
import { dropTarget, endMove } from './move-to.js';
import type { BodyAttribute, BodyOptionName, BodyStateName, MaterialAttribute } from './options.js';
import { BODY_ATTRIBUTES, BODY_TYPES, type BodyData, type GeometryData } from './options.js';
import { toPiece } from './weigh.js';

/** What a body's mass properties follow from. */
interface MassInputs {
  readonly type: number;
  readonly pieces: readonly Piece[];
  readonly mass: number | undefined;
  readonly center: Vector | undefined;
  readonly inertia: Tensor | undefined;
}

function massInputsOf(engine: Engine, body: BodyRow): MassInputs {
  const { bodies } = engine;
  return {
    type: engine.typeOf(body),
    pieces: piecesOf(engine, body),
    mass: bodies.get(body, BODY.hasGivenMass) === 0 ? undefined : bodies.get(body, BODY.mass),
    inertia: givenInertiaOf(engine, body),
    center:
      bodies.get(body, BODY.hasGivenCenter) === 0
        ? undefined
        : load(new Vector(), bodies.data, body + BODY.localCenterOfMass),
  };
}

/** Checks new mass inputs; then, with the body on its own, runs `change` and stores the new mass properties. */
function updateMass(
  core: Core,
  body: BodyRow,
  changesTo: (previous: MassInputs) => Partial<MassInputs>,
  change?: () => void,
): void {
  const { engine, merging } = core;
  const previous = massInputsOf(engine, body);
  const changes = changesTo(previous);
  const { type, pieces, mass, center, inertia } = { ...previous, ...changes };
  checkSizes(type, pieces);
  const properties = measureBody(type, pieces, mass, center, inertia);
  if (type !== previous.type) endMove(core, body);
  const store = (): void => {
    change?.();
    engine.bodies.set(body, BODY.hasGivenMass, mass === undefined ? 0 : 1);
    engine.bodies.set(body, BODY.hasGivenCenter, center === undefined ? 0 : 1);
    storeOwnProperties(engine, body, properties);
  };
  if (type !== DYNAMIC && type === previous.type) {
    // Only its centre has changed, which nothing on it can feel.
    store();
    refreshRoot(merging, body);
    return;
  }
  if (type !== DYNAMIC) {
    freeSurroundings(merging, body);
    split(merging, body, 'edit');
  }
  editAlone(merging, body, store, changes.center === undefined && pieces.length >= previous.pieces.length);
}

const pose = new Pose();
const twist = new Twist();
const wanted = new Vector();
const present = new Vector();

function setOneMotion(core: Core, body: BodyRow, field: 'velocity' | 'angularVelocity', value: number[]): void {
  const { engine, merging } = core;
  checkMotion(engine.typeOf(body), field, toVector(value, wanted));
  const wasSent = dropTarget(core, body);
  if (wasSent) copyTwist(twist, new Twist());
  else twistOf(twist, engine, body);
  const part = field === 'velocity' ? twist.linear : twist.angular;
  if (!wasSent && equals(shiftBy(present, part, FIXED_BITS - VELOCITY_BITS), wanted)) return;
  set(part, wanted.x * TO_VELOCITY, wanted.y * TO_VELOCITY, wanted.z * TO_VELOCITY);
  setMotion(merging, body, twist);
}

type Setters = {
  [Name in BodyStateName]: (core: Core, body: BodyRow, value: NonNullable<BodyData[Name]>) => void;
};

const STATE_SETTERS: Setters = {
  type(core, body, value) {
    const type = BODY_TYPES.indexOf(value);
    if (type !== core.engine.typeOf(body))
      updateMass(
        core,
        body,
        () => ({ type }),
        () => setBodyType(core.engine, body, type),
      );
  },
  position(core, body, value) {
    const { engine, merging } = core;
    if (equals(poseOf(pose, engine, body).position, toVector(value, wanted))) return;
    copy(pose.position, wanted);
    endMove(core, body);
    engine.bodies.set(body, BODY.passage, NOT_PASSING);
    teleport(merging, body, pose);
  },
  rotation(core, body, value) {
    const { engine, merging } = core;
    poseOf(pose, engine, body);
    const { rotation } = toPose(undefined, value);
    if (sameRotation(pose.rotation, rotation)) return;
    setAxes(pose.axes, copyQuaternion(pose.rotation, rotation));
    endMove(core, body);
    teleport(merging, body, pose);
  },
  velocity: (core, body, value) => setOneMotion(core, body, 'velocity', value),
  angularVelocity: (core, body, value) => setOneMotion(core, body, 'angularVelocity', value),
  mass(core, body, value) {
    const mass = value * KILOGRAM;
    const { bodies } = core.engine;
    if (core.engine.typeOf(body) !== DYNAMIC) {
      bodies.set(body, BODY.mass, mass);
      bodies.set(body, BODY.clusterMass, mass);
    } else if (mass !== bodies.get(body, BODY.mass)) updateMass(core, body, () => ({ mass }));
    bodies.set(body, BODY.hasGivenMass, 1);
  },
  centerOfMass(core, body, value) {
    const { bodies } = core.engine;
    const center = toVector(value);
    if (!equals(center, load(new Vector(), bodies.data, body + BODY.localCenterOfMass)))
      updateMass(core, body, () => ({ center }));
    else bodies.set(body, BODY.hasGivenCenter, 1);
  },
  inertia(core, body, value) {
    const inertia = toInertiaTensor(value);
    if (inertia.join() === givenInertiaOf(core.engine, body)?.join()) return;
    updateMass(
      core,
      body,
      () => ({ inertia }),
      () => writeInertia(core.engine, body, value),
    );
  },
};

function setAttribute({ engine, merging }: Core, body: BodyRow, attribute: BodyAttribute, given: unknown): void {
  const stored = engine.bodies.get(body, attribute.column);
  const value = attribute.encode(given, stored);
  if (value === stored) return;
  const write = (): void => engine.bodies.set(body, attribute.column, value);
  if (attribute.affects === 'merging') freeSurroundings(merging, body);
  // Locks hold a kinematic body's velocity too. Damping and gravity act only on a dynamic one.
  const type = engine.typeOf(body);
  const isFelt = type === DYNAMIC || (type === KINEMATIC && attribute.column === BODY.locks);
  if (attribute.affects === 'dynamics' && isFelt) editAlone(merging, body, write);
  else write();
}

/** The function that takes what the option's reader gave. */
export function bodySetterOf(name: BodyOptionName): (core: Core, body: BodyRow, value: never) => void {
  return isState(name)
    ? STATE_SETTERS[name]
    : (core, body, value) => setAttribute(core, body, BODY_ATTRIBUTES[name], value);
}

function isState(name: BodyOptionName): name is BodyStateName {
  return name in STATE_SETTERS;
}

export function setMaterial(core: Core, geometry: GeometryRow, attribute: MaterialAttribute, given: unknown): void {
  const { engine, merging } = core;
  const { column, affects } = attribute;
  const stored = engine.geometries.get(geometry, column);
  const value = attribute.encode(given, stored);
  if (value === stored) return;
  const body = engine.bodyOf(geometry);
  const write = (): void => engine.geometries.set(geometry, column, value);
  if (affects === 'contacts') {
    freeTouching(merging, geometry);
    write();
  } else if (affects !== 'mass') {
    freeTouching(merging, geometry);
    refilter(engine, geometry, affects === 'sensor', write);
    freeOverlapping(merging, geometry);
  } else if (engine.typeOf(body) !== DYNAMIC) write();
  else {
    const index = engine.geometriesOfBody.sorted(body).indexOf(geometry);
    const weighed = (piece: Piece, place: number): Piece => (place === index ? { ...piece, density: value } : piece);
    updateMass(core, body, ({ pieces }) => ({ pieces: pieces.map(weighed) }), write);
  }
}

export function setRareMaterial(
  { engine, merging }: Core,
  geometry: GeometryRow,
  name: RareMaterialName,
  value: unknown,
): void {
  if (hasRareMaterial(engine, geometry, name, value)) return;
  freeTouching(merging, geometry);
  writeRareMaterial(engine, geometry, name, value);
  if (name !== 'oneWay') return;
  // What it was letting pass may be at rest inside it.
  activateContacts(engine, engine.bodyOf(geometry));
  freeOverlapping(merging, geometry);
}

export function enableBody(core: Core, body: BodyRow, isEnabled: boolean): void {
  if (isEnabled !== core.engine.isDisabled(body)) return;
  endMove(core, body);
  removeFromGroups(core.merging, body);
  setBodyEnabled(core.engine, body, isEnabled);
}

/** A body that is not dynamic has no mass to work out again, so only what lies in the new geometry's way is disturbed. */
function addWeightless({ engine, merging }: Core, body: BodyRow, data: GeometryData, piece: Piece): GeometryRow {
  const type = engine.typeOf(body);
  checkSizes(type, [piece]);
  if (type === KINEMATIC && engine.bodies.link(body, BODY.firstWeld) !== 0 && !fitsWithPiece(engine, body, piece)) {
    const cause = `Body ${engine.idOf(body)} and what is welded to it cannot be one group with this geometry`;
    const limits = "span at most 200 m, and lie within 200 m of its parent's origin";
    throw new CairnError('out-of-range', `${cause}: a group that can move must ${limits}.`);
  }
  const geometry = addGeometry(engine, body, data, piece.shape);
  rankGeometry(engine, geometry);
  refreshRoot(merging, body);
  resetProxy(engine, geometry);
  freeOverlapping(merging, geometry);
  return geometry;
}

/** Returns the new geometry's id. */
export function addGeometryTo(core: Core, body: BodyRow, data: GeometryData): number {
  const { engine } = core;
  const piece = toPiece(buildShape(data.shape), data);
  let geometry: GeometryRow = 0;
  if (engine.typeOf(body) !== DYNAMIC) geometry = addWeightless(core, body, data, piece);
  else {
    const add = (): void => {
      geometry = addGeometry(engine, body, data, piece.shape);
      resetProxy(engine, geometry);
    };
    updateMass(core, body, ({ pieces }) => ({ pieces: [...pieces, piece] }), add);
  }
  return engine.geometries.get(geometry, GEOMETRY.id);
}

export function removeGeometry(core: Core, geometry: GeometryRow): void {
  const { engine, merging } = core;
  const body = engine.bodyOf(geometry);
  if (engine.typeOf(body) !== DYNAMIC) {
    freeTouching(merging, geometry);
    unrankGeometry(engine, geometry);
    removeGeometryRow(engine, geometry);
    refreshRoot(merging, body);
    return;
  }
  const index = engine.geometriesOfBody.sorted(body).indexOf(geometry);
  const remove = (): void => removeGeometryRow(engine, geometry);
  updateMass(core, body, ({ pieces }) => ({ pieces: pieces.filter((_, place) => place !== index) }), remove);
}
