// From WebAssembly's text format to the form in which the bundle holds a module.
import { deflateRawSync } from 'node:zlib';
import binaryen from 'binaryen';
import { nextStream, STREAM_COUNT } from '../../src/kernel/packing.js';

export function assemble(text: string, keepsNames: boolean): Uint8Array {
  const { SIMD128, NontrappingFPToInt, BulkMemory, BulkMemoryOpt, SignExt } = binaryen.Features;
  const module = binaryen.parseText(text);
  module.setFeatures(SIMD128 | NontrappingFPToInt | BulkMemory | BulkMemoryOpt | SignExt);
  if (!module.validate()) throw new Error('The kernel is not valid WebAssembly.');
  binaryen.setDebugInfo(keepsNames);
  // Higher levels take three times as long, and gain nothing.
  binaryen.setOptimizeLevel(1);
  binaryen.setShrinkLevel(0);
  binaryen.setZeroFilledMemory(true);
  if (keepsNames) binaryen.setOneCallerInlineMaxSize(0);
  module.optimize();
  const code = module.emitBinary();
  module.dispose();
  return code;
}

export function pack(code: Uint8Array): string[] {
  const streams = Array.from({ length: STREAM_COUNT }, (): number[] => []);
  let stream = 0;
  for (const byte of code) {
    streams[stream].push(byte);
    stream = nextStream(stream, byte);
  }
  return streams.map((bytes) => deflateRawSync(Uint8Array.from(bytes), { level: 9, memLevel: 9 }).toString('base64'));
}
