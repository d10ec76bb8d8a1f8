// Packs and unpacks a replay piece by piece, so that memory does not grow with its length.
import { type FlateError, Gunzip, Gzip, strToU8 } from 'fflate';
import { damagedReplay } from './format.js';

/** Deflate unpacks to at most about 1,000 times its size, so this bounds the memory that one slice can ask for. */
const SLICE_LENGTH = 8192;
const TRAILER_LENGTH = 8;
const HEADER_LENGTH = 10;
/** The bytes after a member that fflate waits for, to see whether another follows. */
const MAGIC_LENGTH = 4;
/** What may follow the last member: the zeros that fill a block, and the blank space that an editor or a shell adds. */
const PADDING = new Set([0x00, 0x09, 0x0a, 0x0d, 0x20]);
/** fflate's `FlateErrorCode.InvalidHeader`. To import that would bundle the names of all its errors. */
const INVALID_HEADER = 6;
const NO_BYTES = new Uint8Array(0);
/** A flush and an empty last block, which a `Packer` writes before the trailer. A file that has them was not cut. */
const END_MARK = [0x00, 0x00, 0xff, 0xff, 0x03, 0x00];
/** Bytes that may unpack to nothing. The longest sound stretch is a stored block, of 64 KiB. */
const MAX_BARREN_STRETCH = 0x4_0000;
const MAX_SEARCH_FOR_DAMAGE = 64 * 0x10_0000;

const CRC_TABLE = Int32Array.from({ length: 256 }, (_, byte) => {
  let crc = byte;
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb8_8320 : 0);
  return crc;
});

function extendCrc(previous: number, bytes: Uint8Array): number {
  let crc = ~previous;
  for (let index = 0; index < bytes.length; index++) crc = CRC_TABLE[(crc ^ bytes[index]) & 255] ^ (crc >>> 8);
  return ~crc;
}

export function joinBytes(parts: readonly Uint8Array[]): Uint8Array {
  const joined = new Uint8Array(parts.reduce((length, part) => length + part.length, 0));
  let at = 0;
  for (const part of parts) {
    joined.set(part, at);
    at += part.length;
  }
  return joined;
}

/** Turns lines into the bytes of a replay file. */
export class Packer {
  private readonly gzip: Gzip | undefined;
  private readonly emit: (bytes: Uint8Array) => void;

  constructor(gzip: boolean, emit: (bytes: Uint8Array) => void) {
    // With no time stamp, the same run gives the same file.
    this.gzip = gzip ? new Gzip({ mtime: 0 }, (bytes) => emit(bytes)) : undefined;
    this.emit = emit;
  }

  write(text: string): void {
    if (this.gzip) this.gzip.push(strToU8(text));
    else this.emit(strToU8(text));
  }

  /** After this, the bytes emitted so far unpack to all the text written so far. */
  flush(): void {
    this.gzip?.flush(true);
  }

  end(): void {
    this.flush();
    this.gzip?.push(NO_BYTES, true);
  }
}

/** A whole file, or one member of a gzipped one. */
export function pack(lines: Iterable<string>, gzip: boolean): Uint8Array {
  const parts: Uint8Array[] = [];
  const packer = new Packer(gzip, (bytes) => parts.push(bytes));
  for (const line of lines) packer.write(line);
  packer.end();
  return joinBytes(parts);
}

function isPadding(bytes: Uint8Array): boolean {
  return bytes.every((byte) => PADDING.has(byte));
}

function damagedGzip(): Error {
  return damagedReplay('its gzip data is damaged');
}

/** fflate checks no CRC, and without that a damaged file could pass for a desync. */
class CheckedGunzip {
  private readonly gunzip = new Gunzip((bytes) => {
    this.crc = extendCrc(this.crc, bytes);
    this.size = (this.size + bytes.length) | 0;
    this.output.push(bytes);
    if (bytes.length > 0) this.pushedAtOutput = this.pushed;
  });
  private output: Uint8Array[] = [];
  /** What the present member's trailer must hold, so far: CRC32 and ISIZE of RFC 1952. */
  private crc = 0;
  private size = 0;
  private isSound = true;
  /** Whether the last member has ended, so that only padding may come. */
  private isOver = false;
  /** The last bytes pushed, among which the trailer of a member that has just ended is found. */
  private tail: Uint8Array = NO_BYTES;
  private pushed = 0;
  private pushedAtOutput = 0;
  private memberStart = 0;

