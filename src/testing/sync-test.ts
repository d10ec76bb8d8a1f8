import { createBots } from '../replay/bots.js';
import { type Game, readGame } from '../replay/game.js';
import type { Input, InputSchema } from '../replay/inputs.js';
import { Simulation, type SimulationOptions } from '../replay/simulation.js';
import { invalid, readChoice, readInteger, readOptions } from '../world/input.js';
import { CallWatch, type UnsafeCall } from './call-watch.js';
import { listDifferences } from './messages.js';
import { TRAPPED_NAMES } from './traps.js';
import { type Desync, StraightRun, Twins } from './twins.js';

/** Options of `syncTest`. `seed` seeds the bots as well as the world. */
export interface SyncTestOptions<Schema extends InputSchema = InputSchema, Config = unknown>
  extends SimulationOptions<Config> {
  /** From 1 to 1,000,000. Default 600. */
  readonly ticks?: number;
  /** Gives the players' inputs for each tick, from 1. Default: the bots of `cairn record`. */
  readonly inputs?: (tick: number) => readonly (Partial<Input<Schema>> | null)[];
  /** Functions that the game may call, such as `'performance.now'` in a profiler. Default none. */
  readonly allow?: readonly string[];
  /** Called after each tick that the twins have matched. Default none. */
  readonly onProgress?: (ticks: number) => void;
}

/** The outcome of `syncTest`. */
export interface SyncTestResult {
  /** Whether there was no unsafe call and no desync. */
  readonly ok: boolean;
  /** How many ticks the twins matched. */
  readonly ticks: number;
  /** The calls whose results differ between machines: one for each function and place. */
  readonly calls: readonly UnsafeCall[];
  /** The first tick that came out otherwise when run again, or `null`. */
  readonly desync: Desync | null;
  /** The outcome, for people. It may have several lines. */
  readonly message: string;
}

export const DEFAULT_TICKS = 600;
export const MAX_TICKS = 1_000_000;
const OPTIONS = ['ticks', 'seed', 'players', 'config', 'checked', 'inputs', 'allow', 'onProgress'];

/**
 * Looks for what would make a game's peers disagree: state kept outside the world and `state`, and calls such as
 * `Math.random`, `Date.now` and `Math.sin`. It reports these in its result, and throws only if the game cannot run.
 */
export function syncTest<State, Schema extends InputSchema, Config>(
  game: Game<State, Schema, Config>,
  options: SyncTestOptions<Schema, Config> = {},
): SyncTestResult {
  const watch = new CallWatch();
  try {
    return runSyncTest(readGame(game), options, watch);
  } finally {
    watch.close();
  }
}

export function runSyncTest(game: Required<Game>, options: SyncTestOptions, watch: CallWatch): SyncTestResult {
  readOptions('options', options, OPTIONS);
  const { ticks = DEFAULT_TICKS, inputs, allow = [], onProgress, ...match } = options;
  readInteger('ticks', ticks, 1, MAX_TICKS);
  for (const [field, value] of Object.entries({ inputs, onProgress })) {
    if (value !== undefined && typeof value !== 'function') throw invalid(field, value, 'a function');
  }
  if (!Array.isArray(allow)) throw invalid('allow', allow, 'an array of names');
  for (const name of allow) readChoice('A name in allow', name, TRAPPED_NAMES);

  const simulation = new Simulation(watch.watch(game), match);
  const straight = new StraightRun(simulation);
  const nextInputs = inputs ?? createBots(game.input, simulation.players, simulation.seed);
  for (let tick = 1; tick <= ticks; tick++) straight.step(nextInputs(tick));

  const twins = new Twins(straight, () => new Simulation(game, match));
  const nextGuess = createBots(game.input, simulation.players, `${simulation.seed}/guess`);
  let desync = twins.start();
  for (let tick = 1; tick <= ticks && !desync; tick++) {
    desync = twins.step(tick, nextGuess());
    if (!desync) onProgress?.(tick);
  }
  const calls = watch.calls.filter(({ name }) => !allow.includes(name));
  return report(desync ? Math.max(desync.tick - 1, 0) : ticks, calls, desync);
}

function report(ticks: number, calls: readonly UnsafeCall[], desync: Desync | undefined): SyncTestResult {
  const lines = [...calls.map(({ message }) => message), ...(desync ? explain(desync, calls.length > 0) : [])];
  const fine = `${ticks} ${ticks === 1 ? 'tick stays' : 'ticks stay'} in sync, with no unsafe call.`;
  return { ok: lines.length === 0, ticks, calls, desync: desync ?? null, message: lines.join('\n') || fine };
}

function explain({ tick, twin, cause, differences }: Desync, hasCalls: boolean): string[] {
  const what = {
    again: "The game's setup came out otherwise when it was run again",
    rewound: `Tick ${tick} came out otherwise after a rewind`,
    reloaded: `Tick ${tick} came out otherwise after a reload from a snapshot`,
  }[twin];
  const details =
    cause === 'error' ? [`  ${differences[0].b}`] : listDifferences(differences, 'at first', 'the next time');
  const outside = 'keeps something outside the world and its state, such as a variable or a body in its module.';
  const blame =
    cause === 'world' && tick > 0
      ? 'The game did the same both times, so this is a fault in cairn-physics. Please report it.'
      : `${hasCalls ? 'Unless a call above explains it, the game' : 'The game'} ${outside}`;
  return [`${what}:`, ...details, blame];
}
