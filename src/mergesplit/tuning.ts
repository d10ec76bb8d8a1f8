// MergeSplit's fixed thresholds, each with its unit and what it trades. The three that users set are in state.ts.
// A change to any of them changes results, and so needs a new simulation revision.
import { FIXED_ONE, UNIT_ONE } from '../fixed/rounding.js';

// Merging: merge/calm.ts and groups/supports.ts.

/** Ticks. A contact must be calm for a quarter of a second, and at least this long. Less can take a bounce for rest. */
export const MIN_CALM_TICKS = 4;
/** In calm times: how long part of a pile waits to merge while the rest stirs. Less merges sooner, and splits more often. */
export const PARTIAL_MERGE_DELAY = 2;
/**
 * A ratio of masses. Bodies that are more alike merge as one pile, and pass on unrest. More makes a carrier wait for all
 * of its cargo; less merges bodies next to one that still moves.
 */
export const PEER_MASS_RATIO = 8;
/**
 * In velocity thresholds. A support whose velocity is set at each tick gains it in steps, and its cargo ends each tick
 * at the same point of the same small sway. Up to this speed, a steady body is judged by how far it has moved, which
 * costs two relative poses.
 */
export const MAX_SWAY = 3;
/** 2^-16 m/s, in a stored velocity's format. Two supports that differ by less round to no move; more would tear a pile unseen. */
export const MIN_SUPPORT_SPEED = 0x1_0000;

// Changes at a group's outside contacts: split/on-load.ts and split/findings.ts.

/** The share of its impulse at the merge by which a contact's may stray. Less runs more equilibrium tests; more misses small pushes. */
export const IMPULSE_TOLERANCE = 1 / 16;
/** The share of its normal impulse by which friction under a free group may stray beyond that. More lets a drag go unseen. */
export const DRAG_TOLERANCE = 1 / 8;
/** Searches in a step that free only what they find. Later ones free 1, 2, 4… layers more: fewer solves, more free bodies. */
export const LOCAL_SEARCHES = 4;

// The equilibrium test: split/equilibrium.ts.

/** Gauss-Seidel iterations. A child that has not converged by then is split, so fewer split more and cost less. */
export const MAX_EQUILIBRIUM_ITERATIONS = 48;
/** Iterations in which the residual must shrink by 1/16. Fewer give up sooner, also on loads that could be borne. */
export const STALL_ITERATIONS = 4;

// Passing a load down a pile: split/balance.ts.

/** Visits to one child in a search, after which a load has found no way down. More cost time; fewer split deep piles. */
export const MAX_VISITS = 24;
/** Visits in which a child may pass its load sideways. More let it circle between neighbours for longer. */
export const MAX_SIDEWAYS_VISITS = 6;
/** In the lighter body's weights: how much a force between children may grow beyond doubling. More hides real overloads. */
export const SPARE_WEIGHTS = 4;
/** Support contacts from which a child is packed in, and may leave 1/16 of its load over. Fewer glue loose stacks. */
export const MIN_PACKED_SUPPORTS = 4;
/** Touching contacts from which a free body is wedged, so that its force may yield. Fewer make more pushes meet a false wall. */
export const MIN_WEDGED_CONTACTS = 3;

// Support contacts and rubble: split/support-contacts.ts and split/rubble.ts.

/** In a body's own weights: the most that a free body on top counts toward pinning it. More lets a blow hold rubble fast. */
export const MAX_FREE_PINNING = 2;
/** Cosines: normals within about 4° are square to each other, or flush. Wider takes more heaps for stacks, which split sooner. */
export const SQUARE_COSINE = UNIT_ONE / 16;
export const FLUSH_COSINE = UNIT_ONE - UNIT_ONE / 512;
/** Support contacts that keep a round body on the floor from rolling out. Fewer glue the outermost logs of a pile. */
export const MIN_CAGING_SUPPORTS = 5;

// Tilt of the apparent gravity: split/tilt.ts, split/towers.ts and split/overload.ts.

/** A tangent, of 45°: no margin is taken to be wider. More keeps rough cargo merged for longer, and takes more tests. */
export const MAX_TILT = FIXED_ONE;
/** A tangent: the first tilt that is tested, which then doubles. Less takes more tests to reach a steep limit. */
export const FIRST_TILT = FIXED_ONE / 8;
/** A tangent: where the bisection for a limit ends. Halving it takes one more test, and frees cargo nearer its true limit. */
export const TILT_RESOLUTION = FIXED_ONE / 64;
/** A tangent, taken off a limit since the equilibrium test may leave this share of a load over. Less frees cargo too late. */
export const TILT_ALLOWANCE = FIXED_ONE / 128;
/** Bodies up a tower that count toward its leverage and its props. More cost time, and judge taller towers truly. */
export const MAX_STOREYS = 24;
/** The share of a base's load from further up under which the search for props ends. Less costs time for little margin. */
export const MIN_STOREY_SHARE = FIXED_ONE / 16;
/** The cosine of 14°. A flatter contact is a floor or a lid, which a storey can tip away from. More takes lids for props. */
export const FLAT_COSINE = UNIT_ONE - UNIT_ONE / 32;
/** Merged neighbours from which a child has a heap behind it, and can be a prop. Fewer let towers prop each other up. */
export const MIN_HEAP_NEIGHBORS = 3;
/** A pile goes as a whole if one in this many of its rocks may slide. More frees piles sooner; fewer leaves them glued. */
export const AVALANCHE_QUORUM = 16;
