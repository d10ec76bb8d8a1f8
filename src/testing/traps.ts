// Stand-ins for the host's functions that give other results on other machines. Each does what the real one does.

/** Why a function must not decide anything in a game. */
export type Hazard = 'random' | 'clock' | 'inexact' | 'locale';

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
export function setTraps(listener: Listener): () => void {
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
