// Snapshots that are damaged under a checksum that fits.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { diff, World } from 'cairn-physics';
import fc from 'fast-check';
import { decodeSnapshot, encodeSnapshot } from '../../src/state/snapshot.js';
import { Core } from '../../src/world/core.js';
import { seenOf } from '../fixtures/format-1/seen.js';
import { anyByteEdit, anyPlace, outcomeOf, pick, seal, trial, withByteEdit, wrongInteger } from '../support/damage.js';
import { newSimulation, play } from './game.js';

const sim = newSimulation();
play(sim, 30);
const pushed = World.fromSnapshot(sim.snapshot());
pushed.getBody(sim.state.ids.edited).applyForce([1, 2, 3], [0, 0, 0]);
pushed.getBody(sim.state.newer.lift).moveTo([18, 1.5, -20]);
export const samples = [sim.snapshot(), pushed.snapshot(), readFileSync('test/fixtures/format-1/world.snapshot')];
const decoded = samples.map(decodeSnapshot);
const schemas = new Map(new Core({ now: 0 }).store.tables.map(({ schema }) => [schema.name, schema]));

const world = World.fromSnapshot(samples[0]);

/** If it opens, the world must work; otherwise it must be as it was. */
export function openSnapshot(bytes: Uint8Array): string {
  const before = world.hash();
  outcomeOf(() => diff(samples[0], bytes));
  const refusal = outcomeOf(() => world.restore(bytes));
  if (refusal) {
    assert.equal(world.hash(), before);
    return refusal.code;
  }
  // JSON has null for NaN.
  assert.doesNotMatch(JSON.stringify(seenOf(world)), /null/);
  world.step();
  world.step();
  world.removeBody(world.bodies()[0]);
  world.step();
  assert.equal(World.fromSnapshot(world.snapshot()).hash(), world.hash());
  return 'opened';
}

/** A value that is out of its range is always refused, so most of these are within it. */
const anyChange = fc.record({
  how: fc.constantFrom('count', 'count', 'least', 'most', 'within', 'swap', 'nudge', 'drop', 'repeat', 'blank'),
  isWholeColumn: fc.nat(4).map((number) => number === 0),
  column: anyPlace,
  row: anyPlace,
  other: anyPlace,
  integer: wrongInteger,
});

function change(tables, { how, isWholeColumn, column: place, row: anyRow, other, integer }): void {
  const filled = tables.filter(({ values }) => values.length > 0);
  // The parts of a vector or of a list are of a kind.
  const table = pick<(typeof tables)[0]>(filled, place);
  const kinds = [...new Set(table.columns.map(({ name }) => name.split(/[.[]/)[0]))];
  const kind = pick(kinds, place >> 5);
  const { name } = pick<{ name: string }>(
    table.columns.filter(({ name }) => name.split(/[.[]/)[0] === kind),
    place >> 14,
  );
  const [{ values }, width] = [table, table.columns.length];
  const [column, rows] = [table.columns.findIndex((each) => each.name === name), values.length / width];
  const row = (anyRow % rows) * width;
  const { min = 0, max = 0 } = schemas.get(table.name)?.columns.find((each) => each.name === name) ?? {};
  if (how === 'drop') table.values = Float64Array.of(...values.subarray(0, row), ...values.subarray(row + width));
  else if (how === 'blank') values.fill(0, row + table.keyWidth, row + width);
  else if (how === 'repeat') {
    const from = (other % rows) * width;
    values.copyWithin(row + table.keyWidth, from + table.keyWidth, from + width);
  } else {
    const value = {
      count: integer,
      least: min,
      most: max,
      within: Math.trunc((other & 1 ? min : max) / 2 ** ((other >> 1) % 12)),
      swap: values[(other % rows) * width + column],
      nudge: values[row + column] + pick([-1, 1], other),
    }[how];
    for (let at = 0; at < values.length; at += width) if (isWholeColumn || at === row) values[at + column] = value;
  }
}

export function withChanges(sample: number, changes): Uint8Array {
  const tables = decoded[sample].tables.map((table) => ({ ...table, values: table.values.slice() }));
  for (const each of changes) change(tables, each);
  return encodeSnapshot({ ...decoded[sample], tables });
}

export const someChanges = fc.array(anyChange, { minLength: 1, maxLength: 2 });

export const SNAPSHOT_TRIALS = {
  bytes: trial(fc.tuple(anyPlace, anyByteEdit), ([sample, edit]) =>
    openSnapshot(seal(withByteEdit(pick(samples, sample).subarray(0, -8), edit))),
  ),
  rows: trial(fc.tuple(fc.constantFrom(0, 0, 1, 1, 2), someChanges), ([sample, changes]) =>
    openSnapshot(withChanges(sample, changes)),
  ),
};
