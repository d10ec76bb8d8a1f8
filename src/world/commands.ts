// Every change from outside is a command: plain data that is checked, rounded, and applied here and nowhere else.

import { removeBodyRow } from '../engine/lifecycle/bodies.js';
import { removeJointRow, wakeJoint } from '../engine/lifecycle/joints.js';
import type { BodyRow, GeometryRow, JointRow } from '../engine/tables.js';
import { WORLD, WORLD_ROW } from '../engine/tables.js';
import { CairnError, describe } from '../errors.js';
import { equals, store, Vector } from '../fixed/vector.js';
import { feelNewGravity, removeFromGroups, setEnabled } from '../mergesplit/edits.js';
import { split, weld } from '../mergesplit/groups/welds.js';
import type { TableRow } from '../state/schema.js';
import type { Table } from '../state/table.js';
import { createBody } from './body/create.js';
import { addGeometryTo, removeGeometry, setBodyOption, setMaterial } from './body/edit.js';
import type { BodyOptionName, MaterialAttribute } from './body/options.js';
import {
  BODY_READERS,
  MATERIAL_ATTRIBUTES,
  readBody,
  readGeometry,
  readGravity,
  readPosition,
} from './body/options.js';
import { push, readScaled } from './body/push.js';
import type { Core } from './core.js';
import { invalid, readBoolean, readInteger, readOptions, toVector } from './input.js';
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
import { drawWord } from './random.js';

/** As the recorder logs it: `op` names the call, bodies are ids, and numbers are ordinary ones, already rounded. */
export type Command = { readonly op: string } & { readonly [field: string]: unknown };

type Readers<Fields> = { [Name in keyof Fields]: (value: unknown) => Fields[Name] };

interface Definition {
  readonly keys: readonly string[];
  readonly readers: Readers<Record<string, unknown>>;
  readonly apply: (core: Core, command: never) => unknown;
}

const definitions = new Map<string, Definition>();

function define<Fields>(op: string, readers: Readers<Fields>, apply: (core: Core, command: Fields) => unknown): void {
  definitions.set(op, { keys: ['op', ...Object.keys(readers)], readers: readers as Definition['readers'], apply });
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
);
define('removeGeometry', { geometry: readId }, (core, { geometry }) =>
  removeGeometry(core, geometryRow(core, geometry)),
);

for (const name of Object.keys(BODY_READERS) as BodyOptionName[]) {
  define(
    setterOf(name),
    { body: readId, value: (value): unknown => BODY_READERS[name](name, value) },
    (core, { body, value }) => setBodyOption(core, bodyRow(core, body), name, value),
  );
}
for (const [name, attribute] of Object.entries<MaterialAttribute>(MATERIAL_ATTRIBUTES)) {
  define(
    setterOf(name),
    { geometry: readId, value: (value) => attribute.read(name, value) },
    (core, { geometry, value }) => setMaterial(core, geometryRow(core, geometry), attribute, value),
  );
}
for (const [op, field, isImpulse, isAngular] of [
  ['applyForce', 'force', false, false],
  ['applyTorque', 'torque', false, true],
  ['applyImpulse', 'impulse', true, false],
  ['applyAngularImpulse', 'angularImpulse', true, true],
] as const) {
  const readPoint = (value: unknown): number[] | undefined =>
    value === undefined || isAngular ? undefined : readPosition('point', value);
  define(
    op,
    { body: readId, value: (value) => readScaled(field, value), point: readPoint },
    (core, { body, value, point }) => push(core, bodyRow(core, body), { isImpulse, isAngular, value, point }),
  );
}

define('createJoint', { options: readJoint }, (core, { options }) =>
  createJoint(core, bodyRow(core, options.bodyA), bodyRow(core, options.bodyB), options),
);
define('removeJoint', { joint: readId }, (core, { joint }) => removeJointRow(core.engine, jointRow(core, joint)));
define('setEnabled', { joint: readId, value: (value) => readBoolean('enabled', value) }, (core, { joint, value }) =>
  enableJoint(core, jointRow(core, joint), value),
);

function defineControl<Data>(
  name: string,
  read: (field: string, value: unknown) => Data,
  writerOf: (type: JointType, data: Data) => Writer,
): void {
  define(setterOf(name), { joint: readId, value: (value) => read(name, value) }, (core, { joint, value }) => {
    const row = jointRow(core, joint);
    if (!writeControls(core.engine, row, [writerOf(jointTypeOf(core.engine, row), value)])) return;
    wakeJoint(core.engine, row);
  });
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
  { child: readId, parent: readId, breakable: (value) => readBoolean('breakable', value) },
  (core, command) => weld(core.merging, bodyRow(core, command.child), bodyRow(core, command.parent), command.breakable),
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

const OPS_THAT_REMAKE_WELDS = new Set([
  'setPosition',
  'setRotation',
  'setType',
  'setMass',
  'setDensity',
  'addGeometry',
]);

/** Whether a command may prove a group too large only after it has begun to take groups apart. */
export function mayFailLate({ merging }: Core, { op }: Command): boolean {
  return op === 'merge' || (merging.welds.count > 0 && OPS_THAT_REMAKE_WELDS.has(op));
}
