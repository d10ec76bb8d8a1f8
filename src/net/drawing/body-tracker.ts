// Which bodies a renderer must build and drop. It compares the world with what it last reported, so it makes no
// difference how the world got there: by steps, a rollback or a snapshot.
import { BODY, GEOMETRY } from '../../engine/tables.js';
import { grown } from '../../state/arrays.js';
import { digestNumbers } from '../../state/digest.js';
import { PAGE_ROWS, type Table } from '../../state/table.js';
import { type Host, hostOf } from '../../world/host.js';
import { invalid } from '../../world/input.js';
import { type ReadonlyWorld, World } from '../../world/world.js';

/** What a renderer must do to hold the world's bodies: first drop `removed`, then build `created`. */
export interface BodyChanges {
  /** The ids of the bodies that are new since the last update, in order. The first update gives all of them. */
  readonly created: readonly number[];
  /** The ids of those that are gone. An id is in both lists if it is now another body's, has another type, other geometries or sensors, or was enabled or disabled. */
  readonly removed: readonly number[];
}

const NO_CHANGES: BodyChanges = Object.freeze({ created: Object.freeze([]), removed: Object.freeze([]) });
const QUATERNION_WIDTH = 4;
/** Odd, so that changes to two columns do not cancel. */
const MIXER = 0x2545_f491;
const lanes = new Int32Array(2);

/** For each row of a table as it last was: the body that it is part of, and a positive digest of what it is. */
class RowMarks {
  private readonly ownerColumn: number;
  /** Of 32 bits at most. */
  private readonly markedColumns: readonly number[];
  /** The columns up to this one never change in a row's life. */
  private readonly fixedWidth: number;
  private stamps = new Float64Array(0);
  private owners = new Float64Array(0);
  private marks = new Float64Array(0);

  constructor(ownerColumn: number, markedColumns: readonly number[], fixedWidth: number) {
    this.ownerColumn = ownerColumn;
    this.markedColumns = markedColumns;
    this.fixedWidth = fixedWidth;
  }

  /** Reads the pages that have been written to, and passes on each mark that goes, negated, and each that comes. */
  update({ data, stride, pageStamps }: Table, add: (body: number, mark: number) => void): void {
    this.stamps = grown(this.stamps, pageStamps.length);
    this.owners = grown(this.owners, this.stamps.length * PAGE_ROWS);
    this.marks = grown(this.marks, this.stamps.length * PAGE_ROWS);
    const { stamps, owners, marks, markedColumns } = this;
    for (let page = 0; page < stamps.length; page++) {
      const stamp = page < pageStamps.length ? pageStamps[page] : 0;
      if (stamp === stamps[page]) continue;
      stamps[page] = stamp;
      for (let index = page * PAGE_ROWS; index < (page + 1) * PAGE_ROWS; index++) {
        const row = index * stride;
        const owner = row < data.length ? data[row + this.ownerColumn] : 0;
        if (owner !== 0) digestNumbers(lanes, 0, data, row, row + this.fixedWidth);
        for (let at = 0; owner !== 0 && at < markedColumns.length; at++)
          lanes[0] = Math.imul(lanes[0] ^ data[row + markedColumns[at]], MIXER);
        const mark = owner === 0 ? 0 : (lanes[0] >>> 0) + 1;
        if (owner === owners[index] && mark === marks[index]) continue;
        if (owners[index] !== 0) add(owners[index], -marks[index]);
        if (owner !== 0) add(owner, mark);
        owners[index] = owner;
        marks[index] = mark;
      }
    }
  }
}

/** @internal Reads this engine's tables, so it costs what has changed. */
class TableWatch {
  private readonly host: Host;
  private readonly bodies = new RowMarks(BODY.id, [BODY.birth, BODY.isDisabled, BODY.type], 1);
  private readonly geometries = new RowMarks(
    GEOMETRY.bodyId,
    [GEOMETRY.birth, GEOMETRY.isSensor],
    GEOMETRY.rotation + QUATERNION_WIDTH,
  );
  /** By id: the sum of the marks of a body and its geometries. */
  private readonly sums = new Map<number, number>();
  /** The sums that the running call has touched, as they were. */
  private readonly before = new Map<number, number>();

  constructor(world: World) {
    this.host = hostOf(world);
  }

  take(): BodyChanges {
    const { engine, store } = this.host.core;
    this.bodies.update(engine.bodies, this.add);
    this.geometries.update(engine.geometries, this.add);
    // So that a later write gives its page another stamp.
    store.clock.now++;
    return this.before.size === 0 ? NO_CHANGES : this.list();
  }

  private readonly add = (id: number, mark: number): void => {
    const { sums, before } = this;
    const sum = sums.get(id) ?? 0;
    if (!before.has(id)) before.set(id, sum);
    if (sum + mark === 0) sums.delete(id);
    else sums.set(id, sum + mark);
  };

  private list(): BodyChanges {
    const { sums, before } = this;
    const changed = [...before.keys()].filter((id) => before.get(id) !== (sums.get(id) ?? 0)).sort((a, b) => a - b);
    const removed = changed.filter((id) => before.get(id) !== 0);
    before.clear();
    return { created: changed.filter((id) => sums.has(id)), removed };
  }
}

/** @internal For the world of a sealed engine, whose tables are its own. A handle never passes to another thing. */
class HandleWatch {
  private readonly world: ReadonlyWorld;
  private handles = new Map<number, readonly object[]>();

  constructor(world: ReadonlyWorld) {
    this.world = world;
  }

  take(): BodyChanges {
    const before = this.handles;
    const now = new Map(this.world.bodies().map((body) => [body.id, [body, ...body.geometries]]));
    const differs = (id: number): boolean => {
      const [was, is] = [before.get(id), now.get(id)];
      return !was || was.length !== is?.length || was.some((handle, index) => handle !== is[index]);
    };
    this.handles = now;
    return { created: [...now.keys()].filter(differs), removed: [...before.keys()].filter(differs) };
  }
}

/** Says which of a world's bodies a renderer must build and drop, whatever was stepped, edited or restored. */
export class BodyTracker {
  readonly #watch: TableWatch | HandleWatch;

  /** It holds on to the world, but the world does not hold on to it. */
  constructor(world: ReadonlyWorld) {
    if (typeof world?.bodies !== 'function') throw invalid('world', world, 'a World');
    this.#watch = world instanceof World ? new TableWatch(world) : new HandleWatch(world);
  }

  /** What has changed since the last call. The first gives every body. */
  take(): BodyChanges {
    return this.#watch.take();
  }
}
