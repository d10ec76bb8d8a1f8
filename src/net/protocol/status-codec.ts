// Statuses, and a host's ticks, as bits.
import { createRoster, type Roster } from '../mesh/roster.js';
import { MAX_PACKET_BYTES } from '../transport/transport.js';
import { type BitReader, type BitWriter, malformed } from './bit-stream.js';
import type { InputCodec, InputRow, Move } from './input-codec.js';
import {
  type GuestPart,
  type HostPart,
  MAX_RUN_LENGTH,
  MAX_WANTED,
  type MemberPart,
  type OutsiderPart,
  type Run,
  type Status,
  SUBJECTS,
  type TimedAction,
} from './status.js';

/** A tick that a host has run: its row, and the digest of the states up to it. */
export interface HostedTick {
  readonly row: InputRow;
  readonly states: number;
}

/** Unlike a status, it counts even if it has been overtaken. */
export interface Feed extends Run<HostedTick> {
  readonly session: number;
}

/** How an item of a run is written, as a change from the one before. */
interface ItemCodec<Item> {
  maxWidthOf(item: Item): number;
  write(writer: BitWriter, item: Item, previous?: Item): void;
  read(reader: BitReader, previous?: Item): Item;
}

/** Bits, with some left for the checksum and the ends of runs. */
const ROOM = 8 * (MAX_PACKET_BYTES - 32);
const ROLES = ['member', 'outsider', 'guest', 'host'] as const;
const PRESENCES = ['absent', 'joining', 'playing', 'lagging'] as const;

/** Ticks are written as offsets from `known`. A run is cut where the packet is full, but never before its first item. */
export class StatusCodec {
  private readonly players: number;
  private readonly moves: ItemCodec<Move>;
  private readonly rows: ItemCodec<InputRow>;
  private readonly ticks: ItemCodec<HostedTick>;
  private readonly actions: ItemCodec<TimedAction>;

  constructor(players: number, codec: InputCodec) {
    this.players = players;
    this.moves = {
      maxWidthOf: (move) => codec.maxWidthOf(move),
      write: (writer, move, previous) => codec.writeMove(writer, move, previous),
      read: (reader, previous) => codec.readMove(reader, previous),
    };
    this.rows = {
      maxWidthOf: (row) => row.reduce((sum, move) => sum + codec.maxWidthOf(move), 0),
      write(writer, row, previous) {
        for (const [player, move] of row.entries())
          writer.optional(move ?? undefined, (given) => codec.writeMove(writer, given, previous?.[player]));
      },
      read: (reader, previous) =>
        Array.from({ length: players }, (_, at) => (reader.flag() ? codec.readMove(reader, previous?.[at]) : null)),
    };
    this.ticks = {
      maxWidthOf: ({ row }) => this.rows.maxWidthOf(row) + 32,
      write: (writer, { row, states }, previous) => {
        this.rows.write(writer, row, previous?.row);
        writer.word(states);
      },
      read: (reader, previous) => ({ row: this.rows.read(reader, previous?.row), states: reader.word() }),
    };
    this.actions = {
      maxWidthOf: ({ bytes }) => 8 * bytes.length + 80,
      write(writer, { tick, bytes }, previous) {
        writer.signed(tick - (previous?.tick ?? 0));
        codec.writeAction(writer, bytes);
      },
      read: (reader, previous) => ({ tick: readTick(reader, previous?.tick ?? 0), bytes: codec.readAction(reader) }),
    };
  }

