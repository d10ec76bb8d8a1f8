// The public types of queries.
export type { CharacterCollision, CharacterGround, CharacterMove, CharacterOptions } from './character-types.js';
export type { DebugLines } from './debug-lines.js';
export type * from './query-types.js';
