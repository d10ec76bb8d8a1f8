// How a module is held in the bundle. Its locals, constants and calls go in streams of their own, apart from the
// instructions that they follow, which makes it an eighth smaller once deflated.
import { inflateSync } from 'fflate';
import { fromBase64 } from '../state/base64.js';

export const STREAM_COUNT = 4;
const CALL = 0x10;
const LOCAL_GET = 0x20;
const LOCAL_TEE = 0x22;
const I32_CONST = 0x41;

/** The stream of the byte that follows `byte` of `stream`. A wrong guess costs only size. */
export function nextStream(stream: number, byte: number): number {
  // The top bit of a number's byte says that more follow.
  if (stream !== 0) return byte < 0x80 ? 0 : stream;
  return byte >= LOCAL_GET && byte <= LOCAL_TEE ? 1 : byte === I32_CONST ? 2 : byte === CALL ? 3 : 0;
}

export function unpack(packed: readonly string[]): Uint8Array {
  const streams = packed.map((text) => inflateSync(fromBase64(text) as Uint8Array));
  const places = new Int32Array(STREAM_COUNT);
  const code = new Uint8Array(streams.reduce((sum, { length }) => sum + length, 0));
  for (let at = 0, stream = 0; at < code.length; at++) {
    code[at] = streams[stream][places[stream]++];
    stream = nextStream(stream, code[at]);
  }
  return code;
}