  write(writer: BitWriter, status: Status): void {
    const { known, checksums, member, outsider, guest, host } = status;
    for (const value of [status.sequence, status.ackSequence, status.ackDelay, known, known - checksums.tick])
      writer.number(value);
    writer.word(checksums.inputs);
    writer.word(checksums.states);
    writer.flag(status.isClosed);
    writer.optional(status.introduction, ({ session, milestone, vouches, isForeign }) => {
      writer.word(session);
      writer.word(milestone);
      writer.signed(vouches - known);
      writer.flag(isForeign);
    });
    writer.optional(status.alarm, ({ tick, peer, hasEvidence }) => {
      writer.number(tick);
      writer.number(peer);
      writer.flag(hasEvidence);
    });
    writer.optional(status.want, ({ id, subject, tick, fragments }) => {
      for (const value of [id, SUBJECTS.indexOf(subject), tick, fragments.length, ...fragments]) writer.number(value);
    });
    writer.bits(
      ROLES.findIndex((role) => status[role]),
      2,
    );
    if (member) this.writeMember(writer, member, known);
    else if (outsider) writeOutsider(writer, outsider);
    else if (guest) this.writeGuest(writer, guest, known);
    else if (host) writeHost(writer, host, known);
  }

  read(reader: BitReader): Status {
    const [sequence, ackSequence, ackDelay, known] = Array.from({ length: 4 }, () => reader.number());
    const head = {
      sequence,
      ackSequence,
      ackDelay,
      known,
      checksums: { tick: known - reader.number(known), inputs: reader.word(), states: reader.word() },
      isClosed: reader.flag(),
      introduction: reader.optional(() => ({
        session: reader.word(),
        milestone: reader.word(),
        vouches: readTick(reader, known),
        isForeign: reader.flag(),
      })),
      alarm: reader.optional(() => ({ tick: reader.number(), peer: reader.number(), hasEvidence: reader.flag() })),
      want: reader.optional(() => ({
        id: reader.number(),
        subject: SUBJECTS[reader.number(SUBJECTS.length - 1)],
        tick: reader.number(),
        fragments: Array.from({ length: reader.number(MAX_WANTED) }, () => reader.number()),
      })),
    };
    const role = ROLES[reader.bits(2)];
    if (role === 'member') return { ...head, member: this.readMember(reader, known) };
    if (!head.introduction) throw malformed();
    if (role === 'outsider') return { ...head, outsider: readOutsider(reader) };
    if (role === 'guest') return { ...head, guest: this.readGuest(reader, known) };
    return { ...head, host: readHost(reader, known, this.players) };
  }

  /** Gives the number of ticks that had room. */
  writeFeed(writer: BitWriter, feed: Feed): number {
    writer.word(feed.session);
    return writeRun(writer, feed, 0, this.ticks);
  }

  readFeed(reader: BitReader): Feed {
    return { session: reader.word(), ...readRun(reader, 0, this.ticks) };
  }

  private writeMember(writer: BitWriter, part: MemberPart, known: number): void {
    writer.word(part.rosterId);
    writer.optional(part.roster, (roster) => writeRoster(writer, roster));
    writer.optional(part.vote, ({ promised, accepted }) => {
      writer.number(promised);
      writer.optional(accepted, ({ ballot, roster }) => {
        writer.number(ballot);
        writeRoster(writer, roster);
      });
    });
    writer.flag(part.warns);
    for (const value of [part.tick - known, part.advantage, part.ack - known]) writer.signed(value);
    writer.optional(part.rows, (rows) => {
      writer.word(rows.digest);
      writeRun(writer, rows, known, this.rows);
    });
    writer.optional(part.inputs, (inputs) => writeRun(writer, inputs, known, this.moves));
  }

  private readMember(reader: BitReader, known: number): MemberPart {
    const part = {
      rosterId: reader.word(),
      roster: reader.optional(() => readRoster(reader, this.players)),
      vote: reader.optional(() => ({
        promised: reader.number(),
        accepted: reader.optional(() => ({ ballot: reader.number(), roster: readRoster(reader, this.players) })),
      })),
      warns: reader.flag(),
      tick: readTick(reader, known),
      advantage: reader.signed(),
      ack: readTick(reader, known),
      rows: reader.optional(() => ({ digest: reader.word(), ...readRun(reader, known, this.rows) })),
      inputs: reader.optional(() => readRun(reader, known, this.moves)),
    };
    if (part.roster && part.roster.id !== part.rosterId) throw malformed();
    return part;
  }

