// Changes to a body or a geometry. Writing the value that it already has does nothing, so nothing splits or wakes.

import { piecesOf } from '../../engine/bodies/extent.js';
import { checkSizes, KILOGRAM, measureBody } from '../../engine/bodies/limits.js';
import { type Piece, storeOwnProperties } from '../../engine/bodies/mass.js';
import { poseOf, Twist, twistOf } from '../../engine/bodies/motion.js';
import type { Engine } from '../../engine/engine.js';
import { refilter, removeGeometryRow, setBodyType } from '../../engine/lifecycle/bodies.js';
import { BODY, DYNAMIC, GEOMETRY, ROTATION_LOCKS, TRANSLATION_LOCKS } from '../../engine/tables.js';
import { Pose, setAxes } from '../../fixed/pose.js';
import { copyQuaternion, sameRotation } from '../../fixed/quaternion.js';
import { copy, equals, load, shiftBy, Vector } from '../../fixed/vector.js';
import { editAlone, freeSurroundings, setMotion, teleport } from '../../mergesplit/edits.js';
import { split } from '../../mergesplit/groups/welds.js';
import type { Core } from '../core.js';
import { toFixed } from '../input.js';
import {
  addGeometry,
  birthOf,
  MATERIAL_COLUMNS,
  toLockBits,
  toMaterialValue,
  toMotion,
  toPiece,
  toPose,
  toVector,
} from './create.js';
import { BODY_TYPES, type BodyData, type GeometryData, type MaterialData, MERGE_OPTIONS } from './options.js';

/** What a body's mass properties follow from. */
interface Makeup {
  readonly type: number;
  readonly pieces: readonly Piece[];
  readonly mass: number | undefined;
  readonly center: Vector | undefined;
}

function makeupOf(engine: Engine, body: number): Makeup {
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

/** Checks a new makeup; then, with the body on its own, runs `change` and stores the new mass properties. */
function remake({ engine, merging }: Core, body: number, changes: Partial<Makeup>, change?: () => void): void {
  const previous = makeupOf(engine, body);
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

function setAttribute({ engine, merging }: Core, body: number, column: number, value: number): void {
  if (engine.bodies.get(body, column) !== value) editAlone(merging, body, () => engine.bodies.set(body, column, value));
}

function setLocks(core: Core, body: number, keptMask: number, bits: number): void {
  setAttribute(core, body, BODY.locks, (core.engine.bodies.link(body, BODY.locks) & keptMask) | bits);
}

function setOneMotion(
  { engine, merging }: Core,
  body: number,
  field: 'velocity' | 'angularVelocity',
  value: number[],
): void {
  const twist = twistOf(new Twist(), engine, body);
  const part = field === 'velocity' ? twist.linear : twist.angular;
  const wanted = toMotion(engine, engine.typeOf(body), field, value);
  if (equals(shiftBy(new Vector(), part, -12), toVector(value))) return;
  copy(part, wanted);
  setMotion(merging, body, twist);
}

type Setters = {
  [Name in Exclude<keyof BodyData, 'geometries'>]: (
    core: Core,
    body: number,
    value: NonNullable<BodyData[Name]>,
  ) => void;
};

export const BODY_SETTERS: Setters = {
  type(core, body, value) {
    const type = BODY_TYPES.indexOf(value);
    if (type !== core.engine.typeOf(body)) remake(core, body, { type }, () => setBodyType(core.engine, body, type));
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
    if (mass !== core.engine.bodies.get(body, BODY.mass)) remake(core, body, { mass });
    else core.engine.bodies.set(body, BODY.hasGivenMass, 1);
  },
  centerOfMass(core, body, value) {
    const { bodies } = core.engine;
    const center = toVector(value);
    if (!equals(center, load(new Vector(), bodies.data, body + BODY.localCenterOfMass))) remake(core, body, { center });
    else bodies.set(body, BODY.hasGivenCenter, 1);
  },
  linearDamping: (core, body, value) => setAttribute(core, body, BODY.linearDamping, toFixed(value)),
  angularDamping: (core, body, value) => setAttribute(core, body, BODY.angularDamping, toFixed(value)),
  gravityScale: (core, body, value) => setAttribute(core, body, BODY.gravityScale, toFixed(value)),
  lockRotation: (core, body, value) => setLocks(core, body, TRANSLATION_LOCKS, toLockBits(value) << 3),
  lockTranslation: (core, body, value) => setLocks(core, body, ROTATION_LOCKS, toLockBits(value)),
  merge({ engine, merging }, body, value) {
    if (engine.bodies.get(body, BODY.merge) === MERGE_OPTIONS.indexOf(value)) return;
    freeSurroundings(merging, body);
    engine.bodies.set(body, BODY.merge, MERGE_OPTIONS.indexOf(value));
  },
  tag: ({ engine }, body, value) => engine.bodies.set(body, BODY.tag, value),
};

export function setMaterial(core: Core, geometry: number, name: keyof MaterialData, given: number | boolean): void {
  const { engine, merging } = core;
  const [body, column, value] = [engine.bodyOf(geometry), MATERIAL_COLUMNS[name], toMaterialValue(name, given)];
  if (engine.geometries.get(geometry, column) === value) return;
  const write = (): void => engine.geometries.set(geometry, column, value);
  if (name === 'density') {
    const index = engine.geometriesOfBody.sorted(body).indexOf(geometry);
    const pieces = piecesOf(engine, body).map((piece, place) =>
      place === index ? { ...piece, density: value } : piece,
    );
    remake(core, body, { pieces }, write);
    return;
  }
  freeSurroundings(merging, body);
  if (name === 'sensor' || name === 'category' || name === 'mask') refilter(engine, geometry, name === 'sensor', write);
  else write();
}

/** Returns the new geometry's id. */
export function addGeometryTo(core: Core, body: number, data: GeometryData): number {
  const { engine } = core;
  const piece = toPiece(data);
  let geometry = 0;
  remake(core, body, { pieces: [...piecesOf(engine, body), piece] }, () => {
    geometry = addGeometry(engine, body, data, piece, birthOf(engine, data));
  });
  return engine.geometries.get(geometry, GEOMETRY.id);
}

export function removeGeometry(core: Core, geometry: number): void {
  const { engine } = core;
  const body = engine.bodyOf(geometry);
  const index = engine.geometriesOfBody.sorted(body).indexOf(geometry);
  const pieces = piecesOf(engine, body).filter((_, place) => place !== index);
  remake(core, body, { pieces }, () => removeGeometryRow(engine, geometry));
}
