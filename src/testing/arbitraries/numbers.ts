// Arbitraries for numbers, vectors and rotations. Their values have few digits, so that a counterexample reads well.
import type { Random, Stream, Value } from 'fast-check';
import { readBoolean, readNumber, readOptions } from '../../world/input.js';
import type { Arbitrary } from '../fast-check.js';
import { asShrinks, fastCheck } from '../fast-check.js';

const LOG_STEPS = 100_000;
const DIGITS = 5;
const LAST_PLACE = 0xffff;
const PLACES_TRIED = 12;

/**
 * A number from `min` to `max`, evenly spread, unlike those of `fc.double`. It shrinks toward 0. With `log`, each power
 * of ten is as likely as the next, and it shrinks toward `min`, which must be over 0.
 */
export function number(
  min: number,
  max: number,
  options: {
    /** Whether to spread it over the powers of ten. Default false. */
    readonly log?: boolean;
  } = {},
): Arbitrary<number> {
  const fc = fastCheck();
  const isLog = readBoolean('log', readOptions('options', options, ['log']).log ?? false);
  readNumber('max', max, readNumber('min', min, isLog ? Number.MIN_VALUE : undefined));
  if (min === max) return fc.constant(min);
  const within = (value: number): number => Math.min(Math.max(value, min), max);
  if (isLog) {
    return fc
      .nat(LOG_STEPS)
      .map((step) => within(Number((min * (max / min) ** (step / LOG_STEPS)).toPrecision(DIGITS))));
  }
  const exponent = Math.ceil(Math.log10(max - min)) - DIGITS;
  const origin = within(0);
  const [first, last] = [min, max].map((end) => Math.round((end - origin) / 10 ** exponent));
  return fc
    .integer({ min: first + 0, max: last + 0 })
    .map((step) => within(Number((origin + Number(`${step}e${exponent}`)).toPrecision(15))));
}

export function triple<Value>(part: Arbitrary<Value>): Arbitrary<Value[]> {
  return fastCheck().tuple(part, part, part);
}

/** `[x, y, z]`, each from `-limit` to `limit`. */
export function vector(limit: number): Arbitrary<number[]> {
  return triple(number(-readNumber('limit', limit, 0), limit));
}

/** Any rotation, as a quaternion `[x, y, z, w]` that the world scales to length 1. It shrinks toward none. */
export function rotation(): Arbitrary<number[]> {
  return fastCheck().tuple(number(-1, 1), number(-1, 1), number(-1, 1), number(0.01, 1));
}

/** A place in a list, counted round and round. Halving one would pick at random, so it shrinks by counting up from 0. */
export function place(): Arbitrary<number> {
  const fc = fastCheck();
  function* placesBelow(end: number): Generator<Value<number>> {
    for (let smaller = 0; smaller < end; smaller++) yield new fc.Value(smaller, true);
  }
  class Place extends fc.Arbitrary<number> {
    generate(random: Random): Value<number> {
      return new fc.Value(random.nextInt(0, LAST_PLACE), undefined);
    }

    canShrinkWithoutContext(_value: unknown): _value is number {
      return false;
    }

    shrink(value: number, isSmallest: unknown): Stream<Value<number>> {
      return asShrinks(placesBelow(isSmallest ? 0 : Math.min(value, PLACES_TRIED)));
    }
  }
  return new Place();
}

/** One time in six it is there. */
export function rarely<Value>(value: Arbitrary<Value>): Arbitrary<Value | undefined> {
  const fc = fastCheck();
  const absent = { weight: 5, arbitrary: fc.constant(undefined) };
  return fc.oneof({ withCrossShrink: true }, absent, { weight: 1, arbitrary: value });
}

type Parts<Fields> = { readonly [Name in keyof Fields]: Arbitrary<Fields[Name]> };

/** A plain object that leaves out whatever is undefined. */
export function fields<Fields>(parts: Parts<Fields>): Arbitrary<Fields> {
  return fastCheck()
    .record<Fields>(parts)
    .map(
      (all) => Object.fromEntries(Object.entries(all as object).filter(([, value]) => value !== undefined)) as Fields,
    );
}

/** Each of the parts, rarely. */
export function rareParts<Fields>(parts: Parts<Fields>): Parts<{ [Name in keyof Fields]: Fields[Name] | undefined }> {
  const entries = Object.entries<Arbitrary<unknown>>(parts).map(([name, part]) => [name, rarely(part)]);
  return Object.fromEntries(entries);
}