  private writeGuest(writer: BitWriter, part: GuestPart, known: number): void {
    writer.flag(part.follows);
    writer.optional(part.lacks, (tick) => writer.signed(tick - known));
    writer.optional(part.inputs, (inputs) => writeRun(writer, inputs, known, this.moves));
    writer.optional(part.actions, (actions) => writeRun(writer, actions, 0, this.actions));
  }

  private readGuest(reader: BitReader, known: number): GuestPart {
    return {
      follows: reader.flag(),
      lacks: reader.optional(() => readTick(reader, known)),
      inputs: reader.optional(() => readRun(reader, known, this.moves)),
      actions: reader.optional(() => readRun(reader, 0, this.actions)),
    };
  }
}

function writeOutsider(writer: BitWriter, part: OutsiderPart): void {
  writer.flag(part.follows);
  writer.flag(part.isImpatient);
  for (const id of [part.seen, part.left, part.asks]) writer.optional(id, (value) => writer.word(value));
}

function readOutsider(reader: BitReader): OutsiderPart {
  const readId = (): number | undefined => reader.optional(() => reader.word());
  return { follows: reader.flag(), isImpatient: reader.flag(), seen: readId(), left: readId(), asks: readId() };
}

function writeHost(writer: BitWriter, part: HostPart, known: number): void {
  writer.flag(part.isKicked);
  writer.signed(part.ack - known);
  writer.number(part.actionCount);
  writer.optional(part.peers, (peers) => {
    for (const { presence, roundTrip, ticksBehind } of peers) {
      writer.bits(PRESENCES.indexOf(presence), 2);
      writer.number(Math.floor(roundTrip));
      writer.number(ticksBehind);
    }
  });
}

function readHost(reader: BitReader, known: number, players: number): HostPart {
  return {
    isKicked: reader.flag(),
    ack: readTick(reader, known),
    actionCount: reader.number(),
    peers: reader.optional(() =>
      Array.from({ length: players }, (_, player) => ({
        player,
        presence: PRESENCES[reader.bits(2)],
        roundTrip: reader.number(),
        ticksBehind: reader.number(),
      })),
    ),
  };
}

function writeRoster(writer: BitWriter, { parent, epoch, base, since, sessions }: Roster): void {
  writer.word(parent);
  for (const value of [epoch, base, ...since]) writer.number(value);
  for (const [player, tick] of since.entries()) if (tick > 0) writer.word(sessions[player]);
}

function readRoster(reader: BitReader, players: number): Roster {
  const [parent, epoch, base] = [reader.word(), reader.number(), reader.number()];
  const since = Array.from({ length: players }, () => reader.number());
  return createRoster({ parent, epoch, base, since, sessions: since.map((tick) => (tick > 0 ? reader.word() : 0)) });
}

function readTick(reader: BitReader, origin: number): number {
  const tick = origin + reader.signed();
  if (tick < 0) throw malformed();
  return tick;
}

function writeRun<Item>(
  writer: BitWriter,
  { first, items }: Run<Item>,
  origin: number,
  codec: ItemCodec<Item>,
): number {
  writer.signed(first - origin);
  let count = 0;
  const hasRoom = (): boolean => count === 0 || writer.length + codec.maxWidthOf(items[count]) < ROOM;
  for (; writer.flag(count < items.length && hasRoom()); count++) codec.write(writer, items[count], items[count - 1]);
  return count;
}

function readRun<Item>(reader: BitReader, origin: number, codec: ItemCodec<Item>): Run<Item> {
  const first = readTick(reader, origin);
  const items: Item[] = [];
  while (reader.flag()) if (items.push(codec.read(reader, items.at(-1))) > MAX_RUN_LENGTH) throw malformed();
  return { first, items };
}
