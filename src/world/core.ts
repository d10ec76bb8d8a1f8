// One world's state, and its step.

import { dropForces } from '../engine/bodies/forces.js';
import { isCarried, poseOf, storeTwist, Twist, twistOf } from '../engine/bodies/motion.js';
import { BEGUN, COLLIDED, Engine, SOLVED, STORED } from '../engine/engine.js';
import { dropPastEvents } from '../engine/events.js';
import { checkEngine } from '../engine/invariants.js';
import { breakJoints } from '../engine/lifecycle/joints.js';
import { Search } from '../engine/queries/search.js';
import { checkBodyCount, rebuildEngine, shapeDataOf } from '../engine/rebuild.js';
import { boundEnergy } from '../engine/solver/energy-bound.js';
import { stirOnBelts, updateSleep, wakePressed, wakeTouched } from '../engine/solver/sleep.js';
import { BODY } from '../engine/tables.js';
import { CairnError } from '../errors.js';
import { Pose, storePose } from '../fixed/pose.js';
import { PhaseChoice } from '../kernel/choice.js';
import { endTick } from '../kernel/phases.js';
import { breakOverloadedWelds } from '../mergesplit/groups/weld-loads.js';
import { mergeCalmBodies } from '../mergesplit/merge/merging.js';
import { checkMergeState, rebuildMergeState } from '../mergesplit/rebuild.js';
import { makeSplits } from '../mergesplit/split/findings.js';
import { splitOnLoad } from '../mergesplit/split/on-load.js';
import { MergeState } from '../mergesplit/state.js';
import { damagedSnapshot } from '../state/bytes.js';
import type { Snapshot } from '../state/snapshot.js';
import { decodeSnapshot, encodeSnapshot } from '../state/snapshot.js';
import { checkRanges, Store } from '../state/store.js';
import { fillTables, storeRows, storeTable } from '../state/stored-tables.js';
import type { Clock, Table } from '../state/table.js';
import { SIMULATION_REVISION } from '../state/versions.js';
import { arrive, stopArrived } from './body/move-to.js';

/** Fewer rows than this are hashed in less time than a call into the kernel takes. */
const MIN_KERNEL_ROWS = 2;
/** With more awake, that call is nothing beside the hash, and not worth a wrong guess. */
const MAX_EAGER_BODIES = 128;

export class Core {
  readonly store: Store;
  readonly engine: Engine;
  readonly merging: MergeState;
  readonly choice: PhaseChoice;
  /** The view for queries, once one has needed it. A step or a restore ends it. */
  openSearch: Search | undefined = undefined;

  constructor(clock: Clock) {
    this.store = new Store(clock);
    this.engine = new Engine(this.store);
    this.merging = new MergeState(this.store, this.engine, () => this.choice.forSearch());
    this.choice = new PhaseChoice(this.store, this.merging);
  }

  get search(): Search {
    this.openSearch ??= new Search(this.engine);
    return this.openSearch;
  }

  step(): void {
    this.openSearch = undefined;
    const { engine, merging } = this;
    if (engine.targets.count > 0) stopArrived(this);
    dropPastEvents(engine);
    engine.beginPass();
    engine.stage = BEGUN;
    // Each repeat wakes a root or frees a child. Neither is undone until the loop has ended, so it repeats at most twice for
    // each body.
    while (engine.stage < STORED) {
      // A repeat may have a whole heap awake.
      this.choice.forStep().advanceStep(merging);
      if (engine.stage === COLLIDED && (wakeTouched(engine) || makeSplits(merging))) engine.stage = BEGUN;
      if (engine.stage === SOLVED && engine.solver.hasWedged) boundEnergy(engine);
      if (
        engine.stage === SOLVED &&
        (wakePressed(engine) ||
          (merging.search.isUrgent && splitOnLoad(merging)) ||
          (merging.hasFragileWelds && breakOverloadedWelds(merging)))
      )
        engine.stage = BEGUN;
    }
    if (engine.stage === STORED) {
      if (engine.targets.count > 0) arrive(this);
      if (engine.materials.count > 0) stirOnBelts(engine);
      mergeCalmBodies(merging);
      if (!merging.search.isUrgent) splitOnLoad(merging);
      breakJoints(engine);
      endTick(engine);
    }
    updateSleep(engine);
    dropForces(engine);
    engine.expectsHash = false;
    this.choice.tidy();
    engine.beginPass();
  }

  hash(): string {
    this.engine.expectsHash = this.engine.awakeBodies.size <= MAX_EAGER_BODIES;
    if (this.store.staleCount >= MIN_KERNEL_ROWS) this.choice.forSearch().refreshDigests(this.merging);
    return this.store.hash();
  }

  check(): void {
    this.store.check();
    checkEngine(this.engine);
    checkMergeState(this.merging);
  }

  snapshot(game: string): Uint8Array {
    return encodeSnapshot(this.stored(game));
  }

  /** What a snapshot holds, before it is made into bytes. */
  stored(game: string): Snapshot {
    const tables = this.store.stateTables.map((table) => storeTable(table, this.storedRows(table, table.rows())));
    return { revision: SIMULATION_REVISION, tables, blobs: shapeDataOf(this.engine.geometries), game };
  }

  /** Some rows of a table, as a snapshot holds them. */
  storedRows(table: Table, rows: readonly number[]): Float64Array {
    const { engine } = this;
    const values = storeRows(table, rows);
    if (table !== engine.bodies) return values;
    // A reader of the lasting part must see each body's own pose and velocity, with no knowledge of groups.
    const [pose, twist] = [new Pose(), new Twist()];
    rows.forEach((body, index) => {
      const at = index * table.schema.stateWidth;
      if (isCarried(engine, body)) storePose(values, at + BODY.position, poseOf(pose, engine, body));
      storeTwist(values, at + BODY.velocity, twistOf(twist, engine, body));
    });
    return values;
  }

  static fromSnapshot(bytes: Uint8Array, clock: Clock): Core {
    const snapshot = decodeSnapshot(bytes);
    const core = new Core(clock);
    const hasWorkingPart = snapshot.revision === SIMULATION_REVISION;
    checkBodyCount(snapshot);
    fillTables(core.store.stateTables, snapshot);
    try {
      for (const table of core.store.stateTables) checkRanges(table);
      core.store.rebuildLists();
      rebuildEngine(core.engine, hasWorkingPart, snapshot.blobs);
      rebuildMergeState(core.merging, hasWorkingPart);
      checkEngine(core.engine);
      checkMergeState(core.merging);
    } catch (error) {
      const isOtherFault = error instanceof CairnError && error.code !== 'invalid-snapshot';
      throw isOtherFault ? damagedSnapshot(error.message.replace(/\.$/, '')) : error;
    }
    return core;
  }
}
