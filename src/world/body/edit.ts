// Changes to a body or a geometry. Writing the value that it already has does nothing, so nothing splits or wakes.

import { piecesOf } from '../../engine/bodies/extent.js';
import { checkSizes, KILOGRAM, measureBody } from '../../engine/bodies/limits.js';
import { type Piece, storeOwnProperties } from '../../engine/bodies/mass.js';
import { poseOf, Twist, twistOf } from '../../engine/bodies/motion.js';
import type { Engine } from '../../engine/engine.js';
import { refilter, removeGeometryRow, setBodyType } from '../../engine/lifecycle/bodies.js';
import type { BodyRow, GeometryRow } from '../../engine/tables.js';
import { BODY, DYNAMIC, GEOMETRY } from '../../engine/tables.js';
import { Pose, setAxes } from '../../fixed/pose.js';
import { copyQuaternion, sameRotation } from '../../fixed/quaternion.js';
import { copy, equals, load, shiftBy, Vector } from '../../fixed/vector.js';
import { editAlone, freeSurroundings, setMotion, teleport } from '../../mergesplit/edits.js';
import { split } from '../../mergesplit/groups/welds.js';
import type { Core } from '../core.js';
import { toPose, toVector } from '../input.js';
import { addGeometry, birthOf, toMotion, toPiece } from './create.js';
import type { BodyAttribute, BodyOptionName, BodyStateName, MaterialAttribute } from './options.js';
import { BODY_ATTRIBUTES, BODY_TYPES, type BodyData, type GeometryData } from './options.js';

/** What a body's mass properties follow from. */
interface MassInputs {
  readonly type: number;
  readonly pieces: readonly Piece[];
  readonly mass: number | undefined;
  readonly center: Vector | undefined;
}

function massInputsOf(engine: Engine, body: BodyRow): MassInputs {
  const { bodies } = engine;
  return {
    type: engine.typeOf(body),
    pieces: piecesOf(engine, body),
    mass: bodies.get(body, BODY.hasGivenMass) === 0 ? undefined : bodies.get(body, BODY.mass),
    center:
      bodies.get(body, BODY.hasGivenCenter) === 0
        ? undefined
        : load(new Vector(), bodies.data, body + BODY.localCenterOfMass),
  };
}

/** Checks new mass inputs; then, with the body on its own, runs `change` and stores the new mass properties. */
function updateMass({ engine, merging }: Core, body: BodyRow, changes: Partial<MassInputs>, change?: () => void): void {
  const previous = massInputsOf(engine, body);
  const { type, pieces, mass, center } = { ...previous, ...changes };
  checkSizes(type, pieces);
  const properties = measureBody(type, pieces, mass, center);
  if (type !== DYNAMIC) {
    freeSurroundings(merging, body);
    split(merging, body, 'edit');
  }
  const mayGrow = changes.center === undefined && pieces.length >= previous.pieces.length;
  const store = (): void => {
    change?.();
    engine.bodies.set(body, BODY.hasGivenMass, mass === undefined ? 0 : 1);
    engine.bodies.set(body, BODY.hasGivenCenter, center === undefined ? 0 : 1);
    storeOwnProperties(engine, body, properties);
  };
  editAlone(merging, body, store, mayGrow);
}

function setOneMotion(
  { engine, merging }: Core,
  body: BodyRow,
  field: 'velocity' | 'angularVelocity',
  value: number[],
): void {
  const twist = twistOf(new Twist(), engine, body);
  const part = field === 'velocity' ? twist.linear : twist.angular;
  const wanted = toMotion(engine.typeOf(body), field, value);
  if (equals(shiftBy(new Vector(), part, -12), toVector(value))) return;
  copy(part, wanted);
  setMotion(merging, body, twist);
}

type Setters = {
  [Name in BodyStateName]: (core: Core, body: BodyRow, value: NonNullable<BodyData[Name]>) => void;
};

const STATE_SETTERS: Setters = {
  type(core, body, value) {
    const type = BODY_TYPES.indexOf(value);
    if (type !== core.engine.typeOf(body)) updateMass(core, body, { type }, () => setBodyType(core.engine, body, type));
  },
  position({ engine, merging }, body, value) {
    const pose = poseOf(new Pose(), engine, body);
    if (equals(pose.position, toVector(value))) return;
    copy(pose.position, toVector(value));
    teleport(merging, body, pose);
  },
  rotation({ engine, merging }, body, value) {
    const pose = poseOf(new Pose(), engine, body);
    const { rotation } = toPose(undefined, value);
    if (sameRotation(pose.rotation, rotation)) return;
    setAxes(pose.axes, copyQuaternion(pose.rotation, rotation));
    teleport(merging, body, pose);
  },
  velocity: (core, body, value) => setOneMotion(core, body, 'velocity', value),
  angularVelocity: (core, body, value) => setOneMotion(core, body, 'angularVelocity', value),
  mass(core, body, value) {
    const mass = value * KILOGRAM;
    if (mass !== core.engine.bodies.get(body, BODY.mass)) updateMass(core, body, { mass });
    else core.engine.bodies.set(body, BODY.hasGivenMass, 1);
  },
  centerOfMass(core, body, value) {
    const { bodies } = core.engine;
    const center = toVector(value);
    if (!equals(center, load(new Vector(), bodies.data, body + BODY.localCenterOfMass)))
      updateMass(core, body, { center });
    else bodies.set(body, BODY.hasGivenCenter, 1);
  },
};

function setAttribute({ engine, merging }: Core, body: BodyRow, attribute: BodyAttribute, given: unknown): void {
  const stored = engine.bodies.get(body, attribute.column);
  const value = attribute.encode(given, stored);
  if (value === stored) return;
  const write = (): void => engine.bodies.set(body, attribute.column, value);
  if (attribute.affects === 'merging') freeSurroundings(merging, body);
  if (attribute.affects === 'dynamics') editAlone(merging, body, write);
  else write();
}

/** `value` is what the option's reader gave. */
export function setBodyOption(core: Core, body: BodyRow, name: BodyOptionName, value: unknown): void {
  if (isState(name)) STATE_SETTERS[name](core, body, value as never);
  else setAttribute(core, body, BODY_ATTRIBUTES[name], value);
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
  if (affects === 'mass') {
    const index = engine.geometriesOfBody.sorted(body).indexOf(geometry);
    const pieces = piecesOf(engine, body).map((piece, place) =>
      place === index ? { ...piece, density: value } : piece,
    );
    updateMass(core, body, { pieces }, write);
    return;
  }
  freeSurroundings(merging, body);
  if (affects === 'sensor' || affects === 'filter') refilter(engine, geometry, affects === 'sensor', write);
  else write();
}

/** Returns the new geometry's id. */
export function addGeometryTo(core: Core, body: BodyRow, data: GeometryData): number {
  const { engine } = core;
  const piece = toPiece(data);
  let geometry: GeometryRow = 0;
  updateMass(core, body, { pieces: [...piecesOf(engine, body), piece] }, () => {
    geometry = addGeometry(engine, body, data, piece, birthOf(engine, data));
  });
  return engine.geometries.get(geometry, GEOMETRY.id);
}

export function removeGeometry(core: Core, geometry: GeometryRow): void {
  const { engine } = core;
  const body = engine.bodyOf(geometry);
  const index = engine.geometriesOfBody.sorted(body).indexOf(geometry);
  const pieces = piecesOf(engine, body).filter((_, place) => place !== index);
  updateMass(core, body, { pieces }, () => removeGeometryRow(engine, geometry));
}
