// Every change from outside is a command: plain data that is checked, rounded, and applied here and nowhere else.

import { removeBodyRow } from '../engine/lifecycle/bodies.js';
import { removeJointRow, wakeJoint } from '../engine/lifecycle/joints.js';
import { LEAVING, NOT_PASSING } from '../engine/queries/character/passage.js';
import type { BodyRow, GeometryRow, JointRow } from '../engine/tables.js';
import { BODY, DYNAMIC, STATIC, WORLD, WORLD_ROW } from '../engine/tables.js';
import { CairnError, describe } from '../errors.js';
import { equals, store, Vector } from '../fixed/vector.js';
import { feelNewGravity, removeFromGroups, setEnabled } from '../mergesplit/edits.js';
import { weldOf } from '../mergesplit/groups/clusters.js';
import { split, weld } from '../mergesplit/groups/welds.js';
import type { TableRow } from '../state/schema.js';
import type { Table } from '../state/table.js';
import { createBody } from './body/create.js';
import { addGeometryTo, bodySetterOf, enableBody, removeGeometry, setMaterial, setRareMaterial } from './body/edit.js';
import { RARE_MATERIALS, RARE_NAMES } from './body/materials.js';
import { moveTo } from './body/move-to.js';
import type { BodyOptionName, MaterialAttribute } from './body/options.js';
import {
  BODY_READERS,
  MATERIAL_ATTRIBUTES,
  readBody,
  readGeometry,
  readGravity,
  readPosition,
  readQuaternion,
} from './body/options.js';
import { push, readScaled } from './body/push.js';
import type { Core } from './core.js';
import { invalid, readBoolean, readInteger, readOptions, readRounded, toFixed, toVector } from './input.js';
import {
  limitsWriter,
  motorWriter,
  springWriter,
  steeringWriter,
  type Writer,
  writeControls,
} from './joint/controls.js';
import { createJoint, enableJoint } from './joint/create.js';
import type { JointType } from './joint/definitions.js';
import { jointTypeOf } from './joint/definitions.js';
import { readJoint, readLimits, readMotor, readSpring, readSteering } from './joint/options.js';
import { drive, readControls, readWheels } from './query/vehicle.js';
import { drawWord } from './random.js';

/** As the recorder logs it: `op` names the call, bodies are ids, and numbers are ordinary ones, already rounded. */
export type Command = { readonly op: string } & { readonly [field: string]: unknown };

type Readers<Fields> = { [Name in keyof Fields]: (value: unknown) => Fields[Name] };

interface Definition {
  readonly keys: readonly string[];
  readonly readers: Readers<Record<string, unknown>>;
  readonly apply: (core: Core, command: never) => unknown;
  readonly mayFailLate: ((core: Core, command: never) => boolean) | undefined;
}

const definitions = new Map<string, Definition>();

/** `mayFailLate` says whether it may prove a group too large only after it has begun to take groups apart. */
function define<Fields>(
  op: string,
  readers: Readers<Fields>,
  apply: (core: Core, command: Fields) => unknown,
  mayFailLate?: (core: Core, command: Fields) => boolean,
): void {
  const keys = ['op', ...Object.keys(readers)];
  definitions.set(op, { keys, readers: readers as Definition['readers'], apply, mayFailLate });
}

function readId(value: unknown): number {
  return readInteger('An id', value, 1, Number.MAX_SAFE_INTEGER);
}

function rowIn<Name extends string>(table: Table<Name>, kind: string, id: number): TableRow<Name> {
  const row = table.find(id);
  if (row === 0)
    throw new CairnError('invalid-handle', `There is no ${kind} with id ${id}: it was removed, or never made.`);
  return row;
}

function bodyRow({ engine }: Core, id: number): BodyRow {
  return rowIn(engine.bodies, 'body', id);
}

function geometryRow({ engine }: Core, id: number): GeometryRow {
  return rowIn(engine.geometries, 'geometry', id);
}

function jointRow({ engine }: Core, id: number): JointRow {
  return rowIn(engine.joints, 'joint', id);
}

const ROW_FINDERS = { body: bodyRow, geometry: geometryRow, joint: jointRow };

/**
 * A command that gives one value to one thing. Games make these at every tick, so a handle, which knows its row, runs the
 * parts itself, and the command is put together only for those who watch.
 */
