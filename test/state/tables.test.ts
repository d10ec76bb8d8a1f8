import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ByteReader, ByteWriter } from '../../src/state/bytes.js';
import { digestOf } from '../../src/state/digest.js';
import { ANY, declareTable, FLAG, ID, LINK, repeated } from '../../src/state/schema.js';
import { Store, StoreImage } from '../../src/state/store.js';

const [SCHEMA, THING] = declareTable('things', 1, {
  lasting: { id: ID, value: ANY },
  working: { isListed: FLAG },
  derived: { link: LINK },
  // So that the rows lie in many blocks of a few pages each.
  scratch: { padding: repeated(ANY, 36) },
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

test('images share the blocks that have not changed, and a ring of them comes to use no new ones', () => {
  const subject = createStore();
  for (let id = 1; id <= 5000; id++) write(subject, id, 0);
  const ring = Array.from({ length: 4 }, () => new StoreImage());
  const blocksOf = (images) => new Set(images.flatMap(({ tables }) => tables[0].blocks));
  const saveAround = (first: number) =>
    ring.forEach((image, slot) => {
      write(subject, 2500, 2 * (first + slot));
      subject.store.saveTo(image);
    });
  saveAround(0);
  const blocks = blocksOf(ring);
  expect(blocksOf([ring[0]]).size).toBeGreaterThan(10);
  expect(blocks.size).toBe(blocksOf([ring[0]]).size + ring.length - 1);
  saveAround(4);
  expect([...blocksOf(ring)].every((block) => blocks.has(block))).toBe(true);
  ring.forEach((image, slot) => {
    subject.store.restoreFrom(image);
    expect(subject.table.get(subject.table.find(2500), THING.value)).toBe(2 * (4 + slot));
  });
});

test('blocks that a quiet table has no more use for are let go', () => {
  const subject = createStore();
  const ring = [new StoreImage(), new StoreImage()];
  for (const [slot, image] of ring.entries()) {
    for (let id = 1; id <= 5000; id++) write(subject, id, 2 * slot);
    subject.store.saveTo(image);
  }
  for (let tick = 0; tick < 60; tick++) {
    write(subject, 1, 2 * tick);
    subject.store.saveTo(ring[tick % 2]);
  }
  expect(subject.store.savers[0].spares.length).toBeLessThan(ring[0].tables[0].blocks.length / 10);
});

test('a table that has been trimmed grows again, and goes back to an image that is larger than it is', () => {
  const { store, table } = createStore();
  const [small, large] = [new StoreImage(), new StoreImage()];
  const fill = (last: number) => {
    for (let id = table.count + 1; id <= last; id++) table.set(table.add(id), THING.value, id);
    return store.hash();
  };
  const hashes = [fill(1000)];
  store.saveTo(small);
  hashes.push(fill(7000));
  store.saveTo(large);
  store.restoreFrom(small);
  table.trim('subarray');
  expect(store.hash()).toBe(hashes[0]);
  table.trim('slice');
  expect(table.data.buffer.byteLength).toBeLessThan(8 * 2000 * table.stride);
  store.restoreFrom(large);
  expect(store.hash()).toBe(hashes[1]);
  store.restoreFrom(small);
  expect(fill(7000)).toBe(hashes[1]);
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
