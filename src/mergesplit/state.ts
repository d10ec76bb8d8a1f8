// MergeSplit's own tables, beside the engine's.
import type { Engine } from '../engine/engine.js';
import type { BodyRow } from '../engine/tables.js';
import { BODY, DIRECTION, OFFSET, ROTATION, signed, unsigned } from '../engine/tables.js';
import type { OrderedRows } from '../state/ordered-rows.js';
import { LIST_LINKS, RowList } from '../state/row-list.js';
import type { TableRow } from '../state/schema.js';
import { ANY, COUNT, declareTable, FLAG, ID, integer, repeated, storedAs, xyz } from '../state/schema.js';
import type { Store } from '../state/store.js';
import type { Table } from '../state/table.js';
import { Search } from './split/search.js';

export type WeldRow = TableRow<'welds'>;
export type GroupRow = TableRow<'groups'>;
export type MarginRow = TableRow<'margins'>;

// A body's `merge` option, from the most lenient to the strictest. Stored in snapshots.
export const MERGE_ANY = 0;
export const MERGE_STATIC = 1;
export const MERGE_NEVER = 2;

/** Stored in snapshots by index. */
export const SPLIT_REASONS = ['call', 'impact', 'load', 'support', 'separation', 'edit', 'disabled', 'joint'] as const;
/** Why a body left its parent. Later releases may add reasons. */
export type SplitReason = (typeof SPLIT_REASONS)[number];

export const [SETTINGS_SCHEMA, SETTINGS] = declareTable('mergeSplit', 1, {
  lasting: {
    id: integer(1, 1),
    isEnabled: FLAG,
    velocityThreshold: unsigned(9),
    accelerationThreshold: unsigned(14),
    impactThreshold: unsigned(10),
    bodyDefault: integer(MERGE_ANY, MERGE_NEVER),
  },
});

/** A direct merge. The welds form trees, each with one body at its head that is not welded to anything. */
export const [WELD_SCHEMA, WELD] = declareTable('welds', 1, {
  lasting: { childId: ID, parentId: ID, isBreakable: FLAG, position: OFFSET, rotation: ROTATION },
  derived: { links: LIST_LINKS },
});

export const LEDGER_ENTRIES = 25;
export const LIMBS = 3;

/** A root that has children. */
export const [GROUP_SCHEMA, GROUP] = declareTable('groups', 1, {
  working: {
    parentId: ID,
    // The FrameMotion under which the automatic children were last found to hold. See split/frame-motion.ts.
    apparentGravity: storedAs('pull', xyz(signed(30))),
    angularVelocity: storedAs('spin', xyz(signed(14))),
    angularAcceleration: storedAs('spinGain', xyz(signed(23))),
    /** Whether the margin of some child is in doubt. */
    isInDoubt: FLAG,
  },
  derived: {
    /** How many children merged by themselves, not counting what is welded to them. */
    automaticCount: COUNT,
    /** The children's terms, as wide integers. Kept only under a dynamic parent. */
    ledger: repeated(ANY, LEDGER_ENTRIES * LIMBS),
  },
});

export const DIRECTION_COUNT = 8;

/** An automatic child of a parent that can move. See split/margins.ts and split/tilt.ts. */
export const [MARGIN_SCHEMA, MARGIN] = declareTable('margins', 1, {
  working: {
    childId: ID,
    // In the parent's frame: its centre of mass, the apparent gravity at the merge, and the first direction across that.
    center: OFFSET,
    apparentGravity: storedAs('pull', unsigned(31)),
    down: DIRECTION,
    across: DIRECTION,
    /** The tilt that is known to hold in each direction, as a tangent. */
    tilts: storedAs('leans', repeated(unsigned(1), DIRECTION_COUNT)),
    /** Whether its tilts, or those of a child under it, may count on props further up. See split/towers.ts. */
    isInTower: FLAG,
    /** Whether it slipped at the last search, or has lost its tilts since. */
    isInDoubt: FLAG,
    /** m/s that it would have gained against its parent while overloaded. */
    slip: unsigned(9),
    previousSlip: storedAs('formerSlip', unsigned(9)),
    slipTick: COUNT,
  },
});

export const SETTINGS_ROW = SETTINGS.stride;

/** The functions of split/slips.ts, as they are or compiled. */
interface SearchPhases {
  findOverloaded(state: MergeState): void;
  propOverloaded(state: MergeState): void;
}

export class MergeState {
  readonly engine: Engine;
  readonly settings: Table<'mergeSplit'>;
  readonly welds: Table<'welds'>;
  readonly groups: Table<'groups'>;
  readonly margins: Table<'margins'>;
  readonly weldsOfParent: RowList<'bodies', 'welds'>;
  readonly marginsInDoubt: OrderedRows<'margins'>;
  readonly search = new Search();
  readonly searchPhases: () => SearchPhases;

  constructor(store: Store, engine: Engine, searchPhases: () => SearchPhases) {
    this.engine = engine;
    this.searchPhases = searchPhases;
    this.settings = store.createTable(SETTINGS_SCHEMA);
    this.welds = store.createTable(WELD_SCHEMA, { findById: true });
    this.groups = store.createTable(GROUP_SCHEMA, { findById: true });
    this.margins = store.createTable(MARGIN_SCHEMA, { findById: true });
    this.marginsInDoubt = store.createList(this.margins, MARGIN.isInDoubt);
    this.weldsOfParent = new RowList(engine.bodies, BODY.firstWeld, this.welds, WELD.links);
  }

  setting(column: number): number {
    return this.settings.data[SETTINGS_ROW + column];
  }

  /** A root's row in `groups`, or 0. */
  groupOf(root: BodyRow): GroupRow {
    return this.engine.bodies.data[root + BODY.firstChild] === 0 ? 0 : this.groups.find(this.engine.idOf(root));
  }

  hasAutomaticChildren(root: BodyRow): boolean {
    return this.groups.data[this.groupOf(root) + GROUP.automaticCount] > 0;
  }
}
