// Draco's decoder takes memory for whatever counts its data declares, and has no option to limit that.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';

const PAGE_BYTES = 0x1_0000;

interface Memory {
  readonly buffer: ArrayBuffer;
  grow(pages: number): number;
}

declare const WebAssembly: {
  readonly Memory: new () => Memory;
  readonly Instance: new (module: object, imports: object) => { readonly exports: object };
  compile(bytes: Uint8Array): Promise<object>;
};

/** A decoder that fails where it would take more than `maxBytes()`. */
export async function createDracoDecoder(maxBytes: () => number): Promise<object> {
  const { default: draco } = await import('draco3dgltf');
  const path = createRequire(import.meta.url).resolve('draco3dgltf/draco_decoder_gltf.wasm');
  const module = await WebAssembly.compile(readFileSync(path));
  // These are Emscripten's hooks. It would print the failure that it also throws.
  return draco.createDecoderModule({
    printErr() {},
    instantiateWasm(imports: object, receive: (instance: object) => void): object {
      const instance = new WebAssembly.Instance(module, imports);
      const memory = Object.values(instance.exports).find((part) => part instanceof WebAssembly.Memory) as Memory;
      const grow = memory.grow.bind(memory);
      memory.grow = (pages) => {
        if (memory.buffer.byteLength + pages * PAGE_BYTES > maxBytes()) throw new RangeError('Out of memory.');
        return grow(pages);
      };
      receive(instance);
      return instance.exports;
    },
  });
}
