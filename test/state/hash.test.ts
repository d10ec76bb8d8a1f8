import fc from 'fast-check';
import { expect, test } from 'vitest';
import { digestOf, digestOfState, digestOfText } from '../../src/state/digest.js';
import { digestKeys, MAX_STATE_WIDTH } from '../../src/state/row-digests.js';
import { ANY, declareTable, ID, repeated } from '../../src/state/schema.js';
import { Store } from '../../src/state/store.js';
import { Core } from '../../src/world/core.js';

const WIDTH = MAX_STATE_WIDTH - 1;
const [FIRST, SECOND] = ['first', 'second'].map(
  (name) => declareTable(name, 1, { lasting: { id: ID, values: repeated(ANY, WIDTH) } })[0],
);

/** Each row's id is its place, from 1. Columns that a row does not give are 0. */
function hashOf(rows: number[][], schema = FIRST) {
  const store = new Store({ now: 0 });
  const table = store.createTable(schema);
  rows.forEach((values, index) => {
    const row = table.add(index + 1);
    table.data.set(values, row + 1);
  });
  return store.hash();
}

function rowWith(...cells: [column: number, value: number][]) {
  const row = new Array(WIDTH).fill(0);
  for (const [column, value] of cells) row[column] = value;
  return row;
}

/** So few hashes should differ in each half alone. */
function expectAllDiffer(hashes: string[]) {
  for (const from of [0, 8]) expect(new Set(hashes.map((hash) => hash.slice(from, from + 8))).size).toBe(hashes.length);
}

test('every bit and sign of a value, in any column, changes both halves of the hash; the sign of zero does not', () => {
  const powers = Array.from({ length: 53 }, (_, bit) => [2 ** bit, -(2 ** bit), 2 ** 53 - 1 - 2 ** bit]).flat();
  const values = [...new Set([...powers, 2 ** 32 - 1, 2 ** 53 - 1, 1 - 2 ** 53])];
  const columns = [0, 1, 2, 3, 40, WIDTH - 2, WIDTH - 1];
  expectAllDiffer(columns.flatMap((column) => values.map((value) => hashOf([rowWith([column, value])]))));
  expect(hashOf([new Array(WIDTH).fill(-0)])).toBe(hashOf([[]]));
});

test('a change of one bit flips each bit of the hash half of the time', () => {
  const cell = fc.tuple(fc.nat(WIDTH - 1), fc.nat(52), fc.maxSafeNat(), fc.maxSafeInteger());
  const samples = fc.sample(fc.noBias(cell), 2000);
  const flips = new Array(64).fill(0);
  for (const [column, bit, value, other] of samples) {
    const [before, after] = [value, Number(BigInt(value) ^ (1n << BigInt(bit)))].map((changed) =>
      BigInt(`0x${hashOf([rowWith([(column + 1) % WIDTH, other], [column, changed])])}`),
    );
    for (let place = 0; place < 64; place++) flips[place] += Number(((before ^ after) >> BigInt(place)) & 1n);
  }
  // Five standard deviations of a fair coin.
  for (const count of flips) expect(Math.abs(count - samples.length / 2)).toBeLessThan(2.5 * Math.sqrt(samples.length));
});

test('any two columns that are swapped, or stepped against each other, give another hash', () => {
  const hashes = [];
  for (let high = 0; high < WIDTH; high++) {
    for (let low = 0; low < high; low++)
      hashes.push(hashOf([rowWith([low, 1], [high, -1])]), hashOf([rowWith([low, -1], [high, 1])]));
  }
  expect(new Set([...hashes, hashOf([[]])]).size).toBe(hashes.length + 1);
});

test('values that move to another row or table give another hash', () => {
  const variants = [
    [
      [1, 2],
      [3, 4],
    ],
    [
      [3, 4],
      [1, 2],
    ],
    [
      [1, 4],
      [3, 2],
    ],
    [
      [0, 2],
      [4, 4],
    ],
    [[1, 2], [3, 4], []],
  ];
  expectAllDiffer([...variants.map((rows) => hashOf(rows)), hashOf(variants[0], SECOND)]);
});

test('no table is too wide for the keys, and no sum of products passes 2^53', () => {
  for (const { schema } of new Core({ now: 0 }).store.tables)
    expect(schema.stateWidth).toBeLessThanOrEqual(MAX_STATE_WIDTH);
  // With a modulus m from 2^27 to 1.2 × 2^27, a residue and a quotient come to m ÷ 2 + 2^53 ÷ m at most.
  const largest = 0.6 * 2 ** 27 + 2 ** 26 / 1.2;
  expect(digestKeys().reduce((sum, key) => sum + Math.abs(key) * largest, 0)).toBeLessThan(2 ** 53);
});

test("a text's digest is that of its code units", () => {
  fc.assert(
    fc.property(fc.string({ unit: 'binary' }), (text) => {
      expect(digestOfText(text)).toEqual(digestOf(text.split('').map((unit) => unit.charCodeAt(0))));
    }),
  );
});

test("each character of a game's state, its place and the length change both halves of its digest", () => {
  const texts = [0, 1, 2, 3, 4, 5, 6].flatMap((length) => [
    '\0'.repeat(length),
    ...Array.from({ length }, (_, place) =>
      ['0', '1', '\u8000', '\uffff'].map((unit) => ('\0'.repeat(place) + unit).padEnd(length, '\0')),
    ).flat(),
  ]);
  for (const lane of [0, 1]) expect(new Set(texts.map((text) => digestOfState(text)[lane])).size).toBe(texts.length);
});

test('a table that keeps the sums of its settled columns hashes as one that does not', () => {
  const SETTLED = 40;
  const write = fc.record({
    index: fc.nat(8),
    column: fc.nat(WIDTH - 1),
    value: fc.maxSafeInteger(),
    hashes: fc.boolean(),
  });
  fc.assert(
    fc.property(fc.array(write, { minLength: 20, maxLength: 40 }), (writes) => {
      const store = new Store({ now: 0 });
      const table = store.createTable(FIRST, { settledWidth: SETTLED });
      const expected = Array.from({ length: 9 }, () => rowWith());
      const rows = expected.map((_, index) => table.add(index + 1));
      for (const { index, column, value, hashes } of writes) {
        const data = 1 + column < SETTLED ? table.edit(rows[index]) : table.editRest(rows[index]);
        data[rows[index] + 1 + column] = expected[index][column] = value;
        if (hashes) expect(store.hash()).toBe(hashOf(expected));
      }
      expect(store.hash()).toBe(hashOf(expected));
    }),
    { numRuns: 20 },
  );
});
