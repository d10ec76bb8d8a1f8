import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ByteReader, ByteWriter } from '../../src/state/bytes.js';
import { digestOf } from '../../src/state/digest.js';
import { ANY, declareTable, FLAG, ID, LINK } from '../../src/state/schema.js';
import { Store, StoreImage } from '../../src/state/store.js';

const [SCHEMA, THING] = declareTable('things', 1, {
  lasting: { id: ID, value: ANY },
  working: { isListed: FLAG },
  derived: { link: LINK },
});

function createStore() {
  const store = new Store({ now: 0 });
  const table = store.createTable<string>(SCHEMA, { findById: true, hasAttachments: true });
  return { store, table, list: store.createList(table, THING.isListed) };
}

/** Each id's value. Rows with odd values are listed. */
type Model = Map<number, number>;

function write({ table, list }: ReturnType<typeof createStore>, id: number, value: number | undefined) {
  const row = table.find(id) || table.add(id);
  if (value % 2) list.add(row);
  else list.delete(row);
  if (value === undefined) return table.remove(row);
  table.set(row, THING.value, value);
  table.attach(row, `${value}`);
}

function expectHolds({ store, table, list }: ReturnType<typeof createStore>, model: Model) {
  const entries = [...model].sort(([a], [b]) => a - b);
  const found = table.rows().map((row) => [table.data[row], table.get(row, THING.value), table.attachment(row)]);
  expect(found).toEqual(entries.map(([id, value]) => [id, value, `${value}`]));
  const foundIds = Array.from({ length: 200 }, (_, id) => table.data[table.find(id)]);
  expect(foundIds.filter(Boolean)).toEqual(entries.map(([id]) => id));
  const listed = list.current().toArray();
  expect(listed.map((row) => table.data[row])).toEqual(entries.filter(([, value]) => value % 2).map(([id]) => id));
  const fresh = createStore();
  for (const [id, value] of entries) write(fresh, id, value);
  expect(store.hash()).toBe(fresh.store.hash());
}

test('a table, its list, its hash and its images follow a plain map through writes, saves and restores', () => {
  const fill = fc.record({
    first: fc.integer({ min: 1, max: 120 }),
    count: fc.nat(70),
    value: fc.option(fc.maxSafeInteger(), { nil: undefined, freq: 3 }),
  });
  const action = fc.oneof(fill, fill, fc.record({ save: fc.nat(2) }), fc.record({ restore: fc.nat(2) }));
  fc.assert(
    fc.property(fc.array(action, { maxLength: 30, size: 'max' }), (actions) => {
      const subject = createStore();
      const saved: { image: StoreImage; model: Model }[] = [];
      let model: Model = new Map();
      for (const action of actions) {
        if ('save' in action) {
          saved[action.save] = { image: saved[action.save]?.image ?? new StoreImage(), model: new Map(model) };
          subject.store.saveTo(saved[action.save].image);
        } else if ('first' in action) {
          for (let id = action.first + action.count; id >= action.first; id--) {
            write(subject, id, action.value);
            if (action.value === undefined) model.delete(id);
            else model.set(id, action.value);
          }
        } else if (saved[action.restore]) {
          subject.store.restoreFrom(saved[action.restore].image);
          model = new Map(saved[action.restore].model);
          expectHolds(subject, model);
        }
      }
      expectHolds(subject, model);
    }),
  );
});

test('derived columns are no part of the hash', () => {
  const { store, table } = createStore();
  const row = table.add(1);
  const hash = store.hash();
  table.set(row, THING.link, 7);
  expect(store.hash()).toBe(hash);
  table.set(row, THING.isListed, 1);
  expect(store.hash()).not.toBe(hash);
});

test('a check finds a value out of its range, and a write that the hash has missed', () => {
  const { store, table } = createStore();
  const row = table.add(5);
  store.check();
  table.data[row + THING.value] = 1;
  expect(() => store.check()).toThrow(/hash is out of date/);
  table.set(row, THING.value, 0.5);
  expect(() => store.check()).toThrow(/things\[5\]\.value is 0.5/);
});

test('every bit, sign and place of a value changes both lanes of a digest; the sign of zero does not', () => {
  const values = Array.from({ length: 53 }, (_, bit) => [2 ** bit, -(2 ** bit), 2 ** bit + 2 ** 52 - 1]).flat();
  const rows = [...new Set(values)].flatMap((value) => [
    [value, 0, 0],
    [0, value, 0],
    [0, 0, value],
  ]);
  for (const lane of [0, 1]) expect(new Set(rows.map((row) => digestOf(row)[lane])).size).toBe(rows.length);
  expect(digestOf([-0])).toEqual(digestOf([0]));
});

test('integers and text come back from bytes as they went in', () => {
  fc.assert(
    fc.property(fc.maxSafeInteger(), fc.maxSafeNat(), fc.string({ unit: 'binary' }), (signed, unsigned, text) => {
      const writer = new ByteWriter();
      writer.signed(signed);
      writer.unsigned(unsigned);
      writer.text(text);
      const reader = new ByteReader(writer.toBytes());
      expect([reader.signed(), reader.unsigned(), reader.text(reader.count()), reader.remaining]).toEqual([
        signed,
        unsigned,
        text,
        0,
      ]);
    }),
  );
});
