// Bare JavaScript shells have neither atob nor Buffer.
import { strFromU8, strToU8 } from 'fflate';

const DIGITS = strToU8('ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/', true);
const PADDING = 0x3d;
const VALUES = Int8Array.from({ length: 128 }, (_, code) => DIGITS.indexOf(code));

export function toBase64(bytes: Uint8Array): string {
  const codes = new Uint8Array(Math.ceil(bytes.length / 3) * 4);
  for (let from = 0, to = 0; from < bytes.length; from += 3) {
    const left = bytes.length - from;
    const group = (bytes[from] << 16) | (left > 1 ? bytes[from + 1] << 8 : 0) | (left > 2 ? bytes[from + 2] : 0);
    for (let digit = 0; digit < 4; digit++) {
      codes[to++] = digit > left ? PADDING : DIGITS[(group >> (18 - 6 * digit)) & 63];
    }
  }
  return strFromU8(codes, true);
}

/** `undefined` if the text is not base64. */
export function fromBase64(text: string): Uint8Array | undefined {
  if (text.length % 4 !== 0) return undefined;
  const digits = text.length - (text.endsWith('==') ? 2 : text.endsWith('=') ? 1 : 0);
  const bytes = new Uint8Array(Math.floor((digits * 3) / 4));
  let bits = 0;
  let bitCount = 0;
  for (let from = 0, to = 0; from < digits; from++) {
    const value = VALUES[text.charCodeAt(from)] ?? -1;
    if (value < 0) return undefined;
    bits = (bits << 6) | value;
    bitCount += 6;
    if (bitCount < 8) continue;
    bitCount -= 8;
    bytes[to++] = bits >> bitCount;
  }
  return bytes;
}
