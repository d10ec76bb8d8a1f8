// Finds the calls in a game's code whose results differ between machines.
import type { Game } from '../replay/game.js';
import { callersOf, callKey, isLibrary } from './call-sites.js';
import { type Hazard, setTraps } from './traps.js';

/** A call in game code whose result differs between machines or runs. */
export interface UnsafeCall {
  /** Such as `Math.sin` or `Date.now`. */
  readonly name: string;
  /** `file:line:column` in the game's own code, which may have made the call through a library. */
  readonly place: string;
  /** Where it was first made. Only `cairn synctest` sees a module load. */
  readonly during: 'load' | 'setup' | 'update';
  /** The tick that was being computed then; 0 before the first. */
  readonly tick: number;
  /** The same for people, with what to use instead. */
  readonly message: string;
}

const ADVICE: Readonly<Record<Hazard, string>> = {
  random: 'It differs on every peer: use world.random.',
  clock: 'It reads a clock: count in world.tick.',
  inexact: "Its last bits differ between JavaScript engines: use cairn-physics's math.",
  locale: "It follows the player's locale: compare with <, and format outside the game.",
};

/** While it is open, the host's unsafe functions are trapped. Only calls under `load` or a watched game are noted. */
export class CallWatch {
  readonly close: () => void;
  readonly #calls = new Map<string, UnsafeCall>();
  readonly #seenKeys = new Set<string>();
  #moment: Pick<UnsafeCall, 'during' | 'tick'> | undefined;

  constructor() {
    this.close = setTraps((name, hazard, trap) => {
      const moment = this.#moment;
      if (!moment) return;
      // Reading a stack may itself call what is trapped.
      this.#moment = undefined;
      try {
        const key = name + callKey(trap);
        if (!this.#seenKeys.has(key)) this.#note(name, hazard, moment, callersOf(trap));
        this.#seenKeys.add(key);
      } finally {
        this.#moment = moment;
      }
    });
  }

  /** One for each function and place, in the order of their first calls. */
  get calls(): UnsafeCall[] {
    return [...this.#calls.values()];
  }

  async load<Loaded>(importGame: () => Promise<Loaded>): Promise<Loaded> {
    this.#moment = { during: 'load', tick: 0 };
    try {
      return await importGame();
    } finally {
      this.#moment = undefined;
    }
  }

  watch(game: Game): Game {
    return {
      ...game,
      setup: (world, context) => this.#during('setup', 0, () => game.setup(world, context)),
      update: (world, ...rest) => this.#during('update', world.tick + 1, () => game.update(world, ...rest)),
    };
  }

  #during<Result>(during: UnsafeCall['during'], tick: number, run: () => Result): Result {
    this.#moment = { during, tick };
    try {
      return run();
    } finally {
      this.#moment = undefined;
    }
  }

  #note(name: string, hazard: Hazard, { during, tick }: Pick<UnsafeCall, 'during' | 'tick'>, callers: string[]): void {
    const [direct = 'an unknown place'] = callers;
    // A test runner stamps what is logged with the time, and a module loader reads clocks of its own.
    if (callers.some((caller) => caller.startsWith('node:internal/console/'))) return;
    if (during === 'load' && (callers.length === 0 || isLibrary(direct))) return;
    const place = callers.find((caller) => !isLibrary(caller)) ?? direct;
    if (this.#calls.has(name + place)) return;
    const when = { load: 'as the module loads', setup: 'in setup', update: `first in tick ${tick}` }[during];
    const through = place === direct ? '' : ` through ${direct}`;
    const message = `${name} is called at ${place}${through}, ${when}. ${ADVICE[hazard]}`;
    this.#calls.set(name + place, { name, place, during, tick, message });
  }
}
