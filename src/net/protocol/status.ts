// The packet that peers send each other many times a second. Each one makes all before it needless.

import { type Change, createRoster, MAX_GRACE, type Roster } from '../membership/roster.js';
import { MAX_PACKET_BYTES } from '../transport/transport.js';
import { type BitReader, type BitWriter, malformed } from './bit-stream.js';
import type { Codes, InputCodec, InputRow } from './input-codec.js';

/** Digests of all the inputs, and of all the states, up to a confirmed tick. */
export interface Checksums {
  readonly tick: number;
  readonly inputs: number;
  readonly states: number;
}

/** What can be downloaded: a state to start from, the digests of states from a tick on, or the state at a tick. */
const SUBJECTS = ['start', 'digests', 'state'] as const;

/** Asks for fragments of a download. */
export interface DownloadRequest {
  readonly id: number;
  readonly subject: (typeof SUBJECTS)[number];
  readonly tick: number;
  readonly fragments: readonly number[];
}

/** What a member of a roster says. */
export interface MemberPart {
  readonly rosterId: number;
  /** Left out for a peer who is known to have it. */
  readonly roster?: Roster;
  readonly change?: Change;
  /** The id of the receiver's roster, if it is a rival that must give way. */
  readonly outranks?: number;
  /** The tick that the sender is showing, predicted or not. */
  readonly tick: number;
  /** By how many sixteenths of a tick the sender sees itself ahead of the receiver. */
  readonly advantage: number;
  /** The last tick for which the sender has the receiver's input. */
  readonly ack: number;
  /** The sender's own inputs from the tick `first` on. */
  readonly inputs?: { readonly first: number; readonly items: readonly Codes[] };
  /** Everyone's inputs from the tick `first` on, and the digest of those before. */
  readonly rows?: { readonly first: number; readonly digest: number; readonly items: readonly InputRow[] };
}

/** What a spectator says, or a player who is in no roster. */
export interface OutsiderPart {
  /** Whether the receiver should send rows. */
  readonly follows: boolean;
  /** The id of a roster that should go on without the sender. */
  readonly left?: number;
  /** The id of a roster that the sender would join. */
  readonly asks?: number;
}

export interface Status {
  readonly sequence: number;
  /** The highest sequence number seen from the receiver, and for how many ms the sender has had it. */
  readonly ackSequence: number;
  readonly ackDelay: number;
  /** The last tick for which the sender has everyone's input. */
  readonly known: number;
  readonly checksums: Checksums;
  /** Whether the sender has found a desync, and needs nothing more to report it. */
  readonly hasEvidence: boolean;
  readonly want?: DownloadRequest;
  /** There is one of these two. */
  readonly member?: MemberPart;
  readonly outsider?: OutsiderPart;
}

/** The most inputs or rows in a packet, and the most fragments that it asks for. */
export const [MAX_RUN_LENGTH, MAX_WANTED] = [256, 32];
/** Bits, with some left for the checksum and the ends of runs. */
const ROOM = 8 * (MAX_PACKET_BYTES - 32);

/** Ticks are written as offsets from `known`. Runs of inputs and rows are cut where the packet is full. */
export class StatusCodec {
  private readonly players: number;
  private readonly codec: InputCodec;

  constructor(players: number, codec: InputCodec) {
    this.players = players;
    this.codec = codec;
  }

  write(writer: BitWriter, status: Status): void {
    const { known, checksums, member, outsider } = status;
    for (const value of [status.sequence, status.ackSequence, status.ackDelay, known, known - checksums.tick])
      writer.number(value);
    writer.word(checksums.inputs);
    writer.word(checksums.states);
    writer.flag(status.hasEvidence);
    writer.optional(status.want, ({ id, subject, tick, fragments }) => {
      for (const value of [id, SUBJECTS.indexOf(subject), tick, fragments.length, ...fragments]) writer.number(value);
    });
    writer.optional(member, (part) => this.writeMember(writer, part, known));
    if (!outsider) return;
    writer.flag(outsider.follows);
    for (const id of [outsider.left, outsider.asks]) writer.optional(id, (value) => writer.word(value));
  }

