// The little that is used of the host's WebAssembly, which it may lack or forbid.
import type { Manifest } from './manifest.js';
import { unpack, unpackImage } from './packing.js';

export const PAGE_BYTES = 0x1_0000;
/** 1 GiB. A host may set aside addresses for a memory's maximum at once, and refuse it if it has too few. */
export const MAX_MEMORY_BYTES = 0x4000_0000;

/** Room for the arrays of a small world. */
const FIRST_HEAP_BYTES = 0x8_0000;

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

/**
 * A browser has addresses for few memories, about 120 in Chromium, and the rest of the page needs some. Kernels take
 * more than this share only on a host that can give four times as many again.
 */
const SHARE = 64;

/** Kernels' memories that are not known to have been collected, and the most that the host has been found to allow. */
let liveCount = 0;
let maxLive: number | undefined;
let collected: FinalizationRegistry<undefined> | undefined;

function createMemory(bytes: number): WasmMemory {
  return new WebAssembly.Memory({ initial: Math.ceil(bytes / PAGE_BYTES), maximum: MAX_MEMORY_BYTES / PAGE_BYTES });
}

function canGive(memoryCount: number): boolean {
  try {
    Array.from({ length: memoryCount }, () => createMemory(0));
    return true;
  } catch {
    return false;
  }
}

/** Whether `instantiate` is worth a try. It is quick, unlike a refusal, before which a host collects all its garbage. */
export function hasRoomForInstance(): boolean {
  if (maxLive === undefined && liveCount >= SHARE) maxLive = canGive(4 * SHARE) ? Infinity : SHARE;
  return liveCount < (maxLive ?? SHARE);
}

/** A kernel's module, from which each engine's instance is made. */
export interface Program {
  readonly manifest: Manifest;
  readonly module: object;
  /** What its memory starts with. */
  readonly image: Int32Array;
}

/** Undefined if the host has no WebAssembly or no SIMD, or a content security policy forbids it. */
export function compile(manifest: Manifest | undefined): Program | undefined {
  if (!manifest) return undefined;
  try {
    const module = new WebAssembly.Module(unpack(manifest.code));
    const image = new Int32Array(manifest.heapStart >> 2);
    unpackImage(image, manifest.image);
    return { manifest, module, image };
  } catch {
    return undefined;
  }
}

/** Undefined if the host has no more memories. */
export function instantiate(
  { manifest, module, image }: Program,
  host: object,
): { memory: WasmMemory; exports: WasmExports } | undefined {
  try {
    const memory = createMemory(manifest.heapStart + FIRST_HEAP_BYTES);
    new Int32Array(memory.buffer).set(image);
    const { exports } = new WebAssembly.Instance(module, { host: { ...host, ...manifest.imports, memory } });
    collected ??= new FinalizationRegistry(() => liveCount--);
    collected.register(memory, undefined);
    liveCount++;
    return { memory, exports };
  } catch {
    maxLive = liveCount;
    return undefined;
  }
}
