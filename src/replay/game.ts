import { describe } from '../errors.js';
import { invalid, readOptions } from '../world/input.js';
import type { World } from '../world/world.js';
import type { WorldOptions } from '../world/world-options.js';
import { type Action, type ActionSchema, readActionSchema } from './actions.js';
import type { GameEvent } from './game-events.js';
import { type Input, type InputSchema, readSchema } from './inputs.js';
import { isRecord } from './plain-data.js';

/** What `setup` is told about the match. */
export interface SetupContext<Config = unknown> {
  /** The number of player slots. */
  readonly players: number;
  /** A frozen copy of the simulation's `config`; `undefined` if it has none. */
  readonly config: Config;
}

/** What `update` is told about the tick. */
export interface UpdateContext<Config = unknown, Actions extends ActionSchema = ActionSchema> {
  /** For each player, whether they are there. An absent player's input is neutral. */
  readonly connected: readonly boolean[];
  /** A frozen copy of the simulation's `config`; `undefined` if it has none. */
  readonly config: Config;
  /** What the players do in this tick, in order of player. Each player's are in the order in which they were sent. */
  readonly actions: readonly Action<Actions>[];
  /** Tells the page of something that happened. It comes out with the tick's world events, and is no part of the state. */
  readonly emit: (event: GameEvent) => void;
}

/** The rules of a game. All that changes must live in the world or in the state. */
export interface Game<
  State = unknown,
  Schema extends InputSchema = InputSchema,
  Config = unknown,
  Actions extends ActionSchema = ActionSchema,
> {
  /** Names the game in replays, snapshots and sessions: 1 to 200 characters. */
  readonly name: string;
  /** Change it when the rules change, so that older replays are told apart from desyncs. Default 0. */
  readonly version?: number | string;
  /** The options of the game's world. */
  readonly world?: WorldOptions;
  /** Each player's controls. Default: none. */
  readonly input?: Schema;
  /** What a player can do once, such as place a block or say something, with the fields of each. Default: none. */
  readonly actions?: Actions;
  /** Builds the world and returns the first state: a tree of plain data. */
  setup(world: World, context: SetupContext<Config>): State;
  /** Runs once before each step. It may change the world and the state. */
  update(world: World, state: State, inputs: readonly Input<Schema>[], context: UpdateContext<Config, Actions>): void;
}

/** What tells one game from another in replays and snapshots. */
export interface GameIdentity {
  readonly name: string;
  readonly version: number | string;
}

const MAX_NAME_LENGTH = 200;

/** Checks a game's definition and gives it back frozen, with its types inferred. */
export function defineGame<
  State,
  const Schema extends InputSchema = Record<never, never>,
  Config = unknown,
  const Actions extends ActionSchema = Record<never, never>,
>(definition: Game<State, Schema, Config, Actions>): Game<State, Schema, Config, Actions> {
  return readGame(definition) as Game<State, Schema, Config, Actions>;
}

/** Goes by shape alone, since a game may come from another copy of the library. */
export function readGame(value: unknown): Required<Game> {
  const given = readOptions('game', value, ['name', 'version', 'world', 'input', 'actions', 'setup', 'update']);
  const { world = {}, input = {}, actions = {}, setup, update } = given;
  const identity = readIdentity(given);
  if (!isRecord(world)) throw invalid('game.world', world, 'an object of world options');
  if (typeof setup !== 'function') throw invalid('game.setup', setup, 'a function');
  if (typeof update !== 'function') throw invalid('game.update', update, 'a function');
  return Object.freeze({
    ...identity,
    world: Object.freeze({ ...world }),
    input: readSchema('game.input', input),
    actions: readActionSchema('game.actions', actions),
    setup: setup as Game['setup'],
    update: update as Game['update'],
  });
}

export function readIdentity({ name, version = 0 }: Record<string, unknown>): GameIdentity {
  const isName = (value: unknown): value is string =>
    typeof value === 'string' && value.length > 0 && value.length <= MAX_NAME_LENGTH;
  if (!isName(name)) throw invalid('game.name', name, `a string of 1 to ${MAX_NAME_LENGTH} characters`);
  if (!isName(version) && !Number.isFinite(version)) throw invalid('game.version', version, 'a number or a string');
  return { name, version: version as number | string };
}

export function isSameGame(a: GameIdentity, b: GameIdentity): boolean {
  return a.name === b.name && a.version === b.version;
}

export function describeGame({ name, version }: GameIdentity): string {
  return version === 0 ? describe(name) : `${describe(name)} version ${describe(version)}`;
}
