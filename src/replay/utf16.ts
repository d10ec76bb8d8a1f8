// Windows PowerShell writes UTF-16 when output is sent to a file.
import { strToU8 } from 'fflate';
import { escapeNonAscii } from './format.js';
import { joinBytes } from './gzip.js';

/** Few enough code units to pass as arguments. */
const BATCH_LENGTH = 0x4000;

type Encoding = 'utf-8' | 'utf-16le' | 'utf-16be';

/** JSON starts with an ASCII character, so UTF-16 shows by a zero byte even without a byte-order mark. */
export function encodingOf([first, second]: Uint8Array): Encoding {
  if ((first === 0xff && second === 0xfe) || (first > 0 && second === 0)) return 'utf-16le';
  return (first === 0xfe && second === 0xff) || (first === 0 && second > 0) ? 'utf-16be' : 'utf-8';
}

/** JSON text in any of those encodings, as UTF-8. Bare JavaScript shells have no TextDecoder. */
export function* asUtf8(chunks: Iterable<Uint8Array>): Generator<Uint8Array> {
  let encoding: Encoding | undefined;
  let held: Uint8Array = new Uint8Array(0);
  for (const chunk of chunks) {
    held = held.length === 0 ? chunk : joinBytes([held, chunk]);
    if (!encoding && held.length < 2) continue;
    if (!encoding) {
      encoding = encodingOf(held);
      if (encoding !== 'utf-8' && held[0] >= 0xfe) held = held.subarray(2);
    }
    const length = encoding === 'utf-8' ? held.length : held.length - (held.length % 2);
    if (encoding === 'utf-8') yield held;
    else yield* fromUtf16(new DataView(held.buffer, held.byteOffset, length), encoding === 'utf-16le');
    held = held.subarray(length);
  }
}

/** Only a string can hold what is not ASCII, and there an escape means the same, even for half of a surrogate pair. */
function* fromUtf16(view: DataView, isLittleEndian: boolean): Generator<Uint8Array> {
  for (let at = 0; at < view.byteLength; ) {
    const units: number[] = [];
    for (; at < view.byteLength && units.length < BATCH_LENGTH; at += 2) units.push(view.getUint16(at, isLittleEndian));
    yield strToU8(escapeNonAscii(String.fromCharCode(...units)));
  }
}
