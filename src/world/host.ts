// What stands behind a World: its state, and the one door through which that state changes.

import { expectShapes } from '../engine/shapes/build.js';
import { WORLD, WORLD_ROW } from '../engine/tables.js';
import { CairnError, describe } from '../errors.js';
import { setChecking } from '../fixed/rounding.js';
import { StoreImage } from '../state/store.js';
import { Body } from './body/body.js';
import { Geometry } from './body/geometry.js';
import { applyCommand, CALLS, type Call, type Command, commandOf, mayFailLate, readCommand } from './commands.js';
import { Core } from './core.js';
import type { WorldEvent } from './events.js';
import { Handles } from './handles.js';
import { Joint } from './joint/joint.js';
import { Rosters } from './rosters.js';
import type { ReadonlyWorld } from './world.js';

/** Each is called once the thing has succeeded. */
export interface WorldObserver {
  command(command: Command): void;
  stepped(): void;
  restored(): void;
}

const EDITING_RULE = 'It changes only inside setup and update, so that every peer makes the same change.';

export class Host {
  core: Core;
  readonly isChecked: boolean;
  readonly observers = new Set<WorldObserver>();
  /** 'edit' allows commands, but no step or restore. 'read' allows none of them. */
  access: 'all' | 'edit' | 'read' = 'all';
  /** False where no caller can keep a handle. A WeakRef holds on until the running task ends, however long that is. */
  revivesHandles = true;
  /** Set for restores that go to look at another tick and come back, which neither handles nor observers should notice. */
  isVisiting = false;
  readonly bodyHandles = new Handles(this, 'body', Body);
  readonly geometryHandles = new Handles(this, 'geometry', Geometry);
  readonly jointHandles = new Handles(this, 'joint', Joint);
  readonly rosters = new Rosters(this);
  /** The last step's events, once someone has asked for them. */
  events: readonly WorldEvent[] | undefined;
  private readonly undoImage = new StoreImage();

  constructor(core: Core, isChecked: boolean) {
    this.core = core;
    this.isChecked = isChecked;
  }

  /** Checks a command from anywhere, applies it, and returns its result. If it throws, nothing has changed. */
  run(given: unknown): unknown {
    if (this.access === 'read') throw readOnly(EDITING_RULE);
    const command = readCommand(given);
    const { core } = this;
    const needsUndo = mayFailLate(core, command);
    if (needsUndo) core.store.saveTo(this.undoImage);
    const wasChecking = setChecking(this.isChecked);
    let result: unknown;
    try {
      result = applyCommand(core, command);
    } catch (error) {
      if (needsUndo) core.store.restoreFrom(this.undoImage);
      core.engine.mayHaveIdleContacts = true;
      throw error;
    } finally {
      setChecking(wasChecking);
      core.engine.beginPass();
    }
    core.choice.preloadShapes(this.isChecked);
    if (this.observers.size > 0) this.report(command);
    return result;
  }

  /** Does what `run` would for one of `CALLS`, on a thing whose row is known. */
  call(op: string, id: number, row: number, given: unknown, givenPoint: unknown): void {
    if (this.access === 'read') throw readOnly(EDITING_RULE);
    const { core } = this;
    const call = CALLS.get(op) as Call;
    if (call.mayFailLate?.(core, row)) {
      this.run(commandOf(op, call, id, given, givenPoint));
      return;
    }
    const value = call.read(call.field, given);
    const point = call.readPoint?.(givenPoint);
    const wasChecking = setChecking(this.isChecked);
    try {
      call.apply(core, row, value, point);
    } finally {
      setChecking(wasChecking);
      core.engine.beginPass();
    }
    if (this.observers.size > 0) this.report(commandOf(op, call, id, value, point));
  }

  private report(command: Command): void {
    for (const observer of this.observers) observer.command(command);
  }

  step(): void {
    this.demandAccess();
    this.events = undefined;
    const wasChecking = setChecking(this.isChecked);
    try {
      this.core.step();
      if (this.isChecked) this.core.check();
    } finally {
      setChecking(wasChecking);
    }
    if (this.observers.size > 0) for (const observer of this.observers) observer.stepped();
  }

  snapshot(game: string): Uint8Array {
    return this.core.snapshot(game);
  }

  restore(source: Uint8Array | StoreImage): void {
    this.demandAccess();
    const previousIds = this.lastIds();
    this.rosters.closeAll();
    if (source instanceof StoreImage) this.core.store.restoreFrom(source);
    else {
      expectShapes(this.core.engine.geometries.attachments);
      this.core = Core.fromSnapshot(source, this.core.store.clock);
    }
    this.core.openSearch = undefined;
    this.core.engine.mayHaveIdleContacts = true;
    this.core.engine.beginPass();
    this.core.choice.preloadShapes(this.isChecked);
    this.events = undefined;
    if (this.isVisiting) return;
    const ids = this.lastIds();
    this.bodyHandles.endBetween(ids[0], previousIds[0]);
    this.geometryHandles.endBetween(ids[1], previousIds[1]);
    this.jointHandles.endBetween(ids[2], previousIds[2]);
    for (const observer of this.observers) observer.restored();
  }

  private lastIds(): number[] {
    return [WORLD.lastBodyId, WORLD.lastGeometryId, WORLD.lastJointId].map((column) =>
      this.core.engine.world.get(WORLD_ROW, column),
    );
  }

  private demandAccess(): void {
    if (this.access !== 'all') throw readOnly('Only the simulation steps and restores it.');
  }
}

function readOnly(rule: string): CairnError {
  return new CairnError('read-only', `This world belongs to a simulation. ${rule}`);
}

const hosts = new WeakMap<object, Host>();

export function adoptHost(world: ReadonlyWorld, host: Host): Host {
  hosts.set(world, host);
  return host;
}

export function hostOf(world: ReadonlyWorld): Host {
  const host = hosts.get(world);
  if (!host) throw new CairnError('invalid-argument', `Expected a World, but got ${describe(world)}.`);
  return host;
}
