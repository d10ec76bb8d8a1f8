// What a session or a host tells of itself, its peers and its match.
import type { Replay } from '../replay/replay.js';
import type { Difference } from '../state/diff.js';
import { invalid, readChoice } from '../world/input.js';
import type { Mismatch } from './protocol/handshake.js';

/**
 * - `'connecting'`: the match has not started.
 * - `'running'`: it is being played or watched.
 * - `'waiting'`: play is held up by a silent or lagging peer, or this peer is cut off from those who go on.
 * - `'joining'`: this peer is catching up with a match that runs without it.
 * - `'refused'`: the only peers found run something else; see the `'mismatch'` notice.
 * - `'kicked'`: the host keeps this peer out.
 * - `'desynced'` and `'closed'` are final. A session is also closed when its host is.
 *
 * Later releases may add statuses.
 */
export type SessionStatus =
  'connecting' | 'running' | 'waiting' | 'joining' | 'refused' | 'kicked' | 'desynced' | 'closed';

/** A session's or a host's counts since it began. */
export interface SessionStats {
  /** How often it went back. */
  readonly rollbacks: number;
  /** How many ticks it then ran again. */
  readonly rerunTicks: number;
  /** ms to the host, or else to the farthest player who answers, and back. */
  readonly roundTrip: number;
  /** To all peers together, without the transport's own headers. */
  readonly bytesSent: number;
  /** From all peers together, likewise. */
  readonly bytesReceived: number;
  /** Packets that were damaged, oversized, too many or of another match. */
  readonly rejectedPackets: number;
  /** Bytes of memory that the recording takes. */
  readonly recordedBytes: number;
}

/** How one player's slot stands. */
export interface PeerInfo {
  /** The slot. */
  readonly player: number;
  /** `'lagging'` is in the match, but late or silent. `'joining'` is heard from, but not in the match. */
  readonly presence: 'absent' | 'joining' | 'playing' | 'lagging';
  /** ms from the host, or else from this peer, to the player and back. 0 if it is absent. */
  readonly roundTrip: number;
  /** By how many ticks the player's last word is behind the host, or else this peer. 0 if it is absent. */
  readonly ticksBehind: number;
}

/** Two peers ran the same inputs and came to different states. */
export interface DesyncReport {
  /** The first tick that differs; or, if the peer fell silent before that was found, the first that was seen to. */
  readonly tick: number;
  /** The address of the peer who was compared with. */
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
  /** With a host, the peer who differs from it is resynchronised. Without one, the session has stopped for good. */
  desync: DesyncReport;
  /** A peer runs something else, or another match, and is left out. */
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
  /** The host has closed, and this session has closed short of its last tick: `confirmedState` is not the result. */
  unfinished: {
    /** The last tick that was confirmed here. */
    readonly tick: number;
    /** The host's last tick. */
    readonly lastTick: number;
  };
  /** The simulation has jumped to another peer's state. No events come for the ticks between. */
  resync: {
    /** The tick that it jumped to. */
    readonly tick: number;
  };
}

/** What `host.on` can listen for. */
export type HostNotices = Omit<SessionNotices, 'resync' | 'unfinished'>;

/** @internal */
export type Notify = <Name extends keyof SessionNotices>(name: Name, notice: SessionNotices[Name]) => void;

/** @internal Their calls wait until an update's work is done. */
export class Listeners {
  private readonly names: readonly string[];
  private readonly entries = new Set<{ name: string; listener: (notice: never) => void }>();
  private readonly calls: (() => void)[] = [];

  constructor(names: readonly (keyof SessionNotices)[]) {
    this.names = names;
  }

  add(name: string, listener: (notice: never) => void): () => void {
    readChoice('name', name, this.names);
    if (typeof listener !== 'function') throw invalid('listener', listener, 'a function');
    const entry = { name, listener };
    this.entries.add(entry);
    return () => void this.entries.delete(entry);
  }

  readonly notify: Notify = (name, notice) => {
    for (const entry of this.entries) if (entry.name === name) this.calls.push(() => entry.listener(notice as never));
  };

  call(): void {
    while (this.calls.length > 0) this.calls.shift()?.();
  }
}
