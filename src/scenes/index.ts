import type { Game } from '../replay/index.js';
import { platform } from './platform.js';
import { truck } from './truck.js';
import { yard } from './yard.js';

/** The built-in games, by name. */
export const SCENES: ReadonlyMap<string, Game> = new Map(
  [platform, truck, yard].map((game: Game) => [game.name, game]),
);
