export type { ReplayHeader } from './format.js';
export { defineGame, type Game, type SetupContext, type UpdateContext } from './game.js';
export type { Input, InputSchema } from './inputs.js';
export type { DeepReadonly } from './plain-data.js';
export { Recorder, type RecorderOptions, type ReplaySink } from './recorder.js';
export { Replay, type VerifyOptions } from './replay.js';
export type { Playback } from './run/playback.js';
export type { Verification } from './run/verify.js';
export { Simulation, type SimulationCheckpoint, type SimulationOptions } from './simulation.js';
