// MergeSplit's own tables, beside the engine's.
import type { Engine } from '../engine/engine.js';
import type { BodyRow } from '../engine/tables.js';
import { BODY, DIRECTION, OFFSET, ROTATION, signed, unsigned } from '../engine/tables.js';
import type { OrderedRows } from '../state/ordered-rows.js';
import { LIST_LINKS, RowList } from '../state/row-list.js';
import type { TableRow } from '../state/schema.js';
import { ANY, COUNT, declareTable, FLAG, ID, integer, linkTo, named, repeated, xyz } from '../state/schema.js';
import type { Store } from '../state/store.js';
import type { Table } from '../state/table.js';
import { Calm } from './merge/candidates.js';
import { Search } from './split/search.js';

export type WeldRow = TableRow<'welds'>;
export type GroupRow = TableRow<'groups'>;
export type ShadowRow = TableRow<'shadows'>;

// A body's `merge` option, from the most lenient to the strictest. Stored in snapshots.
export const MERGE_ANY = 0;
export const MERGE_STATIC = 1;
export const MERGE_NEVER = 2;

/** Stored in snapshots by index. */
export const SPLIT_REASONS = ['call', 'impact', 'load', 'support', 'separation', 'edit', 'disabled', 'joint'] as const;
/** Why a body left its parent. Later releases may add reasons. */
export type SplitReason = (typeof SPLIT_REASONS)[number];

export const FOR_IMPACT = SPLIT_REASONS.indexOf('impact');
export const FOR_LOAD = SPLIT_REASONS.indexOf('load');
export const FOR_SUPPORT = SPLIT_REASONS.indexOf('support');
export const FOR_SEPARATION = SPLIT_REASONS.indexOf('separation');

export const [SETTINGS_SCHEMA, SETTINGS] = declareTable('mergeSplit', 1, {
  lasting: {
    id: integer(1, 1),
    isEnabled: FLAG,
    velocityThreshold: unsigned(9),
    accelerationThreshold: unsigned(14),
    impactThreshold: unsigned(10),
    bodyDefault: integer(MERGE_ANY, MERGE_NEVER),
  },
  /** How many welds have a `breakImpulse`. */
  derived: { fragileCount: COUNT },
});

/** A direct merge. The welds form trees, each with one body at its head that is not welded to anything. */
export const [WELD_SCHEMA, WELD] = declareTable('welds', 1, {
  lasting: {
    childId: ID,
    parentId: ID,
    isBreakable: FLAG,
    position: OFFSET,
    rotation: ROTATION,
    /** N·s, or 0 if no load breaks it. */
    breakImpulse: unsigned(27),
  },
  working: {
    /** N·s that calls have put on it since the last step; and whether the next must look at it. See groups/weld-loads.ts. */
    borne: xyz(signed(29)),
    isStrained: FLAG,
  },
  derived: { links: LIST_LINKS },
});

export const LEDGER_ENTRIES = 25;
export const LIMBS = 3;

/** A root that has children. */
export const [GROUP_SCHEMA, GROUP] = declareTable('groups', 1, {
  working: {
    parentId: ID,
    // The FrameMotion of the last search. See split/frame-motion.ts.
    apparentGravity: xyz(signed(30)),
    angularVelocity: xyz(signed(14)),
    angularAcceleration: xyz(signed(23)),
    /** m/s that a child may have gained under a load that it has not borne, by the end of `slipTick` and of the tick before. */
    slip: unsigned(11),
    previousSlip: unsigned(11),
    slipTick: COUNT,
    /** m/s² by which the load may have changed since the rubble was last looked at. */
    unseen: unsigned(32),
    /** The tilt at which its rubble would slide, or 0 if it has none; and how many children are not rubble. */
    repose: unsigned(0),
    stackedCount: COUNT,
  },
  derived: {
    /** How many children merged by themselves, not counting what is welded to them. */
    automaticCount: COUNT,
    /** The children's terms, as wide integers. Kept only under a dynamic parent. */
    ledger: repeated(ANY, LEDGER_ENTRIES * LIMBS),
  },
});

