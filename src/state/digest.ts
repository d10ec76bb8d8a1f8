// A 64-bit digest of integers, as two 32-bit lanes. It finds accidents, not forgeries.
// The mixing follows xxHash32 (rounds) and MurmurHash3 (finish).

/** Writes the digest of `data[from..to)` to `out[at]` and `out[at + 1]`. -0 counts as 0. */
export function digestNumbers(out: Int32Array, at: number, data: Float64Array, from: number, to: number): void {
  let first = 0x243f6a88;
  let second = 0x13198a2e;
  for (let index = from; index < to; index++) {
    const value = data[index];
    const low = value | 0;
    // Dividing by 2^31, not 2^32, tells -1 from 2^32 − 1.
    const high = (value * (1 / 0x8000_0000)) | 0;
    first = Math.imul(first ^ low, 0x9e3779b1);
    first = (first << 13) | (first >>> 19);
    second = Math.imul((second + high) | 0, 0x85ebca77);
    second = ((second << 17) | (second >>> 15)) ^ first;
  }
  out[at] = finish(first ^ Math.imul(second, 0xc2b2ae3d));
  out[at + 1] = finish(second);
}

function finish(lane: number): number {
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

export function digestOfText(text: string): [number, number] {
  const units = new Float64Array(text.length);
  for (let index = 0; index < text.length; index++) units[index] = text.charCodeAt(index);
  return digestOf(units);
}

const HEX_BYTES = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, '0'));

function laneToHex(lane: number): string {
  return (
    HEX_BYTES[lane >>> 24] + HEX_BYTES[(lane >>> 16) & 255] + HEX_BYTES[(lane >>> 8) & 255] + HEX_BYTES[lane & 255]
  );
}

/** 16 hex digits. */
export function digestToHex(lanes: ArrayLike<number>): string {
  return laneToHex(lanes[0]) + laneToHex(lanes[1]);
}