export interface Call<Value = unknown> {
  readonly kind: keyof typeof ROW_FINDERS;
  /** The value's name, for errors. */
  readonly field: string;
  read(field: string, value: unknown): Value;
  apply(core: Core, row: number, value: Value, point: number[] | undefined): void;
  readonly readPoint?: (value: unknown) => number[] | undefined;
  readonly mayFailLate?: (core: Core, row: number) => boolean;
}

export const CALLS = new Map<string, Call>();

function defineCall<Value>(op: string, { kind, field, read, apply, readPoint, mayFailLate }: Call<Value>): void {
  CALLS.set(op, { kind, field, read, apply, readPoint, mayFailLate });
  const readValue = (value: unknown): Value => read(field, value);
  const rowOf = (core: Core, command: Record<string, unknown>): number =>
    ROW_FINDERS[kind](core, command[kind] as number);
  define<Record<string, unknown>>(
    op,
    { [kind]: readId, value: readValue, ...(readPoint && { point: readPoint }) },
    (core, command) => apply(core, rowOf(core, command), command.value as Value, command.point as number[] | undefined),
    mayFailLate && ((core, command) => mayFailLate(core, rowOf(core, command))),
  );
}

/** What `readCommand` would give for a call that has been read. */
export function commandOf(op: string, { kind }: Call, id: number, value: unknown, point: unknown): Command {
  if (kind === 'geometry') return { op, geometry: id, value };
  if (kind === 'joint') return { op, joint: id, value };
  return point === undefined ? { op, body: id, value } : { op, body: id, value, point };
}

/** Moving such a body, or changing its type, makes welds again. */
function hasWelds({ engine, merging }: Core, body: BodyRow): boolean {
  return engine.bodies.link(body, BODY.firstWeld) !== 0 || weldOf(merging, body) !== 0;
}

/** So does changing its mass, if it is dynamic. */
function weighsOnWelds(core: Core, body: BodyRow): boolean {
  return core.engine.typeOf(body) === DYNAMIC && hasWelds(core, body);
}

/** `setLinearDamping` for `linearDamping`. */
function setterOf(option: string): string {
  return `set${option[0].toUpperCase()}${option.slice(1)}`;
}

define('createBody', { options: (value) => readBody('A body', value) }, (core, { options }) =>
  createBody(core, options),
);
define('removeBody', { body: readId }, (core, { body }) => {
  const row = bodyRow(core, body);
  removeFromGroups(core.merging, row);
  removeBodyRow(core.engine, row);
});
define(
  'addGeometry',
  { body: readId, options: (value) => readGeometry('geometry', value) },
  (core, { body, options }) => addGeometryTo(core, bodyRow(core, body), options),
  (core, { body }) => weighsOnWelds(core, bodyRow(core, body)),
);
define('removeGeometry', { geometry: readId }, (core, { geometry }) =>
  removeGeometry(core, geometryRow(core, geometry)),
);

const LATE_FAILURES: { [Name in BodyOptionName]?: Call['mayFailLate'] } = {
  position: hasWelds,
  rotation: hasWelds,
  type: hasWelds,
  mass: weighsOnWelds,
  inertia: weighsOnWelds,
};
for (const field of Object.keys(BODY_READERS) as BodyOptionName[]) {
  const [read, apply, mayFailLate] = [BODY_READERS[field], bodySetterOf(field), LATE_FAILURES[field]];
  defineCall(setterOf(field), { kind: 'body', field, read, apply, mayFailLate } as Call);
}
for (const [field, attribute] of Object.entries<MaterialAttribute>(MATERIAL_ATTRIBUTES)) {
  defineCall(setterOf(field), {
    kind: 'geometry',
    field,
    read: attribute.read,
    apply: (core, geometry, value) => setMaterial(core, geometry, attribute, value),
    mayFailLate:
      attribute.affects === 'mass' ? (core, geometry) => weighsOnWelds(core, core.engine.bodyOf(geometry)) : undefined,
  });
}
for (const field of RARE_NAMES) {
  defineCall<unknown>(setterOf(field), {
    kind: 'geometry',
    field,
    read: RARE_MATERIALS[field].read,
    apply: (core, geometry, value) => setRareMaterial(core, geometry, field, value),
  });
}
defineCall('setBodyEnabled', { kind: 'body', field: 'enabled', read: readBoolean, apply: enableBody });
defineCall('setPassage', {
  kind: 'body',
  field: 'passage',
  read: (field, value) => readInteger(field, value, NOT_PASSING, LEAVING),
  apply: ({ engine }, body, value) => engine.bodies.set(body, BODY.passage, value),
});
define(
  'moveTo',
  {
    body: readId,
    position: (value) => readPosition('position', value),
    rotation: (value) => (value === undefined ? undefined : readQuaternion('rotation', value)),
  },
  (core, { body, position, rotation }) => moveTo(core, bodyRow(core, body), position, rotation),
);
for (const [op, field, how] of [
  ['applyForce', 'force', { isImpulse: false, isAngular: false }],
  ['applyTorque', 'torque', { isImpulse: false, isAngular: true }],
  ['applyImpulse', 'impulse', { isImpulse: true, isAngular: false }],
  ['applyAngularImpulse', 'angularImpulse', { isImpulse: true, isAngular: true }],
] as const) {
  defineCall(op, {
    kind: 'body',
    field,
    read: readScaled,
    readPoint: (value) => (value === undefined || how.isAngular ? undefined : readPosition('point', value)),
    apply: (core, body, value, point) => push(core, body, how, value, point),
  });
}

