// Pages that are never written cost nothing, so these tests can use a memory of full size.
import { expect, test } from 'vitest';
import { Heap } from '../../src/kernel/heap.js';

const [GIB, PAGE] = [2 ** 30, 2 ** 16];

function heapAt(top: number) {
  return new Heap(new WebAssembly.Memory({ initial: Math.ceil(top / PAGE), maximum: GIB / PAGE }), top, {});
}

test('a phase may begin with a third of the memory in use, and no more', () => {
  const heap = heapAt(PAGE);
  const room = Math.floor(GIB / 3) - PAGE;
  expect(heap.makeRoom(room + 1)).toBe(false);
  expect(heap.buffer.byteLength).toBe(PAGE);
  expect(heap.makeRoom(room)).toBe(true);
});

test('dead space does not double, so it counts only once', () => {
  const heap = heapAt(PAGE + GIB / 4);
  heap.deadBytes = GIB / 4;
  const room = GIB / 4 - PAGE;
  expect([heap.makeRoom(room + 1), heap.makeRoom(room)]).toEqual([false, true]);
});

test('within a phase, arrays may fill the memory to its last byte', () => {
  const heap = heapAt(PAGE);
  const short = heap.addArray(Float64Array.of(7));
  const long = heap.enlarge(short, (GIB - heap.top) / 8 - 1);
  expect([heap.top, heap.doubles[long / 8]]).toEqual([GIB, 7]);
  expect(() => heap.enlarge(short, 2)).toThrow(RangeError);
  expect(heap.top).toBe(GIB);
});

test('a part that two copies share lasts until both are released, and its room is then used again', () => {
  const layouts = { Box: [8, 0, [['items', 0, 'array']]] };
  const heap = new Heap(new WebAssembly.Memory({ initial: 1 }), 8, layouts);
  const items = Float64Array.of(1, 2, 3);
  const [first, second] = [{ items }, { items }].map((box) => heap.addCopy(box, ['Box']));
  const itemsOf = (box: number) => [...heap.viewOf(heap.words[box / 4], Float64Array)];
  heap.release(first);
  const third = heap.addCopy({ items: Float64Array.of(4, 5, 6) }, ['Box']);
  expect([second, third].flatMap(itemsOf)).toEqual([1, 2, 3, 4, 5, 6]);
  const { top } = heap;
  heap.release(second);
  expect(heap.addressOf(items)).toBe(0);
  expect(itemsOf(heap.addCopy({ items: Float64Array.of(7, 8, 9) }, ['Box']))).toEqual([7, 8, 9]);
  expect([heap.top, itemsOf(third)]).toEqual([top, [4, 5, 6]]);
});
