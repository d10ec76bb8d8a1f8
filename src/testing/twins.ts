// A straight run of a game, and two twins that must match it: one is rewound at every tick, and one reloaded.
// The straight run ends before the twins start, since they would disturb whatever the game keeps in its module.
import { CairnError } from '../errors.js';
import type { TickInputs } from '../replay/inputs.js';
import { isSameData } from '../replay/plain-data.js';
import type { Simulation, SimulationCheckpoint, TickLog } from '../replay/simulation.js';
import { type Difference, diff, diffPlainData } from '../state/diff.js';
import { hostOf } from '../world/host.js';
import { World } from '../world/world.js';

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

/** More than one, so that what a tick leaves behind can be seen by the tick before it. */
const REWOUND_TICKS = 2;
/** How often the reloaded twin is replaced by a new simulation, as when a player joins. */
const JOIN_TICKS = 30;

/** @internal */
export class StraightRun {
  readonly #simulation: Simulation;
  readonly #start: Uint8Array;
  /** By tick. */
  readonly #log: LoggedTick[] = [];

  constructor(simulation: Simulation) {
    this.#simulation = simulation;
    this.#start = simulation.world.snapshot();
    this.#note({ commands: [], inputs: [] });
  }

  step(inputs: unknown): void {
    this.#note(this.#simulation.advance(inputs));
  }

  /** Runs a twin's next tick, and compares it. */
  follow(twin: Simulation, kind: Desync['twin']): Desync | undefined {
    const tick = twin.tick + 1;
    return orFailure(tick, kind, () => this.compare(twin, kind, twin.advance(this.#log[tick].inputs).commands));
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
export class Twins {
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
  step(tick: number, guess: TickInputs): Desync | undefined {
    return this.#stepRewound(tick, guess) ?? orFailure(tick, 'reloaded', () => this.#stepReloaded(tick));
  }

  #stepRewound(tick: number, guess: TickInputs): Desync | undefined {
    const twin = this.#rewound;
    // There is nothing to compare a guess with, so its failure is dropped too.
    orFailure(tick, 'rewound', () => void twin.advance(guess));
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
