// What the page and its workers say to each other. An `index` is a place on the timeline, from 0. It is not the tick,
// since a recording may start at any tick, or jump ahead by a restore.
import type { Causes, Part as LoggedPart } from '../src/compare/differences.js';
import type { BodyType, Difference, JointType, SplitReason } from '../src/index.js';

export type Triple = readonly [x: number, y: number, z: number];

/** x, y, z and the rotation's x, y, z, w. */
export const POSE_WIDTH = 7;
/** The velocity, then the angular velocity. */
export const MOTION_WIDTH = 6;
/** A point, then its normal. */
export const CONTACT_WIDTH = 6;

export interface SceneChoice {
  readonly scene: string;
  readonly seed: string;
  readonly rocks?: number;
}

export interface SceneListing {
  readonly name: string;
  readonly hasRocks: boolean;
}

/** What a replay claims about a tick. */
export interface Logged {
  readonly tick: number;
  readonly hash: string;
  readonly hasKeyframe: boolean;
}

export interface Outline {
  readonly tickRate: number;
  /** What the players of a replay did, in order: each action as a line of text. */
  readonly actions?: readonly { readonly index: number; readonly text: string }[];
  /** One for each index. A live scene has none, and no end. */
  readonly logged?: readonly Logged[];
  readonly warning?: string;
}

export interface Split {
  readonly child: number;
  readonly parent: number;
  readonly reason: SplitReason;
}

/** What is kept of every tick that has been run. */
export interface Mark {
  readonly hash: string;
  /** Counts of dynamic bodies. */
  readonly total: number;
  readonly simulated: number;
  readonly merged: number;
  /** Those of `merged` whose parent is static. */
  readonly grounded: number;
}

export interface BodyFacts {
  readonly id: number;
  readonly type: BodyType;
  readonly mass: number;
  readonly tag: number;
  /** In the body's frame. */
  readonly center: Triple;
  readonly shapes: string;
  readonly role: 'loose' | 'jointed' | 'wheel';
}

/** A mesh, scaled and then placed on a body. */
export interface Part {
  /** A slot: the body's place in its layout, and in a frame's arrays. */
  readonly body: number;
  /** 'box', 'sphere' or 'cylinder', each from -1 to 1; or the name of some `Triangles`. */
  readonly mesh: string;
  readonly size: Triple;
  readonly pose: readonly number[];
  readonly isSensor: boolean;
}

export interface JointFacts {
  readonly id: number;
  readonly type: JointType;
  readonly isEnabled: boolean;
  /** Each body's slot, and the anchor in its frame. */
  readonly ends: readonly { readonly body: number; readonly anchor: Triple }[];
}

/** All that seldom changes. */
export interface Layout {
  readonly bodies: readonly BodyFacts[];
  readonly slots: ReadonlyMap<number, number>;
  readonly parts: readonly Part[];
  readonly joints: readonly JointFacts[];
}

export interface Triangles {
  readonly positions: Float32Array;
  readonly normals: Float32Array;
  readonly indices: Uint32Array;
}

/** A tick, as it is drawn. */
export interface Frame {
  readonly index: number;
  readonly layout: Layout;
  readonly poses: Float64Array;
  readonly motions: Float32Array;
  /** For each body, the slot of its parent, or its own. */
  readonly roots: Int32Array;
  readonly awake: Uint8Array;
  readonly contacts?: Float64Array;
}

/** A frame with no layout has that of the frame sent before it. */
export type SentFrame = Omit<Frame, 'layout'> & { readonly layout?: Layout };

/** All that is known of one tick of a replay. */
export interface Specimen {
  /** As it is run here. Absent if the replay cannot be run so far. */
  readonly snapshot?: Uint8Array;
  /** As the recorder had it. */
  readonly keyframe?: Uint8Array;
  readonly line?: Causes;
  /** At the last tick: the line that has the calls after its step. */
  readonly closing?: Causes;
}

export interface FieldList {
  /** From the tick's line, the snapshots, the keyframes where those tell more, or the closing line. */
  readonly kind: 'causes' | 'run' | 'stored' | 'closing';
  /** The first few, of `count`. */
  readonly fields: readonly Difference[];
  readonly count: number;
}

export interface Differences {
  /** Those that are not empty, causes before their effects. */
  readonly lists: readonly FieldList[];
  /** Ids. */
  readonly bodies: readonly number[];
  /** Whether both replays can be run to the tick. */
  readonly areRun: boolean;
}

/** What `cairn diff` says of two replays. */
export interface Verdict {
  /** The first that differs, if any does. */
  readonly tick?: number;
  readonly parts: readonly LoggedPart[];
  readonly notes: readonly string[];
  /** Where the worlds part, if that is later. */
  readonly worldTick?: number;
}

export interface Progress {
  readonly marks: Mark[];
  readonly splits: (Split & { readonly index: number })[];
  readonly meshes: Map<string, Triangles>;
  /** Indices of frames to forget, once the new ones are taken. */
  readonly dropped: number[];
  readonly frames: SentFrame[];
}

export type Request =
  | { readonly type: 'list' }
  | { readonly type: 'open'; readonly subject: File | SceneChoice }
  | { readonly type: 'judge'; readonly files: readonly File[] }
  | { readonly type: 'focus'; readonly index: number; readonly hasContacts: boolean }
  | { readonly type: 'sample'; readonly index: number }
  | { readonly type: 'compare'; readonly index: number; readonly other: Specimen };

export type Report =
  | { readonly type: 'listed'; readonly scenes: readonly SceneListing[] }
  | { readonly type: 'opened'; readonly outline: Outline }
  | { readonly type: 'progress'; readonly progress: Progress }
  | { readonly type: 'sampled'; readonly index: number; readonly specimen: Specimen }
  | { readonly type: 'compared'; readonly index: number; readonly differences: Differences }
  | { readonly type: 'judging'; readonly text: string }
  | { readonly type: 'judged'; readonly verdict: Verdict; readonly isFinal: boolean }
  /** Nothing more can be run. The ticks that were reported stay good. */
  | { readonly type: 'failed'; readonly message: string };
