// Makes a generated command as a caller would: through the world's public methods and handles.

import { CairnError, describe } from '../../errors.js';
import { isRecord } from '../../replay/plain-data.js';
import type { Body } from '../../world/body/body.js';
import type { Geometry } from '../../world/body/geometry.js';
import type { BodyOptions, GeometryOptions } from '../../world/body/options.js';
import type { QuatLike } from '../../world/input.js';
import { invalid, readChoice, readInteger, type Vec3Like } from '../../world/input.js';
import type { Joint } from '../../world/joint/joint.js';
import type { JointOptions } from '../../world/joint/types.js';
import type { VehicleControls, WheelOptions } from '../../world/query/vehicle.js';
import { type Checkpoint, World } from '../../world/world.js';

/**
 * A call on a world, as plain data, such as `{ op: 'setVelocity', body: 3, value: [0, 1, 0] }`. A body, geometry, joint
 * or save is named by its place among those that exist, counted round and round, so any command suits any world.
 */
export type WorldCommand = {
  /** The name of the call. The other fields are its arguments. */
  readonly op: string;
} & { readonly [field: string]: unknown };

/** What came of a command. */
export interface CommandOutcome {
  /** The command, with ids for its bodies, geometries and joints, and the index of its save. */
  readonly command: WorldCommand;
  /** What the call returned, with an id for a handle. */
  readonly result?: unknown;
  /** Why nothing was done: the world refused the call, or had nothing to make it on. */
  readonly refusal?: string;
}

interface Save {
  readonly checkpoint: Checkpoint;
  readonly snapshot: Uint8Array;
}

/** A command whose places have become what they name. */
interface Call extends Record<'body' | 'bodyA' | 'bodyB' | 'child' | 'parent', Body>, WorldCommand {
  readonly geometry: Geometry;
  readonly joint: Joint;
  readonly saved: Save;
}

const savesOf = new WeakMap<World, Save[]>();

const bodiesOf = (world: World): Body[] => world.bodies();
const CANDIDATES: Readonly<Record<string, (world: World) => readonly object[]>> = {
  body: bodiesOf,
  bodyA: bodiesOf,
  bodyB: bodiesOf,
  child: bodiesOf,
  parent: bodiesOf,
  geometry: (world) => world.bodies().flatMap((body) => body.geometries),
  joint: (world) => world.joints(),
  saved: (world) => savesOf.get(world) ?? [],
};

/** Every other op is a method of its body, geometry or joint. */
const CALLS: Readonly<Record<string, (world: World, call: Call) => unknown>> = {
  createBody: (world, { options }) => world.createBody(options as BodyOptions).id,
  removeBody: (world, { body }) => world.removeBody(body),
  addGeometry: (_, { body, options }) => body.addGeometry(options as GeometryOptions).id,
  removeGeometry: (_, { geometry }) => geometry.body.removeGeometry(geometry),
  createJoint: (world, { bodyA, bodyB, options }) =>
    world.createJoint({ ...(options as JointOptions), bodyA, bodyB }).id,
  removeJoint: (world, { joint }) => world.removeJoint(joint),
  merge: (world, { child, parent, breakable, breakImpulse }) =>
    world.mergeSplit.merge(child, parent, { breakable: breakable as boolean, breakImpulse: breakImpulse as number }),
  setBodyEnabled: (_, { body, value }) => body.setEnabled(value as boolean),
  moveTo: (_, { body, position, rotation }) => body.moveTo(position as Vec3Like, rotation as QuatLike),
  driveVehicle: (world, { body, wheels, controls }) =>
    world.driveVehicle(body, wheels as WheelOptions[], controls as VehicleControls).isGrounded,
  split: (world, { child }) => world.mergeSplit.split(child),
  setMergeSplit: (world, { value }) => world.mergeSplit.setEnabled(value as boolean),
  setGravity: (world, { value }) => world.setGravity(value as Vec3Like),
  random: (world) => world.random.next(),
  save(world) {
    const save = { checkpoint: world.checkpoint(), snapshot: world.snapshot() };
    savesOf.set(world, [...(savesOf.get(world) ?? []), save]);
  },
};

/**
 * Makes one command of `arbitraries.commands`. A value that the world refuses is an outcome and not an error, but this
 * throws `'broken-invariant'` if the refusal changed anything.
 */
export function runCommand(world: World, command: WorldCommand): CommandOutcome {
  if (!(world instanceof World)) throw invalid('world', world, 'a World');
  if (!isRecord(command) || typeof command.op !== 'string') throw invalid('command', command, 'an object with an op');
  const [call, named]: Record<string, unknown>[] = [{ ...command }, { ...command }];
  for (const field of Object.keys(CANDIDATES).filter((name) => name in command)) {
    const candidates = CANDIDATES[field](world);
    if (candidates.length === 0) return { command, refusal: `There is nothing to take as its ${field}.` };
    const index = readInteger(field, command[field], 0, Number.MAX_SAFE_INTEGER) % candidates.length;
    call[field] = candidates[index];
    named[field] = Reflect.get(candidates[index], 'id') ?? index;
  }
  return { command: named as WorldCommand, ...make(world, call as Call) };
}

export function ticksOf({ ticks = 1 }: WorldCommand): number {
  return readInteger('ticks', ticks, 0, Number.MAX_SAFE_INTEGER);
}

function make(world: World, call: Call): Omit<CommandOutcome, 'command'> {
  // Neither may ever be refused.
  if (call.op === 'step') for (let left = ticksOf(call); left > 0; left--) world.step();
  else if (call.op === 'restore')
    world.restore(call.saved?.[readChoice('from', call.from, ['checkpoint', 'snapshot'])]);
  else return orRefusal(world, call.op, methodOf(world, call));
  return {};
}

function methodOf(world: World, call: Call): () => unknown {
  if (Object.hasOwn(CALLS, call.op)) return () => CALLS[call.op](world, call);
  const handle = call.body ?? call.geometry ?? call.joint;
  const method = handle && /^(set|apply)[A-Z]/.test(call.op) && Reflect.get(handle, call.op);
  if (typeof method === 'function') return () => method.call(handle, call.value, call.point);
  throw new CairnError('invalid-argument', `There is no command ${describe(call.op)} with these fields.`);
}

function orRefusal(world: World, op: string, attempt: () => unknown): Omit<CommandOutcome, 'command'> {
  const hash = world.hash();
  try {
    return { result: attempt() };
  } catch (cause) {
    if (!(cause instanceof CairnError && ['out-of-range', 'invalid-argument'].includes(cause.code))) throw cause;
    if (world.hash() === hash) return { refusal: cause.message };
    throw new CairnError('broken-invariant', `${op} was refused, but changed the world. ${cause.message}`, { cause });
  }
}
