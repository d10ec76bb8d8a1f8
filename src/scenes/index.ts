import type { Game } from '../replay/index.js';
import { haul } from './haul.js';
import { jenga } from './jenga.js';
import { offroad } from './offroad.js';
import { platform } from './platform.js';
import { pool } from './pool.js';
import { quarry } from './quarry.js';
import { ragdolls } from './ragdolls.js';
import { rocks } from './rocks.js';
import { tractor } from './tractor.js';
import { truck } from './truck.js';
import { yard } from './yard.js';

/** The built-in games, by name. */
export const SCENES: ReadonlyMap<string, Game> = new Map(
  [haul, jenga, offroad, platform, pool, quarry, ragdolls, rocks, tractor, truck, yard].map((game: Game) => [
    game.name,
    game,
  ]),
);