  constructor() {
    this.gunzip.onmember = (offset) => this.checkTrailerBefore(offset);
  }

  push(slice: Uint8Array): Uint8Array[] {
    this.output = [];
    if (this.isOver) {
      if (!isPadding(slice)) throw damagedGzip();
      return [];
    }
    if (this.pushed - this.pushedAtOutput > MAX_BARREN_STRETCH) throw damagedGzip();
    const outcome = this.inflate(slice);
    this.isOver = outcome === 'over' && this.endsInTrailer();
    if (!this.isSound || (outcome !== 'open' && !this.isOver)) throw damagedGzip();
    return this.output;
  }

  /** Throws unless the file ends in the right trailer, or was cut short. */
  end(): void {
    if (this.isOver || this.endsInTrailer()) return;
    if (this.endsInMark()) throw damagedGzip();
    // fflate tells of a member's end only from the bytes after it, so some are added. A stream cut short has no end.
    const length = this.pushed;
    for (let added = 0; added < HEADER_LENGTH; added++) {
      const outcome = this.inflate(new Uint8Array(1));
      const memberEnd = this.pushed - MAGIC_LENGTH;
      if (outcome === 'over' && memberEnd <= length) this.checkTrailerBefore(memberEnd);
      if (outcome !== 'open') break;
    }
    if (!this.isSound) throw damagedGzip();
  }

  /** It is 'over' if a member has ended, and what follows is not another. */
  private inflate(slice: Uint8Array): 'open' | 'over' | 'broken' {
    this.tail = joinBytes([this.tail.subarray(-SLICE_LENGTH), slice]);
    this.pushed += slice.length;
    try {
      this.gunzip.push(slice);
      return 'open';
    } catch (error) {
      return (error as FlateError).code === INVALID_HEADER ? 'over' : 'broken';
    }
  }

  private trailer(): number[] {
    return [this.crc, this.size].flatMap((word) => [0, 8, 16, 24].map((shift) => (word >>> shift) & 255));
  }

  private checkTrailerBefore(offset: number): void {
    this.isSound &&= this.holds(this.trailer(), this.tail.length - (this.pushed - offset) - TRAILER_LENGTH);
    this.crc = this.size = 0;
    this.memberStart = offset;
  }

  /** Whether the present member has the right trailer, and only padding follows. */
  private endsInTrailer(): boolean {
    const trailer = this.trailer();
    const start = this.tail.length - (this.pushed - this.memberStart);
    const at = this.tail.findIndex((_, index) => index > start && this.holds(trailer, index));
    return at >= 0 && isPadding(this.tail.subarray(at + TRAILER_LENGTH));
  }

  /** Whether the bytes end as a `Packer` ends them, with any trailer, and only padding follows. */
  private endsInMark(): boolean {
    const { tail } = this;
    const length = END_MARK.length + TRAILER_LENGTH;
    return tail.some(
      (_, at) => this.holds(END_MARK, at) && at + length <= tail.length && isPadding(tail.subarray(at + length)),
    );
  }

  private holds(pattern: readonly number[], at: number): boolean {
    return pattern.every((byte, index) => this.tail[at + index] === byte);
  }
}

/** The text of a replay, gzipped or not. The first chunk must hold the first two bytes. */
export function* unpack(chunks: Iterable<Uint8Array>): Generator<Uint8Array> {
  let gunzip: CheckedGunzip | null | undefined;
  for (const chunk of chunks) {
    if (gunzip === undefined) gunzip = chunk[0] === 0x1f && chunk[1] === 0x8b ? new CheckedGunzip() : null;
    if (gunzip === null) yield chunk;
    for (let at = 0; gunzip && at < chunk.length; at += SLICE_LENGTH) {
      yield* gunzip.push(chunk.subarray(at, at + SLICE_LENGTH));
    }
  }
  gunzip?.end();
}

/** Throws if the gzip data is damaged. Its checksum comes last, so a reader meets the garbled text first. */
export function lookForDamage(chunks: Iterable<Uint8Array>): void {
  let length = 0;
  for (const part of unpack(chunks)) {
    length += part.length;
    if (length > MAX_SEARCH_FOR_DAMAGE) return;
  }
}
