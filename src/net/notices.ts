// What a session tells its listeners.
import type { Replay } from '../replay/replay.js';
import type { Difference } from '../state/diff.js';
import type { Mismatch } from './protocol/handshake.js';

/** Two peers ran the same inputs and came to different states. */
export interface DesyncReport {
  /** The first tick that differs; or, if the peer fell silent before that was found, the first that was seen to. */
  readonly tick: number;
  /** The slot of the peer who was compared with. */
  readonly peer: number;
  /** This simulation's snapshot at that tick; `undefined` if it was no longer kept. */
  readonly local: Uint8Array | undefined;
  /** The peer's; `undefined` if it was no longer kept, or did not come. */
  readonly remote: Uint8Array | undefined;
  /** `diff(local, remote)`; empty if either is missing. */
  readonly differences: readonly Difference[];
  /** This peer's confirmed ticks. */
  readonly replay: Replay;
}

/** What `session.on` can listen for, and what the listener gets. Later releases may add names. */
export interface SessionNotices {
  /** The session has stopped for good. */
  desync: DesyncReport;
  /** A peer runs something else, and is left out. */
  mismatch: Mismatch;
  /** A player has come into the match. */
  join: {
    /** The player's slot. */
    readonly player: number;
    /** The first confirmed tick that has the player. */
    readonly tick: number;
  };
  /** A player has left, or has been dropped. */
  leave: {
    /** The player's slot. */
    readonly player: number;
    /** The first confirmed tick without the player. */
    readonly tick: number;
  };
  /** The simulation has jumped to another peer's state. No events come for the ticks between. */
  resync: {
    /** The tick that it jumped to. */
    readonly tick: number;
  };
}

/** @internal */
export type Notify = <Name extends keyof SessionNotices>(name: Name, notice: SessionNotices[Name]) => void;
