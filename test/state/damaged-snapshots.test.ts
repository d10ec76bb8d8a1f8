import { diff, Simulation, World } from 'cairn-physics';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { MAX_BODIES } from '../../src/engine/constants.js';
import { ByteWriter } from '../../src/state/bytes.js';
import { decodeSnapshot, encodeSnapshot } from '../../src/state/snapshot.js';
import game from '../fixtures/format-1/game.js';
import { damageOf, EFFORT, outcomeOf, seal } from '../support/damage.js';
import { expectRefusal } from '../support/expectations.js';

const sim = new Simulation(game, { players: 2, config: { title: 'a' } });
const early = sim.snapshot();
for (let tick = 0; tick < 30; tick++) sim.step();
const late = sim.snapshot();
const pushed = World.fromSnapshot(late);
pushed.getBody(sim.state.ids.edited).applyForce([1, 2, 3], [0, 0, 0]);
const samples = [early, late, pushed.snapshot()];

function edited(bytes: Uint8Array, edit: (snapshot) => unknown): Uint8Array {
  const snapshot = decodeSnapshot(bytes);
  edit(snapshot);
  return encodeSnapshot(snapshot);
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

  test.each([
    ['forces', 'force.exponent', 2 ** 29, /force is out of range/],
    ['forces', 'torque.exponent', -1000, /force is out of range/],
    ['forces', 'force.x', 2 ** 41, /forces.*force is out of range/],
    ['bodies', 'position.x', 2 ** 43, /bodies.*position is out of range/],
    ['bodies', 'velocity.y', 2 ** 46, /bodies.*velocity is out of range/],
    ['joints', 'motorEffort.exponent', 2 ** 23, /of a joint is out of range/],
    ['joints', 'springInertia.mantissa', -200, /of a joint is out of range/],
    ['world', 'tick', Number.MAX_SAFE_INTEGER, /tick or an id is out of range/],
    ['world', 'lastBodyId', Number.MAX_SAFE_INTEGER, /tick or an id is out of range/],
  ])('that sets %s.%s to %d is refused', (name, column, value, message) => {
    const bytes = edited(samples[2], ({ tables }) => {
      const { values, columns } = tables.find((table) => table.name === name);
      values[columns.findIndex((each) => each.name === column)] = value;
    });
    expectRefusal(pushed, () => pushed.restore(bytes), 'invalid-snapshot', message);
  });

  test.each([
    ['bodies', 'localPosition.x', 2, /localPosition is out of range/],
    ['welds', 'position.x', 1, /localPosition is out of range/],
    ['bodies', 'velocity.z', 1, /velocity is out of range/],
  ])('that makes all of %s.%s huge under revision %d is refused', (name, column, revision, message) => {
    const bytes = edited(late, (snapshot) => {
      const { values, columns } = snapshot.tables.find((table) => table.name === name);
      const first = columns.findIndex((each) => each.name === column);
      for (let at = first; at < values.length; at += columns.length) values[at] = 2 ** 44;
      if (revision === 1) snapshot.revision = 1;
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
