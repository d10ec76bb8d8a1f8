// A packet is its kind in 2 bits, its body, and a checksum of 4 bytes. The checksum also covers both addresses and,
// except in a hello, the terms of the match: so what is damaged, misrouted or of another match is never read.
import { CairnError } from '../../errors.js';
import { MAX_PACKET_BYTES } from '../transport/transport.js';
import { BitReader, BitWriter, malformed, mix } from './bit-stream.js';
import { MAX_TERM_LENGTH, type Term } from './handshake.js';
import type { Status, StatusCodec } from './status.js';

/** A part of a download. */
export interface Fragment {
  readonly id: number;
  readonly index: number;
  readonly count: number;
  readonly bytes: Uint8Array;
}

/** A hello keeps its layout in every protocol version, so that any two releases can say how they differ. */
export type Packet = { hello: readonly Term[] } | { status: Status } | { fragment: Fragment };

/** Bytes in a fragment, and fragments in a download. */
export const [FRAGMENT_LENGTH, MAX_FRAGMENTS] = [1024, 0x1_0000];

const [HELLO, STATUS, FRAGMENT] = [0, 1, 2];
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

  write(from: number, to: number, packet: Packet): Uint8Array {
    const writer = new BitWriter();
    writer.bits('hello' in packet ? HELLO : 'status' in packet ? STATUS : FRAGMENT, KIND_WIDTH);
    if ('hello' in packet) writeHello(writer, packet.hello);
    else if ('status' in packet) this.statuses.write(writer, packet.status);
    else for (const value of [packet.fragment.id, packet.fragment.index, packet.fragment.count]) writer.number(value);
    return this.seal(from, to, writer.toBytes(), 'fragment' in packet ? packet.fragment.bytes : []);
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
    if (bytes.length <= CHECKSUM_LENGTH || bytes.length > MAX_PACKET_BYTES) return undefined;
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
    const [id, index, count] = [reader.number(), reader.number(), reader.number(MAX_FRAGMENTS)];
    if (kind !== FRAGMENT || index >= count) throw malformed();
    return { fragment: { id, index, count, bytes: reader.rest() } };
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
