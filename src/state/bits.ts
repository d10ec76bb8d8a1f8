// Integers as bits, lowest first.

/** How many bits it takes to write `value`. */
export function widthOf(value: number): number {
  let width = 0;
  for (let rest = value; rest >= 1; rest = Math.floor(rest / 2)) width++;
  return width;
}

export class BitSink {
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

  toBytes(): Uint8Array {
    return Uint8Array.from(this.bytes);
  }
}

export class BitSource {
  private readonly bytes: Uint8Array;
  private readonly cutShort: () => Error;
  private position = 0;

  /** It throws `cutShort()` past the end of its bytes. */
  constructor(bytes: Uint8Array, cutShort: () => Error) {
    this.bytes = bytes;
    this.cutShort = cutShort;
  }

  flag(): boolean {
    if (this.position >= 8 * this.bytes.length) throw this.cutShort();
    const bit = (this.bytes[this.position >> 3] >> (this.position % 8)) & 1;
    this.position++;
    return bit === 1;
  }

  bits(width: number): number {
    let value = 0;
    for (let left = width, weight = 1; left > 0; left--, weight *= 2) if (this.flag()) value += weight;
    return value;
  }

  /** The bytes after the one being read, as a copy. */
  rest(): Uint8Array {
    return new Uint8Array(this.bytes.subarray(Math.ceil(this.position / 8)));
  }
}
