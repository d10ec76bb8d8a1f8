export { Bodies, type BodiesProps, useBody, useSceneView } from './bodies.js';
export type { EventStage, GameSource, LoopOptions } from './loop.js';
export { GameProvider, type GameProviderProps, useGameEvent, useGameState } from './provider.js';
