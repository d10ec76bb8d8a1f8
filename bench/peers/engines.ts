import type { Quat, Scene, Vec } from './scenes/scene.js';

interface Engine {
  readonly label: string;
  readonly package: string;
  /** What is imported, if not the package itself. */
  readonly entry?: string;
  /** The WebAssembly that it loads, if that is a file of its own. */
  readonly wasm?: string;
}

export const ENGINES = {
  cairn: { label: 'cairn', package: 'cairn-physics' },
  fallback: { label: 'cairn, no kernel', package: 'cairn-physics' },
  rapier: { label: 'Rapier SIMD', package: '@dimforge/rapier3d-simd-compat' },
  jolt: {
    label: 'Jolt SIMD',
    package: 'jolt-physics',
    entry: 'jolt-physics/wasm-multithread',
    wasm: 'jolt-physics/jolt-physics.multithread.wasm.wasm',
  },
  havok: { label: 'Havok', package: '@babylonjs/havok', wasm: '@babylonjs/havok/lib/esm/HavokPhysics.wasm' },
  deterministic: { label: 'Rapier deterministic', package: '@dimforge/rapier3d-deterministic-compat' },
} satisfies Record<string, Engine>;
export type EngineName = keyof typeof ENGINES;
export const ENGINE_NAMES = Object.keys(ENGINES) as EngineName[];
/** The fastest builds that a web game can install. Speeds are given against these. */
export const RIVALS: readonly EngineName[] = ['rapier', 'jolt', 'havok'];
/** These are shown for context, so they are run once, and for less time. */
export const ONLOOKERS: readonly EngineName[] = ['fallback', 'deterministic'];

export function modulesOf(name: EngineName): { entry: string; wasm?: string } {
  const engine: Engine = ENGINES[name];
  return { entry: engine.entry ?? engine.package, wasm: engine.wasm };
}

export function isOurs(engine: EngineName): boolean {
  return ENGINES[engine].package === ENGINES.cairn.package;
}

/** Numbered places for saved states. A save may reuse the memory of the state that it replaces. */
export interface Slots {
  save(slot: number): void;
  restore(slot: number): void;
}

/** A scene in one engine. Bodies go by their index in the scene. */
export interface Sim {
  step(): void;
  setVelocity(body: number, velocity: Vec): void;
  position(body: number): Vec;
  rotation(body: number): Quat;
  isAwake(body: number): boolean;
  /** Only cairn has one. */
  hash?(): void;
  readonly slots?: Slots;
}

export type CreateSim = (scene: Scene) => Sim;

/** By name, so that a process loads one engine, and so that the rest compiles where the peers are not installed. */
export async function loadEngine(name: EngineName): Promise<CreateSim> {
  return (await import(new URL(`./${name}.js`, import.meta.url).href)).create;
}
