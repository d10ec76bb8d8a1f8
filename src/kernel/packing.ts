// Unpacks a module from the text in which the bundle holds it. tools/kernel-compiler/pack.ts gives the format.
// The unpacker is a small module itself: JavaScript that runs only once is far too slow for it.
import { strToU8 } from 'fflate';

export interface PackedModule {
  /** Its export `unpack` reads the texts from its export `memory`, and leaves the module there. */
  readonly unpacker: readonly number[];
  /** Each text, with the address at which the unpacker expects it. */
  readonly texts: readonly (readonly [address: number, text: string])[];
  readonly start: number;
  readonly end: number;
}

declare const WebAssembly: {
  Module: new (code: Uint8Array) => object;
  Instance: new (module: object) => { exports: { memory: { buffer: ArrayBuffer }; unpack(): void } };
};

export function unpack({ unpacker, texts, start, end }: PackedModule): Uint8Array {
  const { exports } = new WebAssembly.Instance(new WebAssembly.Module(Uint8Array.from(unpacker)));
  const memory = new Uint8Array(exports.memory.buffer);
  for (const [address, text] of texts) memory.set(strToU8(text), address);
  exports.unpack();
  return memory.subarray(start, end);
}

export const GAP_KINDS = 64;

/**
 * Writes the words with which a memory starts. Each that is not 0 is a pair: how far it lies from the one before, and how
 * much it differs from the last one with such a gap. So a run of like objects is a pattern that repeats.
 */
export function unpackImage(words: Int32Array, pairs: readonly number[]): void {
  const previous = new Int32Array(GAP_KINDS);
  for (let at = 0, index = 0; at < pairs.length; at += 2) {
    index += pairs[at];
    previous[pairs[at] % GAP_KINDS] += pairs[at + 1];
    words[index] = previous[pairs[at] % GAP_KINDS];
  }
}
