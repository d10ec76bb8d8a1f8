// A packet is its kind in 2 bits, its body, and a checksum of 4 bytes. The checksum also covers both addresses and,
// except in a hello, the terms of the match: so what is damaged, misrouted or of another match is never read.
import { CairnError } from '../../errors.js';
import { BitReader, BitWriter, malformed, mix } from './bit-stream.js';
import { MAX_TERM_LENGTH, type Term } from './handshake.js';
import type { Status } from './status.js';
import type { Feed, StatusCodec } from './status-codec.js';

/** A part of a download, or of a packet that is too long to send whole. */
export interface Fragment {
  readonly id: number;
  readonly index: number;
  readonly count: number;
  readonly bytes: Uint8Array;
}

/** A hello keeps its layout in every protocol version, so that any two releases can say how they differ. */
export type Packet =
  { hello: readonly Term[] } | { status: Status } | { feed: Feed } | { fragment: Fragment } | { piece: Fragment };

/** Bytes in a fragment, and fragments in a download. */
export const [FRAGMENT_LENGTH, MAX_FRAGMENTS] = [1024, 0x1_0000];

/** A packet of eight players' longest actions takes this many pieces. */
const MAX_PIECES = 80;

const [HELLO, STATUS, FRAGMENT, FEED] = [0, 1, 2, 3];
const KIND_WIDTH = 2;
const CHECKSUM_LENGTH = 4;
const MAX_TERMS = 20;
const LETTER_WIDTH = 7;

export class PacketCodec {
  private readonly matchDigest: number;
  private readonly statuses: StatusCodec;

  constructor(terms: readonly Term[], statuses: StatusCodec) {
    this.matchDigest = terms.map(({ digest }) => digest).reduce(mix);
    this.statuses = statuses;
  }

  write(from: number, to: number, packet: Exclude<Packet, { feed: Feed }>): Uint8Array {
    const writer = new BitWriter();
    writer.bits('hello' in packet ? HELLO : 'status' in packet ? STATUS : FRAGMENT, KIND_WIDTH);
    if ('hello' in packet) writeHello(writer, packet.hello);
    else if ('status' in packet) this.statuses.write(writer, packet.status);
    else {
      const { id, index, count, bytes } = 'piece' in packet ? packet.piece : packet.fragment;
      writer.flag('piece' in packet);
      for (const value of [id, index, count]) writer.number(value);
      return this.seal(from, to, writer.toBytes(), bytes);
    }
    return this.seal(from, to, writer.toBytes());
  }

  /** A body to seal for each receiver, and how many of the ticks have found room in it. */
  writeFeed(feed: Feed): { body: Uint8Array; count: number } {
    const writer = new BitWriter();
    writer.bits(FEED, KIND_WIDTH);
    const count = this.statuses.writeFeed(writer, feed);
    return { body: writer.toBytes(), count };
  }

  /** Joins the parts of a body and adds the checksum. */
  seal(from: number, to: number, head: Uint8Array, tail: ArrayLike<number> = []): Uint8Array {
    const length = head.length + tail.length;
    const bytes = new Uint8Array(length + CHECKSUM_LENGTH);
    bytes.set(head);
    bytes.set(tail, head.length);
    new DataView(bytes.buffer).setUint32(length, this.checksum(from, to, bytes.subarray(0, length)), true);
    return bytes;
  }

  /** Gives `undefined` for anything but a sound packet. */
  read(from: number, to: number, bytes: Uint8Array): Packet | undefined {
    if (bytes.length <= CHECKSUM_LENGTH) return undefined;
    const body = bytes.subarray(0, -CHECKSUM_LENGTH);
    const stated = new DataView(bytes.buffer, bytes.byteOffset).getUint32(body.length, true);
    if (stated !== this.checksum(from, to, body)) return undefined;
    try {
      return this.readBody(new BitReader(body));
    } catch (error) {
      if (error instanceof CairnError) return undefined;
      throw error;
    }
  }

  private readBody(reader: BitReader): Packet {
    const kind = reader.bits(KIND_WIDTH);
    if (kind === HELLO) return { hello: readHello(reader) };
    if (kind === STATUS) return { status: this.statuses.read(reader) };
    if (kind === FEED) return { feed: this.statuses.readFeed(reader) };
    const isPiece = reader.flag();
    const [id, index, count] = [reader.number(), reader.number(), reader.number(isPiece ? MAX_PIECES : MAX_FRAGMENTS)];
    if (index >= count) throw malformed();
    const fragment = { id, index, count, bytes: reader.rest() };
    return isPiece ? { piece: fragment } : { fragment };
  }

  private checksum(from: number, to: number, body: Uint8Array): number {
    const isHello = body[0] % (1 << KIND_WIDTH) === HELLO;
    let digest = [from, to, body.length].reduce(mix, isHello ? 0 : this.matchDigest);
    for (let index = 0; index < body.length; index++) digest = mix(digest, body[index]);
    return digest;
  }
}

function writeHello(writer: BitWriter, terms: readonly Term[]): void {
  writer.number(terms.length);
  for (const { digest, text } of terms) {
    writer.word(digest);
    writer.number(text.length);
    for (const letter of text) writer.bits(letter.charCodeAt(0), LETTER_WIDTH);
  }
}

function readHello(reader: BitReader): Term[] {
  return Array.from({ length: reader.number(MAX_TERMS) }, () => {
    const digest = reader.word();
    const letters = Array.from({ length: reader.number(MAX_TERM_LENGTH) }, () => reader.bits(LETTER_WIDTH));
    const text = String.fromCharCode(...letters);
    if (/[^ -~]/.test(text)) throw malformed();
    return { digest, text };
  });
}
