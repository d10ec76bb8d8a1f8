// The sync test: a straight run of a game, and two twins that must match it. One is rewound at every tick, and one
// reloaded. The straight run ends before they start, since they would disturb whatever the game keeps in its module.
import { CairnError } from '../../errors.js';
import type { Action, ActionSchema } from '../../replay/actions.js';
import { createPlay } from '../../replay/bots.js';
import { type Game, readGame } from '../../replay/game.js';
import type { Input, InputSchema } from '../../replay/inputs.js';
import { isSameData } from '../../replay/plain-data.js';
import type { SimulationCheckpoint, TickLog } from '../../replay/simulation.js';
import { Simulation, type SimulationOptions } from '../../replay/simulation.js';
import { type Difference, diff, diffPlainData } from '../../state/diff.js';
import { hostOf } from '../../world/host.js';
import { invalid, readChoice, readInteger, readOptions } from '../../world/input.js';
import { World } from '../../world/world.js';
import { listDifferences } from '../messages.js';
import { CallWatch, TRAPPED_NAMES, type UnsafeCall } from './call-watch.js';

/** Options of `syncTest`. `seed` seeds the bots as well as the world. */
export interface SyncTestOptions<
  Schema extends InputSchema = InputSchema,
  Config = unknown,
  Actions extends ActionSchema = ActionSchema,
