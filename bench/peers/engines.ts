import type { Quat, Scene, Vec } from './scenes/scene.js';

export const ENGINES = {
  cairn: { label: 'cairn', package: 'cairn-physics' },
  fallback: { label: 'cairn, no kernel', package: 'cairn-physics' },
  rapier: { label: 'Rapier', package: '@dimforge/rapier3d-deterministic-compat' },
  jolt: { label: 'Jolt', package: 'jolt-physics' },
  crashcat: { label: 'crashcat', package: 'crashcat' },
  cannon: { label: 'cannon-es', package: 'cannon-es' },
};
export type EngineName = keyof typeof ENGINES;
export const ENGINE_NAMES = Object.keys(ENGINES) as EngineName[];
/** These are shown for context, so they are run once, and for less time. */
export const ONLOOKERS: readonly EngineName[] = ['fallback', 'crashcat', 'cannon'];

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
  /** What stands in for a feature that the engine lacks. */
  readonly note?: string;
}

export type CreateSim = (scene: Scene) => Sim;

/** By name, so that a process loads one engine, and so that the rest compiles where the peers are not installed. */
export async function loadEngine(name: EngineName): Promise<CreateSim> {
  return (await import(new URL(`./${name}.js`, import.meta.url).href)).create;
}