define(
  'driveVehicle',
  { body: readId, wheels: readWheels, controls: readControls },
  (core, { body, wheels, controls }) => drive(core, bodyRow(core, body), wheels, controls),
);

define('createJoint', { options: readJoint }, (core, { options }) =>
  createJoint(core, bodyRow(core, options.bodyA), bodyRow(core, options.bodyB), options),
);
define('removeJoint', { joint: readId }, (core, { joint }) => removeJointRow(core.engine, jointRow(core, joint)));
defineCall('setEnabled', { kind: 'joint', field: 'enabled', read: readBoolean, apply: enableJoint });

function defineControl<Data>(
  field: string,
  read: (field: string, value: unknown) => Data,
  writerOf: (type: JointType, data: Data) => Writer,
): void {
  const apply = ({ engine }: Core, joint: JointRow, value: Data): void => {
    if (writeControls(engine, joint, [writerOf(jointTypeOf(engine, joint), value)])) wakeJoint(engine, joint);
  };
  defineCall(setterOf(field), { kind: 'joint', field, read, apply });
}

defineControl('limits', readLimits, limitsWriter);
defineControl('motor', readMotor, motorWriter);
defineControl('spring', readSpring, springWriter);
defineControl('steering', readSteering, steeringWriter);

define('setGravity', { value: (value) => readGravity('gravity', value) }, ({ engine, merging }, { value }) => {
  if (equals(engine.gravity(new Vector()), toVector(value))) return;
  store(engine.world.edit(WORLD_ROW), WORLD_ROW + WORLD.gravity, toVector(value));
  feelNewGravity(merging);
});
define('random', {}, ({ engine }) => drawWord(engine));

define('setMergeSplit', { value: (value) => readBoolean('enabled', value) }, ({ merging }, { value }) =>
  setEnabled(merging, value),
);
define(
  'merge',
  {
    child: readId,
    parent: readId,
    breakable: (value) => readBoolean('breakable', value),
    breakImpulse: (value) => (value === undefined ? undefined : readRounded('breakImpulse', value, 1e-6, 1e8)),
  },
  (core, { child, parent, breakable, breakImpulse = 0 }) =>
    weld(core.merging, bodyRow(core, child), bodyRow(core, parent), {
      isBreakable: breakable,
      breakImpulse: toFixed(breakImpulse),
    }),
  (core, { parent }) => core.engine.typeOf(bodyRow(core, parent)) !== STATIC,
);
define('split', { child: readId }, (core, { child }) => split(core.merging, bodyRow(core, child), 'call'));

/** Checks and rounds a command from anywhere. Reading the result again gives the same. */
export function readCommand(given: unknown): Command {
  const op = (given as { op?: unknown } | null | undefined)?.op;
  if (typeof op !== 'string') throw invalid("A command's op", op, 'a string');
  const definition = definitions.get(op);
  if (!definition) throw new CairnError('invalid-argument', `There is no command ${describe(op)}.`);
  const fields = readOptions(op, given, definition.keys);
  const command: Record<string, unknown> = { op };
  for (const name in definition.readers) {
    const value = definition.readers[name](fields[name]);
    if (value !== undefined) command[name] = value;
  }
  return command as Command;
}

export function applyCommand(core: Core, command: Command): unknown {
  return definitions.get(command.op)?.apply(core, command as never);
}

export function mayFailLate(core: Core, command: Command): boolean {
  return definitions.get(command.op)?.mayFailLate?.(core, command as never) ?? false;
}