> extends SimulationOptions<Config> {
  /** From 1 to 1,000,000. Default 600. */
  readonly ticks?: number;
  /** Gives the players' inputs for each tick, from 1. Default: the bots of `cairn record`, who also leave and come back. */
  readonly inputs?: (tick: number) => readonly (Partial<Input<Schema>> | null)[];
  /** Gives the players' actions for each tick, from 1. Default: the bots', of the players who are there. */
  readonly actions?: (tick: number) => readonly Action<Actions>[];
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
const OPTIONS = ['ticks', 'seed', 'players', 'config', 'checked', 'inputs', 'actions', 'allow', 'onProgress'];

/**
 * Looks for what would make a game's peers disagree: state kept outside the world and `state`, and calls such as
 * `Math.random`, `Date.now` and `Math.sin`. It reports these in its result, and throws only if the game cannot run.
 */
export function syncTest<State, Schema extends InputSchema, Config, Actions extends ActionSchema = ActionSchema>(
  game: Game<State, Schema, Config, Actions>,
  options: SyncTestOptions<Schema, Config, Actions> = {},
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
  const { ticks = DEFAULT_TICKS, inputs, actions, allow = [], onProgress, ...match } = options;
  readInteger('ticks', ticks, 1, MAX_TICKS);
  for (const [field, value] of Object.entries({ inputs, actions, onProgress })) {
    if (value !== undefined && typeof value !== 'function') throw invalid(field, value, 'a function');
  }
  if (!Array.isArray(allow)) throw invalid('allow', allow, 'an array of names');
  for (const name of allow) readChoice('A name in allow', name, TRAPPED_NAMES);

  const simulation = new Simulation(watch.watch(game), match);
  const straight = new StraightRun(simulation);
  const nextTick = createPlay(game, simulation.players, simulation.seed, ticks);
  for (let tick = 1; tick <= ticks; tick++) {
    const bots = nextTick();
    const done = actions?.(tick);
    // A bot does not leave in a tick in which the caller has it act.
    const acts = (player: number): boolean => Array.isArray(done) && done.some((action) => action?.player === player);
    const held = inputs ? inputs(tick) : bots.inputs.map((input, player) => input ?? (acts(player) ? {} : null));
    straight.step(held, actions ? done : bots.actions.filter(({ player }) => held?.[player]));
  }

  const twins = new Twins(straight, () => new Simulation(game, match));
  const nextGuess = createPlay(game, simulation.players, `${simulation.seed}/guess`, ticks);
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

/** Where a twin first left the straight run. */
export interface Desync {
  /** The tick that came out otherwise; 0 for `setup`. */
  readonly tick: number;
  /** What had been done to the twin: it was set up `'again'`, `'rewound'` to a checkpoint, or `'reloaded'` from a snapshot. */
  readonly twin: 'again' | 'rewound' | 'reloaded';
  /** What differed first: the game's `'commands'` to the world, its `'state'`, the `'world'`, or an `'error'` that it threw. */
  readonly cause: 'commands' | 'state' | 'world' | 'error';
  /** `a` is of the straight run, and `b` of the twin. For an error, `b` is its message. */
  readonly differences: readonly Difference[];
}

interface LoggedTick extends TickLog {
  readonly hash: string;
  readonly state: unknown;
}

type Guess = Pick<TickLog, 'inputs' | 'actions'>;

/** More than one, so that what a tick leaves behind can be seen by the tick before it. */
const REWOUND_TICKS = 2;
/** How often the reloaded twin is replaced by a new simulation, as when a player joins. */
const JOIN_TICKS = 30;

/** @internal */
class StraightRun {
  readonly #simulation: Simulation;
  readonly #start: Uint8Array;
  /** By tick. */
  readonly #log: LoggedTick[] = [];

  constructor(simulation: Simulation) {
    this.#simulation = simulation;
    this.#start = simulation.world.snapshot();
    this.#note({ commands: [], inputs: [] });
  }

  step(inputs: unknown, actions: unknown): void {
    this.#note(this.#simulation.advance(inputs, actions));
  }

  /** Runs a twin's next tick, and compares it. */
  follow(twin: Simulation, kind: Desync['twin']): Desync | undefined {
    const tick = twin.tick + 1;
    const { inputs, actions } = this.#log[tick];
    return orFailure(tick, kind, () => this.compare(twin, kind, twin.advance(inputs, actions).commands));
  }

  compare(twin: Simulation, kind: Desync['twin'], commands: TickLog['commands'] = []): Desync | undefined {
    const { tick } = twin;
    const logged = this.#log[tick];
    const hasSameCommands = isSameData(commands, logged.commands);
    if (hasSameCommands && twin.hash() === logged.hash) return undefined;
    const differences: Difference[] = [];
    diffPlainData('state', logged.state, twin.state, differences);
    const cause = !hasSameCommands ? 'commands' : differences.length > 0 ? 'state' : 'world';
    diffPlainData('commands', logged.commands, commands, differences);
    return {
      tick,
      twin: kind,
      cause,
      differences: differences.concat(diff(this.#worldAt(tick), twin.world.snapshot())),
    };
  }

  #note(log: TickLog): void {
    this.#log.push({ ...log, hash: this.#simulation.hash(), state: this.#simulation.state });
  }

  /** From the logged commands: the game itself cannot be trusted to do the same again. */
  #worldAt(tick: number): Uint8Array {
    const world = World.fromSnapshot(this.#start);
    for (const { commands } of this.#log.slice(1, tick + 1)) {
      for (const command of commands) hostOf(world).run(command);
      world.step();
    }
    return world.snapshot();
  }
}

/** The straight run got past this point, so a twin that throws here has left it. */
function orFailure(tick: number, twin: Desync['twin'], attempt: () => Desync | undefined): Desync | undefined {
  try {
    return attempt();
  } catch (error) {
    if (!(error instanceof CairnError)) throw error;
    return { tick, twin, cause: 'error', differences: [{ path: 'error', a: undefined, b: error.message }] };
  }
}

/** @internal */
class Twins {
  readonly #straight: StraightRun;
  readonly #create: () => Simulation;
  /** Of the rewound twin's last ticks, oldest first. */
  readonly #marks: SimulationCheckpoint[] = [];
  #rewound!: Simulation;
  #reloaded!: Simulation;

  constructor(straight: StraightRun, create: () => Simulation) {
    this.#straight = straight;
    this.#create = create;
  }

  start(): Desync | undefined {
    return orFailure(0, 'again', () => {
      [this.#rewound, this.#reloaded] = [this.#create(), this.#create()];
      this.#marks.push(this.#rewound.checkpoint());
      return this.#straight.compare(this.#rewound, 'again') ?? this.#straight.compare(this.#reloaded, 'again');
    });
  }

  /** Takes both twins to `tick`. The rewound one first tries it with `guess`, as a peer that predicts wrongly does. */
  step(tick: number, guess: Guess): Desync | undefined {
    return this.#stepRewound(tick, guess) ?? orFailure(tick, 'reloaded', () => this.#stepReloaded(tick));
  }

  #stepRewound(tick: number, guess: Guess): Desync | undefined {
    const twin = this.#rewound;
    // There is nothing to compare a guess with, so its failure is dropped too.
    orFailure(tick, 'rewound', () => void twin.advance(guess.inputs, guess.actions));
    twin.restore(this.#marks[0]);
    while (twin.tick < tick) {
      const desync = this.#straight.follow(twin, 'rewound');
      if (desync) return desync;
    }
    this.#marks.push(twin.checkpoint(this.#marks.length === REWOUND_TICKS ? this.#marks.shift() : undefined));
    return undefined;
  }

  #stepReloaded(tick: number): Desync | undefined {
    const bytes = this.#reloaded.snapshot();
    if (tick % JOIN_TICKS === 0) this.#reloaded = this.#create();
    this.#reloaded.restore(bytes);
    return this.#straight.follow(this.#reloaded, 'reloaded');
  }
}
