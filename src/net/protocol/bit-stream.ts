// Integers as bits, lowest first. A `number` is its length in 6 bits, then its bits below the highest.
import { CairnError } from '../../errors.js';

const LENGTH_WIDTH = 6;
const MAX_NUMBER_BITS = 48;

export function malformed(): CairnError {
  return new CairnError('network-error', 'The packet is malformed.');
}

/** How many bits it takes to write `value`. */
export function widthOf(value: number): number {
  let width = 0;
  for (let rest = value; rest >= 1; rest = Math.floor(rest / 2)) width++;
  return width;
}

/** Folds 32 bits into a digest. It is one-to-one in each argument, so a single changed value always shows. */
export function mix(digest: number, value: number): number {
  const product = Math.imul(digest ^ value, 0x9e37_79b1);
  return ((product ^ (product >>> 15)) + 0x7f4a_7c15) >>> 0;
}

export class BitWriter {
  private readonly bytes: number[] = [];
  /** In bits. */
  length = 0;

  flag(isSet: boolean): boolean {
    if (this.length % 8 === 0) this.bytes.push(0);
    if (isSet) this.bytes[this.length >> 3] |= 1 << (this.length % 8);
    this.length++;
    return isSet;
  }

  bits(value: number, width: number): void {
    for (let left = width, rest = value; left > 0; left--, rest = Math.floor(rest / 2)) this.flag(rest % 2 === 1);
  }

  word(value: number): void {
    this.bits(value, 32);
  }

  number(value: number): void {
    const width = widthOf(value);
    this.bits(width, LENGTH_WIDTH);
    this.bits(value, width - 1);
  }

  signed(value: number): void {
    this.flag(value < 0);
    this.number(Math.abs(value));
  }

  optional<Value>(value: Value | undefined, write: (value: Value) => void): void {
    this.flag(value !== undefined);
    if (value !== undefined) write(value);
  }

  toBytes(): Uint8Array {
    return Uint8Array.from(this.bytes);
  }
}

/** Throws `malformed()` past the end of its bytes, and for a value past its limit. */
export class BitReader {
  private readonly bytes: Uint8Array;
  private position = 0;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
  }

  flag(): boolean {
    if (this.position >= 8 * this.bytes.length) throw malformed();
    const bit = (this.bytes[this.position >> 3] >> (this.position % 8)) & 1;
    this.position++;
    return bit === 1;
  }

  bits(width: number): number {
    let value = 0;
    for (let left = width, weight = 1; left > 0; left--, weight *= 2) if (this.flag()) value += weight;
    return value;
  }

  word(): number {
    return this.bits(32);
  }

  number(most = Number.MAX_SAFE_INTEGER): number {
    const width = this.bits(LENGTH_WIDTH);
    if (width > MAX_NUMBER_BITS) throw malformed();
    let highest = Math.min(width, 1);
    for (let bit = 1; bit < width; bit++) highest *= 2;
    const value = highest + this.bits(width - 1);
    if (value > most) throw malformed();
    return value;
  }

  signed(): number {
    return this.flag() ? 0 - this.number() : this.number();
  }

  optional<Value>(read: () => Value): Value | undefined {
    return this.flag() ? read() : undefined;
  }

  /** The bytes after the one being read, as a copy. */
  rest(): Uint8Array {
    return new Uint8Array(this.bytes.subarray(Math.ceil(this.position / 8)));
  }
}