export const SECTORS = 16;
/** What has stirred a shadow, if not its parent's motion: a force from outside, or the end of one. */
export const PUSHED = 1;
export const PARTED = 2;
/** How a child lies among others. See `findTexture`. */
export const UNKNOWN = 0;
export const STACKED = 1;
export const RUBBLE = 2;
/** How far rubble was tilted when it was last looked at: so little that it stands, or so far that no creep is excused. */
export const LEVEL = 1;
export const STEEP = 2;

/** An automatic child. See split/shadows.ts. Vectors are in its parent's frame, or the world's if that is static. */
export const [SHADOW_SCHEMA, SHADOW] = declareTable('shadows', 1, {
  working: {
    childId: ID,
    /** Its centre of mass. */
    center: OFFSET,
    /** The load that its contacts' forces balance, or are being brought to. */
    gravity: xyz(signed(32)),
    angularAcceleration: xyz(signed(23)),
    /** What came from outside its group when it was last stirred. See split/pushes.ts. */
    outsideForces: repeated(ANY, 6),
    /** The apparent gravity from which tilts are counted, and the first direction across it. */
    pressing: unsigned(32),
    down: DIRECTION,
    across: DIRECTION,
    /** What it has borne: the last new tilt in each sector, and the most angular acceleration. */
    tilts: repeated(named(signed(3), 'x', 'y'), SECTORS),
    turning: unsigned(25),
    /** Its node's: see split/sweep.ts. `strain` is the part of the offset that pushes have made since its tilts began. */
    velocity: repeated(signed(4), 6),
    offset: repeated(signed(16), 6),
    strain: repeated(signed(16), 6),
    /** See split/survey.ts. */
    isSurveyed: FLAG,
    /** log₂ of what it bears, over its own weight. */
    bearing: integer(0, 64),
    /** Whether corners and edges bear over a fifth of that. */
    isSharp: FLAG,
    texture: integer(UNKNOWN, RUBBLE),
    /** By how much its least friction is under MAX_REPOSE. */
    smoothness: unsigned(0),
    /** The normal impulses that it has from its parent. */
    support: xyz(signed(12)),
    tilting: integer(0, STEEP),
    isStirring: FLAG,
    cause: integer(0, PARTED),
  },
  derived: { child: linkTo('bodies') },
});

export const SETTINGS_ROW = SETTINGS.stride;

/** The function of split/overload.ts, as it is or compiled. */
interface SearchPhases {
  findSlipping(state: MergeState): void;
}

export class MergeState {
  readonly engine: Engine;
  readonly settings: Table<'mergeSplit'>;
  readonly welds: Table<'welds'>;
  readonly groups: Table<'groups'>;
  readonly shadows: Table<'shadows'>;
  readonly weldsOfParent: RowList<'bodies', 'welds'>;
  readonly stirringShadows: OrderedRows<'shadows'>;
  readonly strainedWelds: OrderedRows<'welds'>;
  readonly search = new Search();
  readonly calm = new Calm();
  readonly searchPhases: () => SearchPhases;

  constructor(store: Store, engine: Engine, searchPhases: () => SearchPhases) {
    this.engine = engine;
    this.searchPhases = searchPhases;
    this.settings = store.createTable(SETTINGS_SCHEMA);
    this.welds = store.createTable(WELD_SCHEMA, { findById: true });
    this.groups = store.createTable(GROUP_SCHEMA, { findById: true });
    this.shadows = store.createTable(SHADOW_SCHEMA);
    this.stirringShadows = store.createList(this.shadows, SHADOW.isStirring);
    this.strainedWelds = store.createList(this.welds, WELD.isStrained);
    this.weldsOfParent = new RowList(engine.bodies, BODY.firstWeld, this.welds, WELD.links);
  }

  setting(column: number): number {
    return this.settings.data[SETTINGS_ROW + column];
  }

  get hasFragileWelds(): boolean {
    return this.setting(SETTINGS.fragileCount) > 0;
  }

  /** A root's row in `groups`, or 0. */
  groupOf(root: BodyRow): GroupRow {
    return this.engine.bodies.link(root, BODY.group);
  }

  hasAutomaticChildren(root: BodyRow): boolean {
    return this.groups.data[this.groupOf(root) + GROUP.automaticCount] > 0;
  }
}
