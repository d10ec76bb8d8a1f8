// Packs and unpacks a replay piece by piece, so that memory does not grow with its length.
import { Gunzip, Gzip, gzipSync, strToU8 } from 'fflate';
import { damagedReplay } from './format.js';

/** Deflate unpacks to at most about 1,000 times its size, so this bounds the memory that one slice can ask for. */
const SLICE_LENGTH = 8192;
const TRAILER_LENGTH = 8;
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

/** fflate checks no CRC, and without that a damaged file could pass for a desync. */
class CheckedGunzip {
  private readonly gunzip = new Gunzip((bytes) => {
    this.crc = extendCrc(this.crc, bytes);
    this.output.push(bytes);
    if (bytes.length > 0) this.pushedAtOutput = this.pushed;
  });
  private output: Uint8Array[] = [];
  private crc = 0;
  private isSound = true;
  /** The last bytes pushed, among which the trailer of a member that has just ended is found. */
  private tail: Uint8Array = NO_BYTES;
  private pushed = 0;
  private pushedAtOutput = 0;

  constructor() {
    this.gunzip.onmember = (offset) => this.checkTrailerBefore(offset);
  }

  push(slice: Uint8Array): Uint8Array[] {
    this.output = [];
    const isBarren = this.pushed - this.pushedAtOutput > MAX_BARREN_STRETCH;
    if (isBarren || !this.tryPush(slice) || !this.isSound) throw damagedReplay('its gzip data is damaged');
    return this.output;
  }

  /** fflate tells of a member's end only when another starts, so one is added. A stream cut short has no end. */
  end(): void {
    const length = this.pushed;
    const mark = this.tail.subarray(-TRAILER_LENGTH - END_MARK.length);
    let mustEnd = END_MARK.every((byte, index) => mark[index] === byte);
    this.gunzip.onmember = (offset) => {
      if (offset !== length) return;
      this.checkTrailerBefore(offset);
      mustEnd = false;
    };
    this.tryPush(gzipSync(NO_BYTES, { mtime: 0 }));
    if (mustEnd || !this.isSound) throw damagedReplay('its gzip data is damaged');
  }

  private tryPush(slice: Uint8Array): boolean {
    this.tail = joinBytes([this.tail.subarray(-SLICE_LENGTH), slice]);
    this.pushed += slice.length;
    try {
      this.gunzip.push(slice);
      return true;
    } catch {
      return false;
    }
  }

  private checkTrailerBefore(offset: number): void {
    const at = this.tail.length - (this.pushed - offset) - TRAILER_LENGTH;
    this.isSound &&= at >= 0 && new DataView(this.tail.buffer).getInt32(at, true) === this.crc;
    this.crc = 0;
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
