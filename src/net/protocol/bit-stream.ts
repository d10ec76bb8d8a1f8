// The fields of packets. A `number` is its length in 6 bits, then its bits below the highest.
import { CairnError } from '../../errors.js';
import { BitSink, BitSource, widthOf } from '../../state/bits.js';

const LENGTH_WIDTH = 6;
const MAX_NUMBER_BITS = 48;

export function malformed(): CairnError {
  return new CairnError('network-error', 'The packet is malformed.');
}

/** Folds 32 bits into a digest. It is one-to-one in each argument, so a single changed value always shows. */
export function mix(digest: number, value: number): number {
  const product = Math.imul(digest ^ value, 0x9e37_79b1);
  return ((product ^ (product >>> 15)) + 0x7f4a_7c15) >>> 0;
}

export class BitWriter extends BitSink {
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
}

/** Throws `malformed()` past the end of its bytes, and for a value past its limit. */
export class BitReader extends BitSource {
  constructor(bytes: Uint8Array) {
    super(bytes, malformed);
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
}
