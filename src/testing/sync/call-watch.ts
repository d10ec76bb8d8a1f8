// Finds the calls in a game's code whose results differ between machines. It puts traps in place of the host's
// functions: each does what the real one does, and notes from the stack where it was called.

import { isAbsolute, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { Game } from '../../replay/game.js';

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

/** Why a function must not decide anything in a game. */
type Hazard = 'random' | 'clock' | 'inexact' | 'locale';

type Listener = (name: string, hazard: Hazard, trap: (...values: never[]) => unknown) => void;

const INEXACT_MATH =
  'acos acosh asin asinh atan atan2 atanh cbrt cos cosh exp expm1 hypot log log10 log1p log2 pow sin sinh tan tanh';

/** `Date.now` comes before `Date`, whose stand-in would hide the real one. */
const HAZARDS: Readonly<Record<Hazard, readonly string[]>> = {
  random: ['Math.random', 'crypto.getRandomValues', 'crypto.randomUUID'],
  clock: ['Date.now', 'Date', 'performance.now', 'process.hrtime.bigint', 'process.hrtime', 'process.uptime'],
  inexact: INEXACT_MATH.split(' ').map((name) => `Math.${name}`),
  locale: ['String.prototype.localeCompare', 'Number.prototype.toLocaleString'],
};

export const TRAPPED_NAMES = Object.values(HAZARDS).flat();

/** Tells `listener` of each call, until the function that it returns is called. */
function setTraps(listener: Listener): () => void {
  const undoings = (Object.keys(HAZARDS) as Hazard[]).flatMap((hazard) =>
    HAZARDS[hazard].map((name) => setTrap(name, hazard, listener)),
  );
  return () => {
    for (const undo of undoings.reverse()) undo();
  };
}

function setTrap(name: string, hazard: Hazard, listener: Listener): () => void {
  const path = name.split('.');
  const key = path.pop() as string;
  const owner = path.reduce<object>((parent, part) => Reflect.get(parent, part) ?? {}, globalThis);
  const real = Reflect.get(owner, key);
  if (typeof real !== 'function') return () => {};
  const handler: ProxyHandler<typeof real> = {
    apply: function apply(target, self, values): unknown {
      listener(name, hazard, apply);
      return Reflect.apply(target, self, values);
    },
    construct: function construct(target, values, kind): object {
      // A date of a given time reads no clock.
      if (values.length === 0) listener(name, hazard, construct);
      return Reflect.construct(target, values, kind);
    },
  };
  const own = Object.getOwnPropertyDescriptor(owner, key);
  Reflect.defineProperty(owner, key, { value: new Proxy(real, handler), configurable: true, writable: true });
  return () => void (own ? Reflect.defineProperty(owner, key, own) : Reflect.deleteProperty(owner, key));
}

type Callee = (...values: never[]) => unknown;

const MAX_STACK_DEPTH = 40;
const FRAME = /^\s*at (?:.*? \()?(.+?)(?:\?[^:]*)?:(\d+):(\d+)\)?$/;
/** tsx runs a CommonJS module from a data URL with no source map, so its file is known but not its lines. */
const UNMAPPED_FRAME = /data:text\/javascript,.*\?filePath=(.+?)(?:%3F[^:]*)?:\d+:\d+\)?$/;

function capture(callee: Callee, depth: number, format = Error.prepareStackTrace): string {
  const { stackTraceLimit, prepareStackTrace } = Error;
  Object.assign(Error, { stackTraceLimit: depth, prepareStackTrace: format });
  try {
    const holder = new Error();
    Error.captureStackTrace(holder, callee);
    return holder.stack ?? '';
  } finally {
    Object.assign(Error, { stackTraceLimit, prepareStackTrace });
  }
}

/** Tells one chain of callers from another. It looks at no source map, so it is cheap enough for every call. */
function callKey(callee: Callee): string {
  return capture(callee, 6, (_, sites) => sites.join());
}

/** The callers as `file:line:column`, innermost first, through whatever source maps the host applies. */
function callersOf(callee: Callee): string[] {
  return capture(callee, MAX_STACK_DEPTH)
    .split('\n')
    .flatMap((line) => {
      const unmapped = UNMAPPED_FRAME.exec(line);
      if (unmapped) return [shortPath(decodeURIComponent(unmapped[1]))];
      const frame = FRAME.exec(line);
      return frame ? [`${shortPath(frame[1])}:${frame[2]}:${frame[3]}`] : [];
    });
}

function isLibrary(place: string): boolean {
  return /^node:|(^|[\\/])node_modules[\\/]/.test(place);
}

/** From the working folder, if the file is under it. */
function shortPath(file: string): string {
  const path = file.startsWith('file:') ? fileURLToPath(file) : file;
  const fromHere = isAbsolute(path) ? relative(process.cwd(), path) : path;
  return fromHere.startsWith(`..${sep}`) ? path : fromHere;
}
