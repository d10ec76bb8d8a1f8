import { diff, Simulation, World } from 'cairn-physics';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { MAX_BODIES } from '../../src/engine/constants.js';
import { ByteWriter } from '../../src/state/bytes.js';
import { checksumOf, decodeSnapshot, encodeSnapshot } from '../../src/state/snapshot.js';
import game from '../fixtures/format-1/game.js';
import { seenOf } from '../fixtures/format-1/seen.js';
import { anyPlace, damageOf, EFFORT, outcomeOf } from '../support/damage.js';
import { expectRefusal } from '../support/expectations.js';

const sim = new Simulation(game, { players: 2, config: { title: 'a' } });
const early = sim.snapshot();
for (let tick = 0; tick < 30; tick++) sim.step();
const late = sim.snapshot();
const pushed = World.fromSnapshot(late);
pushed.getBody(sim.state.ids.edited).applyForce([1, 2, 3], [0, 0, 0]);
const samples = [early, late, pushed.snapshot()];

const seal = (body: Uint8Array) => Uint8Array.from(Buffer.concat([body, Uint8Array.from(checksumOf(body))]));

function edited(bytes: Uint8Array, edit: (snapshot) => unknown): Uint8Array {
  const snapshot = decodeSnapshot(bytes);
  edit(snapshot);
  return encodeSnapshot(snapshot);
}

/** Gives whether it opened. Then the world must work; otherwise it must be as it was. */
function expectSoundOrRefused(bytes: Uint8Array): boolean {
  const world = World.fromSnapshot(early);
  const before = world.hash();
  outcomeOf(() => diff(late, bytes));
  if (outcomeOf(() => world.restore(bytes))) {
    expect(world.hash()).toBe(before);
    return false;
  }
  // JSON has null for NaN.
  expect(JSON.stringify(seenOf(world))).not.toContain('null');
  world.step();
  world.removeBody(world.bodies()[0]);
  world.step();
  expect(World.fromSnapshot(world.snapshot()).hash()).toBe(world.hash());
  return true;
}

describe('damage', () => {
  test('is refused, and leaves the world and the state as they were', () => {
    const before = sim.hash();
    const property = (bytes) => {
      fc.pre(!samples.some((sample) => Buffer.compare(sample, bytes) === 0));
      expect(outcomeOf(() => sim.restore(bytes))?.code).toMatch(/^(invalid-snapshot|unsupported-version)$/);
      expect(sim.hash()).toBe(before);
    };
    fc.assert(fc.property(damageOf(samples), property), { numRuns: 300 * EFFORT });
  });

  test('done before the checksum gives a world that works, or a refusal', () => {
    const bodies = samples.map((bytes) => bytes.subarray(0, -8));
    const opened = fc.sample(damageOf(bodies), 80 * EFFORT).map((body) => expectSoundOrRefused(seal(body)));
    expect(new Set(opened).size).toBe(2);
  });

  test('to any one value gives a world that works, or a refusal', () => {
    const power = fc.tuple(fc.nat(52), fc.constantFrom(1, -1)).map(([bits, sign]) => sign * 2 ** bits);
    const edit = fc.tuple(
      fc.constantFrom(...samples),
      anyPlace,
      anyPlace,
      fc.oneof(fc.nat(2), fc.nat(40), power),
      fc.nat(3),
    );
    const opened = fc.sample(edit, 80 * EFFORT).map(([bytes, table, at, value, revision]) =>
      expectSoundOrRefused(
        edited(bytes, (snapshot) => {
          const filled = snapshot.tables.filter(({ values }) => values.length > 0);
          const { values } = filled[table % filled.length];
          values[at % values.length] = value;
          if (revision === 0) snapshot.revision = 0;
        }),
      ),
    );
    expect(new Set(opened).size).toBe(2);
  });

  test.each([
    ['forces', 'force.exponent', 2 ** 29, /force is out of range/],
    ['forces', 'torque.exponent', -1000, /force is out of range/],
    ['world', 'tick', Number.MAX_SAFE_INTEGER, /tick or an id is out of range/],
    ['world', 'lastBodyId', Number.MAX_SAFE_INTEGER, /tick or an id is out of range/],
  ])('that sets %s.%s to %d is refused', (name, column, value, message) => {
    const bytes = edited(samples[2], ({ tables }) => {
      const { values, columns } = tables.find((table) => table.name === name);
      values[columns.findIndex((each) => each.name === column)] = value;
    });
    expectRefusal(pushed, () => pushed.restore(bytes), 'invalid-snapshot', message);
  });
});

describe('a snapshot past a limit is refused', () => {
  /** Unsigned integers from the count of tables on, then zeros. */
  function forge(head: number[], zeros: number): Uint8Array {
    const writer = new ByteWriter();
    writer.raw(late.subarray(0, 10));
    for (const value of head) writer.unsigned(value);
    writer.raw(new Uint8Array(zeros));
    return seal(writer.toBytes());
  }

  test.each([
    ['256 tables', [257], 257],
    ['256 characters in a name', [1, 257], 257],
    ['1024 columns', [1, 0, 1, 1025], 1025],
    ['1000000 shapes', [0, 1_000_001], 1_000_001],
  ])('with over %s', (limit, head, zeros) => {
    expectRefusal(pushed, () => pushed.restore(forge(head, zeros)), 'limit-exceeded', new RegExp(limit));
  });

  test.each([
    ['bodies', MAX_BODIES + 1, 'limit-exceeded', /bodies that a world can hold/],
    ['geometries', 9, 'invalid-snapshot', /lacks most of its columns/],
  ])('with %s that are only ids', (name, length, code, message) => {
    const bytes = edited(late, ({ tables }) => {
      const table = tables.find((each) => each.name === name);
      Object.assign(table, { columns: [table.columns[0]], values: Float64Array.from({ length }, (_, at) => at + 1) });
    });
    expectRefusal(pushed, () => pushed.restore(bytes), code, message);
  });

  test('with game state nested past the depth of the stack', () => {
    const writer = new ByteWriter();
    writer.raw(pushed.snapshot().subarray(0, -9));
    writer.text('['.repeat(50_000) + ']'.repeat(50_000));
    const bytes = seal(writer.toBytes());
    for (const open of [() => diff(bytes, bytes), () => sim.restore(bytes)]) {
      expect(outcomeOf(open)).toMatchObject({ code: 'limit-exceeded', message: expect.stringContaining('nested') });
    }
  });
});
