// The packet that peers send each other many times a second. Each one makes all before it needless.
import type { Roster } from '../mesh/roster.js';
import type { PeerInfo } from '../notices.js';
import type { InputRow, Move } from './input-codec.js';

/** Digests of all the inputs, and of all the states, up to a confirmed tick. */
export interface Checksums {
  readonly tick: number;
  readonly inputs: number;
  readonly states: number;
}

/** What can be downloaded: a state to start from, the digests of states from a tick on, or the state at a tick. */
export const SUBJECTS = ['start', 'digests', 'state'] as const;

/** Asks for fragments of a download. A start must be of `tick` or later. */
export interface DownloadRequest {
  readonly id: number;
  readonly subject: (typeof SUBJECTS)[number];
  readonly tick: number;
  readonly fragments: readonly number[];
}

/** One item for each tick from `first` on. */
export interface Run<Item> {
  readonly first: number;
  readonly items: readonly Item[];
}

/** Final rows, and the digest of those before. */
export interface Rows extends Run<InputRow> {
  readonly digest: number;
}

/** Who the sender is, and whose history it shares. Members of one roster know that, and leave it out. */
export interface Introduction {
  /** Drawn at random for each `Session` or `Host`. */
  readonly session: number;
  /** The digest at the last milestone up to the tick of the checksums. */
  readonly milestone: number;
  /** The receiver's confirmed ticks up to this one are the sender's too. */
  readonly vouches: number;
  /** Whether they have been found not to be. */
  readonly isForeign: boolean;
}

/** A desync that the sender has found. */
export interface Alarm {
  readonly tick: number;
  readonly peer: number;
  /** Whether it needs nothing more to report it. */
  readonly hasEvidence: boolean;
}

/** A member's part in choosing the next roster. */
export interface Vote {
  readonly promised: number;
  readonly accepted?: { readonly ballot: number; readonly roster: Roster };
}

/** What a member of a roster says. */
export interface MemberPart {
  readonly rosterId: number;
  /** Left out for a peer who is known to have it. */
  readonly roster?: Roster;
  readonly vote?: Vote;
  /** Whether the sender may soon go on without the receiver. */
  readonly warns: boolean;
  /** The tick that the sender is showing, predicted or not. */
  readonly tick: number;
  /** By how many sixteenths of a tick the sender sees itself ahead of the receiver. */
  readonly advantage: number;
  /** The last tick for which the sender has the receiver's input. */
  readonly ack: number;
  readonly inputs?: Run<Move>;
  readonly rows?: Rows;
}

/** What a spectator says, or a player who is in no roster. */
export interface OutsiderPart {
  /** Whether the receiver should send rows. */
  readonly follows: boolean;
  /** Whether the sender has waited long enough for a match to start without some. */
  readonly isImpatient: boolean;
  /** The ids of rosters: the receiver's as the sender has it, the last that the sender left, and one that it would join. */
  readonly seen?: number;
  readonly left?: number;
  readonly asks?: number;
}

/** An action, and the first tick in which it may happen. */
export interface TimedAction {
  readonly tick: number;
  readonly bytes: Uint8Array;
}

/** What a session says to its host. */
export interface GuestPart {
  /** Whether the host should send its ticks. */
  readonly follows: boolean;
  /** The last tick of a gap in those that have come. */
  readonly lacks?: number;
  /** With no actions in them, since a late input is passed over. */
  readonly inputs?: Run<Move>;
  /** Here `first` counts the slot's actions in the match. */
  readonly actions?: Run<TimedAction>;
}

/** What a host says to a session. */
export interface HostPart {
  readonly isKicked: boolean;
  /** The last tick for which the receiver's input has come. */
  readonly ack: number;
  /** How many actions of the receiver's slot have come in the match. */
  readonly actionCount: number;
  readonly peers?: readonly PeerInfo[];
}

export interface Status {
  readonly sequence: number;
  /** The highest sequence number seen from the receiver, and for how many ms the sender has had it. */
  readonly ackSequence: number;
  readonly ackDelay: number;
  /** The last tick for which the sender has everyone's input. */
  readonly known: number;
  readonly checksums: Checksums;
  /** Whether this is the sender's farewell. */
  readonly isClosed: boolean;
  readonly introduction?: Introduction;
  readonly alarm?: Alarm;
  readonly want?: DownloadRequest;
  /** There is one of these four. */
  readonly member?: MemberPart;
  readonly outsider?: OutsiderPart;
  readonly guest?: GuestPart;
  readonly host?: HostPart;
}

/** The most items in a run, and the most fragments that a packet asks for. */
export const [MAX_RUN_LENGTH, MAX_WANTED] = [256, 32];

export function runOf<Item>(first: number, last: number, itemAt: (tick: number) => Item): Run<Item> {
  const length = Math.min(last - first + 1, MAX_RUN_LENGTH);
  return { first, items: Array.from({ length }, (_, index) => itemAt(first + index)) };
}
