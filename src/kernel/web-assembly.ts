// The little that is used of the host's WebAssembly, which it may lack or forbid.
import type { Manifest } from './manifest.js';
import { unpack } from './packing.js';

export const PAGE_BYTES = 0x1_0000;

export interface WasmMemory {
  readonly buffer: ArrayBuffer;
  grow(pages: number): number;
}

export type WasmExports = Record<string, () => void>;

declare const WebAssembly: {
  Module: new (code: Uint8Array) => object;
  Memory: new (limits: { initial: number; maximum: number }) => WasmMemory;
  Instance: new (module: object, imports: { host: object }) => { exports: WasmExports };
};

/** Addresses are signed. */
const MOST_PAGES = 0x7fff;

const modules = new WeakMap<Manifest, object | undefined>();

/** Undefined if the host has no WebAssembly, or no SIMD, or a content security policy forbids it. It is asked once. */
function moduleOf(manifest: Manifest): object | undefined {
  if (!modules.has(manifest)) {
    modules.set(manifest, undefined);
    modules.set(manifest, new WebAssembly.Module(unpack(manifest.code)));
  }
  return modules.get(manifest);
}

/** Undefined if the host refuses, as it also may when it has too many memories. */
export function instantiate(
  manifest: Manifest,
  host: object,
): { memory: WasmMemory; exports: WasmExports } | undefined {
  try {
    const module = moduleOf(manifest);
    if (!module) return undefined;
    const memory = new WebAssembly.Memory({ initial: Math.ceil(manifest.heapStart / PAGE_BYTES), maximum: MOST_PAGES });
    return { memory, exports: new WebAssembly.Instance(module, { host: { ...host, memory } }).exports };
  } catch {
    return undefined;
  }
}
