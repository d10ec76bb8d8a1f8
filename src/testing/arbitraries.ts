import { body, world } from './bodies.js';
import { commands } from './commands.js';
import { inputs } from './inputs.js';
import { number, rotation, vector } from './numbers.js';
import { shape } from './shapes.js';

/** Functions that make fast-check arbitraries. Every value is plain data. They need fast-check to be installed. */
export const arbitraries = { number, vector, rotation, shape, body, world, commands, inputs } as const;
