import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { math, SIMULATION_REVISION } from 'cairn-physics';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { loadEngine } from '../../src/revisions/sealed.js';
import { ROOT } from '../cli/run.js';

/** SHA-256. If one fails, the file was changed: `npm run seal` makes it again. Never change a digest. */
const DIGESTS = { 'revision-1.js': '50ed44eb7df72f670a4220c6e91a36a0029305265cadb5a24408e468bcfbfcb1' };
const EARLIER = Array.from({ length: SIMULATION_REVISION - 1 }, (_, index) => index + 1);

test('each earlier revision is sealed, and its file is as it was made', () => {
  const names = readdirSync(`${ROOT}sealed`).filter((name) => name.endsWith('.js'));
  expect(new Set(names)).toEqual(new Set(EARLIER.map((number) => `revision-${number}.js`)));
  const digestOf = (name: string) =>
    createHash('sha256')
      .update(readFileSync(`${ROOT}sealed/${name}`))
      .digest('hex');
  expect(Object.fromEntries(names.map((name) => [name, digestOf(name)]))).toEqual(DIGESTS);
});

test('the build holds a sealed engine once, unchanged, in a chunk that only openReplay loads', async () => {
  const { default: base64 } = await import('../../sealed/revision-1.js');
  const files = readdirSync(`${ROOT}dist`, { recursive: true, encoding: 'utf8' })
    .map((path) => path.replaceAll('\\', '/'))
    .filter((path) => path.endsWith('.js') && !path.startsWith('viewer/'));
  const holding = (text: string) => files.filter((path) => readFileSync(`${ROOT}dist/${path}`, 'utf8').includes(text));
  expect(holding(base64)).toEqual(['chunks/revision-1.js']);
  expect(holding('/revision-1.js")')).toEqual(['chunks/revisions.js']);
  expect(holding('/revisions.js"')).not.toContain('index.js');
  expect(holding('/revisions.js"')).not.toContain('chunks/core.js');
});

const number = fc.oneof(
  fc.tuple(fc.integer(), fc.integer({ min: -45, max: -6 })).map(([digits, exponent]) => digits * 2 ** exponent),
  fc.integer({ min: -(2 ** 20), max: 2 ** 20 }).map((raw) => raw / 2 ** 20),
  fc.integer({ min: -8, max: 8 }).map((half) => half / 2),
);
const vector = fc.tuple(number, number, number);
const rotation = fc.tuple(number, number, number, number).map((parts) => parts.map((x) => x / Math.hypot(...parts)));
const each = (names: string, ...parameters) => names.split(' ').map((name) => [name, parameters] as const);
const FUNCTIONS = new Map([
  ...each('sin cos tan asin acos sqrt exp log', number),
  ...each('atan2 pow', number, number),
  ...each('length normalize', vector),
  ...each('add subtract dot cross distance', vector, vector),
  ...each('scale fromAxisAngle', vector, number),
  ...each('lerp', vector, vector, number),
  ...each('invert', rotation),
  ...each('multiply', rotation, rotation),
  ...each('rotate', rotation, vector),
  ...each('slerp', rotation, rotation, number),
]);

function resultOf(run: () => unknown): unknown {
  try {
    return run();
  } catch {
    return undefined;
  }
}

// A game that replays an old match calls today's `math`. A range may widen, so only what had a result is compared.
test.each(EARLIER)('math gives the results that it gave in revision %d', async (revision) => {
  const { PI, ...sealed } = (await loadEngine(revision)).math;
  expect(math.PI).toBe(PI);
  for (const name of Object.keys(sealed)) {
    const samples = fc.sample(fc.tuple(...FUNCTIONS.get(name)), { numRuns: 1000, seed: 1 });
    const known = samples.map((given) => [given, resultOf(() => sealed[name](...given))]);
    const expected = known.filter(([, result]) => result !== undefined);
    expect(expected.length, name).toBeGreaterThan(300);
    expect(
      expected.map(([given]) => [given, math[name](...given)]),
      name,
    ).toEqual(expected);
  }
});
