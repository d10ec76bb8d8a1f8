export type { ReplayHeader } from './format.js';
export { defineGame, type Game, type SetupContext, type UpdateContext } from './game.js';
export type { Input, InputSchema } from './inputs.js';
export type { DeepReadonly } from './plain-data.js';
export type { Playback } from './play.js';
export { Recorder, type RecorderOptions, type ReplaySink } from './recorder.js';
export { Replay, type VerifyOptions } from './replay.js';
export { Simulation, type SimulationCheckpoint, type SimulationOptions } from './simulation.js';
export type { Verification } from './verify.js';
