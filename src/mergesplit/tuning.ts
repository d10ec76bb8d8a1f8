// MergeSplit's fixed thresholds, each with its unit and what it trades. The three that users set are in state.ts.
// A change to any of them changes results, and so needs a new simulation revision.
import { FIXED_ONE } from '../fixed/rounding.js';

// Merging: merge/calm.ts and groups/supports.ts.

/** Ticks. A contact must be calm for a quarter of a second, and at least this long. Less can take a bounce for rest. */
export const MIN_CALM_TICKS = 4;
/** A ratio of masses. A body that is this much lighter than another merges into it while the rest of their pile stirs. */
export const PEER_MASS_RATIO = 8;
/**
 * In velocity thresholds. A support whose velocity is set at each tick gains it in steps, and its cargo ends each tick
 * at the same point of the same small sway. Up to this speed, a steady body is judged by how far it has moved, which
 * costs two relative poses.
 */
export const MAX_SWAY = 3;
/** 2^-16 m/s, in a stored velocity's format. Two supports that differ by less round to no move; more would tear a pile unseen. */
export const MIN_SUPPORT_SPEED = 0x1_0000;

// Splitting: split/.

/** Searches in a step that free only what they find. Later ones free 2, 4, 8… times as many: fewer solves, more free bodies. */
export const LOCAL_SEARCHES = 4;
/**
 * In a body's least radius of gyration: how far it may creep and stay merged. It is a tenth of a cube's side. Half as much
 * frees five times as many rocks on a rough road.
 */
export const DEAD_BAND = 1 / 4;
/** The same for rubble that is pushed in a busy scene. Twice as much moves 5% fewer rocks before a blade, and is no quicker. */
export const BUSY_DEAD_BAND = 1 / 32;
/** Awake bodies. From so many on, a small push waits for the next search that is due, and what it frees goes after the step. */
export const MIN_BUSY_COUNT = 64;
/** The share by which a new load is overstated, and the least by which a tilt is. More frees sooner, and looks less often. */
export const LOOK_AHEAD = 1 / 8;
export const MIN_LOOK_AHEAD = FIXED_ONE / 64;
/** Children on corners and edges from which a group has rubble. Fewer take in cairns, ladders and props. */
export const MIN_RUBBLE_COUNT = 16;
/** In its least radius of gyration: how far a piece of rubble may reach. A cube reaches 2.1, and a brick 3.4. */
export const MAX_RUBBLE_REACH = 4;
/**
 * Shares of the tilt at which rubble would slide. Under the first it stands, and is not looked at: a rough road stays below
 * that. Over the second its corners get no dead band, or an avalanche would start late.
 */
export const LEVEL_TILT = 1 / 2;
export const STEEP_TILT = 5 / 8;
/** A tangent: no rubble is taken to stand steeper, whatever its friction. */
export const MAX_REPOSE = (5 * FIXED_ONE) / 8;
/** The share of its load by which what stands on corners may be out of balance when a search reaches it. */
export const RUBBLE_LEEWAY = 1 / 4;
/** How many times harder than a stack that is to stir. Less lets one rock's change run through a whole pile. */
export const RUBBLE_STICTION = 32;
/** The share of a push by which it may change unseen. It must be well under LOOK_AHEAD. */
export const PUSH_TOLERANCE = 1 / 64;
/** The longest that a small new load waits to be looked at. */
export const MAX_DELAY_TICKS = 4;
/** Gravity that is this many times stronger or weaker than a shadow's is a new load, in any direction. */
export const MAX_GRAVITY_RATIO = 8;
/**
 * Sweeps in one search, each of which stands for a sub-step. Between the two, sweeps × nodes are kept to SWEEP_WORK. The nodes
 * are rounded up to a power of two, so that one more, in another pile, seldom changes what a pile gets.
 */
export const MIN_SWEEPS = 12;
export const MAX_SWEEPS = 128;
export const SWEEP_WORK = 3072;