  read(reader: BitReader): Status {
    const [sequence, ackSequence, ackDelay, known] = [
      reader.number(),
      reader.number(),
      reader.number(),
      reader.number(),
    ];
    const checksums = { tick: known - reader.number(known), inputs: reader.word(), states: reader.word() };
    const hasEvidence = reader.flag();
    const want = reader.optional(() => ({
      id: reader.number(),
      subject: SUBJECTS[reader.number(SUBJECTS.length - 1)],
      tick: reader.number(),
      fragments: Array.from({ length: reader.number(MAX_WANTED) }, () => reader.number()),
    }));
    const member = reader.optional(() => this.readMember(reader, known));
    const readId = (): number | undefined => reader.optional(() => reader.word());
    const outsider = member ? undefined : { follows: reader.flag(), left: readId(), asks: readId() };
    return { sequence, ackSequence, ackDelay, known, checksums, hasEvidence, want, member, outsider };
  }

  private writeMember(writer: BitWriter, part: MemberPart, known: number): void {
    const { codec, players } = this;
    writer.word(part.rosterId);
    writer.optional(part.roster, ({ parent, epoch, base, since }) => {
      writer.word(parent);
      for (const value of [epoch, base, ...since]) writer.number(value);
    });
    writer.optional(part.change, ({ keep, admit }) => {
      for (const mask of [keep, admit]) writer.bits(mask, players);
    });
    writer.optional(part.outranks, (id) => writer.word(id));
    for (const value of [part.tick - known, part.advantage, part.ack - known]) writer.signed(value);
    writer.optional(part.rows, ({ first, digest, items }) => {
      writer.signed(first - known);
      writer.word(digest);
      writeRun(writer, items, players * (codec.widest + 1), (row, previous) => {
        row.forEach((codes, player) => {
          writer.optional(codes ?? undefined, (given) =>
            codec.write(writer, given, previous?.[player] ?? codec.neutral),
          );
        });
      });
    });
    writer.optional(part.inputs, ({ first, items }) => {
      writer.signed(first - known);
      writeRun(writer, items, codec.widest, (codes, previous) => codec.write(writer, codes, previous ?? codec.neutral));
    });
  }

  private readMember(reader: BitReader, known: number): MemberPart {
    const { codec, players } = this;
    const readTick = (): number => {
      const tick = known + reader.signed();
      if (tick < 0) throw malformed();
      return tick;
    };
    const readRow = (previous?: InputRow): InputRow =>
      Array.from({ length: players }, (_, player) =>
        reader.flag() ? codec.read(reader, previous?.[player] ?? codec.neutral) : null,
      );
    const rosterId = reader.word();
    return {
      rosterId,
      roster: reader.optional(() => this.readRoster(reader, rosterId)),
      change: reader.optional(() => ({ keep: reader.bits(players), admit: reader.bits(players) })),
      outranks: reader.optional(() => reader.word()),
      tick: readTick(),
      advantage: reader.signed(),
      ack: readTick(),
      rows: reader.optional(() => ({ first: readTick(), digest: reader.word(), items: readRun(reader, readRow) })),
      inputs: reader.optional(() => ({
        first: readTick(),
        items: readRun<Codes>(reader, (previous) => codec.read(reader, previous ?? codec.neutral)),
      })),
    };
  }

  private readRoster(reader: BitReader, id: number): Roster {
    const [parent, epoch, base] = [reader.word(), reader.number(), reader.number()];
    const since = Array.from({ length: this.players }, () => reader.number(base + MAX_GRACE));
    const roster = createRoster(parent, epoch, base, since);
    if (roster.id !== id) throw malformed();
    return roster;
  }
}

function writeRun<Item>(
  writer: BitWriter,
  items: readonly Item[],
  widest: number,
  write: (item: Item, previous?: Item) => void,
): void {
  for (let index = 0; writer.flag(index < items.length && writer.length + widest < ROOM); index++) {
    write(items[index], items[index - 1]);
  }
}

function readRun<Item>(reader: BitReader, read: (previous?: Item) => Item): Item[] {
  const items: Item[] = [];
  while (reader.flag()) if (items.push(read(items.at(-1))) > MAX_RUN_LENGTH) throw malformed();
  return items;
}
