// A 64-bit digest of integers, as two 32-bit lanes. It finds accidents, not forgeries. Files store it, so it never changes.
// The mixing follows xxHash32 (rounds) and MurmurHash3 (finish).
import { strToU8 } from 'fflate';

const FIRST_SEED = 0x243f6a88;
const SECOND_SEED = 0x13198a2e;

/** @inline */
function firstRound(lane: number, word: number): number {
  const mixed = Math.imul(lane ^ word, 0x9e3779b1);
  return (mixed << 13) | (mixed >>> 19);
}

/** @inline */
function secondRound(lane: number, first: number): number {
  const mixed = Math.imul(lane, 0x85ebca77);
  return ((mixed << 17) | (mixed >>> 15)) ^ first;
}

/** Writes the digest of `data[from..to)` to `out[at]` and `out[at + 1]`. -0 counts as 0. */
export function digestNumbers(out: Int32Array, at: number, data: Float64Array, from: number, to: number): void {
  let first = FIRST_SEED;
  let second = SECOND_SEED;
  for (let index = from; index < to; index++) {
    const value = data[index];
    const low = value | 0;
    // Dividing by 2^31, not 2^32, tells -1 from 2^32 − 1.
    const high = (value * (1 / 0x8000_0000)) | 0;
    first = firstRound(first, low);
    second = secondRound((second + high) | 0, first);
  }
  out[at] = finish(first ^ Math.imul(second, 0xc2b2ae3d));
  out[at + 1] = finish(second);
}

/** A bijection, in which each bit of the input changes half of those of the output. */
export function finish(lane: number): number {
  let mixed = Math.imul(lane ^ (lane >>> 16), 0x85ebca6b);
  mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
  return mixed ^ (mixed >>> 16);
}

/** The two lanes of the digest of some integers. */
export function digestOf(values: ArrayLike<number>): [number, number] {
  const lanes = new Int32Array(2);
  const data = values instanceof Float64Array ? values : Float64Array.from(values);
  digestNumbers(lanes, 0, data, 0, data.length);
  return [lanes[0], lanes[1]];
}

/** That of its UTF-16 code units, which have no high bits. */
export function digestOfText(text: string): [number, number] {
  let first = FIRST_SEED;
  let second = SECOND_SEED;
  for (let index = 0; index < text.length; index++) {
    first = firstRound(first, text.charCodeAt(index));
    second = secondRound(second, first);
  }
  return [finish(first ^ Math.imul(second, 0xc2b2ae3d)), finish(second)];
}

/** That of a game's state, which is hashed at every tick: the words of its UTF-8. Revision 1 used `digestOfText`. */
export function digestOfState(json: string): [number, number] {
  const bytes = strToU8(json);
  const words = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const rest = bytes.length % 4;
  let first = FIRST_SEED;
  let second = SECOND_SEED ^ bytes.length;
  for (let at = 0; at < bytes.length; at += at < rest ? 1 : 4) {
    first = firstRound(first, at < rest ? bytes[at] : words.getInt32(at, true));
    second = secondRound(second, first);
  }
  return [finish(first ^ Math.imul(second, 0xc2b2ae3d)), finish(second)];
}

const HEX_BYTES = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, '0'));

function laneToHex(lane: number): string {
  return (
    HEX_BYTES[lane >>> 24] + HEX_BYTES[(lane >>> 16) & 255] + HEX_BYTES[(lane >>> 8) & 255] + HEX_BYTES[lane & 255]
  );
}

/** 16 hex digits. */
export function lanesToHex(first: number, second: number): string {
  return laneToHex(first) + laneToHex(second);
}

export function digestToHex(lanes: ArrayLike<number>): string {
  return lanesToHex(lanes[0], lanes[1]);
}
