// Integers as varints (LEB128): seven bits a byte, lowest first, with the top bit set on all but the last.
// A signed integer gives the lowest bit of its first byte to the sign. Text is a count, then UTF-16 code units.
import { CairnError } from '../errors.js';
import { grown } from './arrays.js';

const MAX_INTEGER_BYTES = 9;
/** Few enough code units to pass as arguments. */
const TEXT_BATCH_LENGTH = 0x4000;

export class ByteWriter {
  private bytes = new Uint8Array(1024);
  length = 0;

  unsigned(value: number): void {
    this.bytes = grown(this.bytes, this.length + MAX_INTEGER_BYTES);
    let rest = value;
    for (; rest >= 0x80; rest = Math.floor(rest / 0x80)) this.bytes[this.length++] = (rest & 0x7f) | 0x80;
    this.bytes[this.length++] = rest;
  }

  signed(value: number): void {
    const magnitude = Math.abs(value);
    this.bytes = grown(this.bytes, this.length + 1);
    this.bytes[this.length++] = ((magnitude & 0x3f) << 1) | (value < 0 ? 1 : 0) | (magnitude >= 0x40 ? 0x80 : 0);
    if (magnitude >= 0x40) this.unsigned(Math.floor(magnitude / 0x40));
  }

  text(text: string): void {
    this.unsigned(text.length);
    for (let index = 0; index < text.length; index++) this.unsigned(text.charCodeAt(index));
  }

  raw(bytes: ArrayLike<number>): void {
    this.bytes = grown(this.bytes, this.length + bytes.length);
    this.bytes.set(bytes, this.length);
    this.length += bytes.length;
  }

  toBytes(): Uint8Array {
    return this.bytes.slice(0, this.length);
  }
}

export function damagedSnapshot(cause: string): CairnError {
  return new CairnError('invalid-snapshot', `The snapshot cannot be read: ${cause}.`);
}

export class ByteReader {
  private readonly bytes: Uint8Array;
  private position = 0;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
  }

  get remaining(): number {
    return this.bytes.length - this.position;
  }

  unsigned(): number {
    let value = 0;
    for (let weight = 1; weight < Number.MAX_SAFE_INTEGER; weight *= 0x80) {
      const byte = this.byte();
      value += (byte & 0x7f) * weight;
      if (byte < 0x80 && value <= Number.MAX_SAFE_INTEGER) return value;
    }
    throw damagedSnapshot('it holds an integer past 2^53');
  }

  signed(): number {
    const first = this.byte();
    const magnitude = ((first & 0x7f) >> 1) + (first >= 0x80 ? this.unsigned() * 0x40 : 0);
    if (magnitude > Number.MAX_SAFE_INTEGER) throw damagedSnapshot('it holds an integer past 2^53');
    return (first & 1) === 1 ? 0 - magnitude : magnitude;
  }

  /** A count of things of at least one byte each. One that the remaining bytes cannot hold is refused. */
  count(): number {
    const count = this.unsigned();
    if (count > this.remaining) throw damagedSnapshot('it is cut short');
    return count;
  }

  /** The code units of a text, after its count. */
  text(length: number): string {
    let text = '';
    const units: number[] = [];
    for (let left = length - 1; left >= 0; left--) {
      units.push(this.unsigned());
      if (left % TEXT_BATCH_LENGTH === 0) text += String.fromCharCode(...units.splice(0));
    }
    return text;
  }

  private byte(): number {
    if (this.position >= this.bytes.length) throw damagedSnapshot('it is cut short');
    return this.bytes[this.position++];
  }
}
