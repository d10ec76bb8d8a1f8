// Shapes and pages are stored once, and a large record takes several lines.
import { diff, Recorder, Replay, World } from 'cairn-physics';
import { describe, expect, test } from 'vitest';
import { snapshotIn } from '../../src/replay/reader.js';
import { edited, errorOf, type Line, linesOf, textOf } from './support.js';

/** A strip of triangles. Each `variant` is another shape. */
function strip(triangles: number, variant = 0) {
  const vertices = Array.from({ length: triangles + 2 }, (_, at) => [at / 64, variant / 1024, at % 2]).flat();
  const indices = Array.from({ length: triangles }, (_, at) => [at, at + 1, at + 2]).flat();
  return { type: 'mesh', vertices, indices } as const;
}

const CRATE = { type: 'box', halfExtents: [0.5, 0.5, 0.5] } as const;
const HULL = { type: 'hull', points: [0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1.1] } as const;
const FIELD = { type: 'heightfield', rows: 2, columns: 3, heights: [0, 0.1, 0.2, 0.3, 0, -1], cellSize: 0.3 } as const;

const namesIn = (lines: Line[], prefix: string): string[] =>
  lines.flatMap(({ define = [] }) =>
    define.filter(([name, text]) => text && name.startsWith(prefix)).map(([name]) => name),
  );

function run(world: World, ticks: number): void {
  for (let tick = 0; tick < ticks; tick++) world.step();
}

describe('a shape', () => {
  const world = new World();
  const place = (shape, x: number) => world.createBody({ type: 'static', shape, position: [x, 0, 0] });
  place(FIELD, -10);
  const recorder = new Recorder(world, { keyframeInterval: 2 });
  const start = world.checkpoint();
  for (const _ of [1, 2]) {
    world.restore(start);
    for (const shape of [strip(9), HULL, FIELD, strip(9)]) {
      place(shape, 10 * world.tick).addGeometry({ shape });
      world.step();
    }
  }
  place(strip(5), 99);
  recorder.toBytes();
  const bytes = recorder.toBytes();

  test('is stored once, for the header, the calls, keyframes, restores and the closing line', () => {
    expect(namesIn(linesOf(bytes), 'shape/')).toHaveLength(4);
    expect(Replay.parse(bytes).verify()).toMatchObject({ ok: true, ticks: 8 });
    world.step();
    expect(Replay.parse(recorder.toBytes()).seek(5).snapshot()).toEqual(world.snapshot());
  });

  test.each<[string, (lines: Line[]) => unknown]>([
    ['which is not defined', (lines) => delete lines[2].define],
    ['is damaged', (lines) => (lines[2].define[0][1] = `${lines[2].define[0][1].slice(0, -4)}AAAA`)],
    ['is damaged', (lines) => (lines[2].define[0][1] = '!')],
    ['define must be an array', (lines) => (lines[2].define = {})],
    ['define[0] must be', (lines) => (lines[2].define[0] = [7])],
  ])('is refused with %j', (cause, edit) => {
    const error = errorOf(() => edited(bytes, edit).verify());
    expect(error).toMatchObject({ code: 'invalid-replay', message: expect.stringContaining(cause) });
  });

  test('of 5,000 triangles is placed 750 times in a tick', { tags: ['slow'] }, () => {
    const world = new World();
    const recorder = new Recorder(world);
    const shape = strip(5000);
    for (let index = 0; index < 750; index++) world.createBody({ type: 'static', shape, position: [0, 9 * index, 0] });
    world.step();
    const bytes = recorder.toBytes();
    expect(namesIn(linesOf(bytes), 'shape/')).toHaveLength(1);
    expect(Replay.parse(bytes).verify()).toMatchObject({ ok: true, ticks: 1 });
  });

  test('that is no longer used is dropped in time, and stored again if it comes back', { tags: ['slow'] }, () => {
    const world = new World();
    const recorder = new Recorder(world, { keyframeInterval: 25 });
    world.createBody({ type: 'static', shape: HULL });
    for (let tick = 0; tick <= 120; tick++) {
      const body = world.createBody({ type: 'static', shape: strip(5000, tick % 120) });
      world.step();
      world.removeBody(body);
    }
    const text = recorder.toBytes({ gzip: false });
    const lines = Buffer.from(text)
      .toString()
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line));
    const dropped = lines.flatMap(({ define = [] }) =>
      define.filter((item) => item.length === 1 && /^shape/.test(item)),
    );
    expect(dropped.length).toBeGreaterThan(50);
    expect(namesIn(lines, 'shape/')).toHaveLength(122);
    expect(Replay.parse(text).verify()).toMatchObject({ ok: true, ticks: 121 });
  });
});

describe('a record that takes several lines', { tags: ['slow'] }, () => {
  function record(): Line[] {
    const world = new World();
    for (const variant of [1, 2]) world.createBody({ type: 'static', shape: strip(40_000, variant) });
    const recorder = new Recorder(world);
    const ball = world.createBody({ shape: CRATE, position: [0, 50, 0] });
    world.step();
    for (let call = 0; call < 30_000; call++) ball.applyForce([call / 1024, 0, 0]);
    run(world, 2);
    return linesOf(recorder.toBytes());
  }

  test('reads as one, counts for nothing if it is cut short, and is refused if a line is missing', () => {
    const lines = record();
    const second = lines.findIndex(({ tick }) => tick === 2);
    expect([lines[0].more, lines[second].more, lines[second + 1].more]).toEqual([true, true, true]);
    expect(Replay.parse(textOf(lines)).verify()).toMatchObject({ ok: true, ticks: 3, cutShort: false });
    expect(Replay.parse(textOf(lines.slice(0, second + 2))).verify()).toMatchObject({ ticks: 1, cutShort: true });
    const without = (index: number) => textOf(lines.filter((_, at) => at !== index));
    expect(Replay.parse(without(second + 1)).verify()).toMatchObject({ status: 'diverged', tick: 2 });
    for (const [cause, text] of [
      ['header is cut short', textOf(lines.slice(0, 2))],
      ['checksum', without(1)],
      ['does not go on', without(second + 2)],
      ['none of the keys', without(second)],
    ]) {
      expect(errorOf(() => Replay.parse(text)).message).toContain(cause);
    }
  });
});

describe('keyframes', () => {
  function yard(crates: number): World {
    const world = new World({ mergeSplit: true });
    world.createBody({ type: 'static', shape: { type: 'box', halfExtents: [200, 0.5, 200] }, position: [0, -0.5, 0] });
    for (let at = 0; at < crates; at++)
      world.createBody({ shape: CRATE, position: [2 * (at % 20), 0.5, 2 * Math.floor(at / 20)] });
    return world;
  }

  test('of what has come to rest are written ahead, a little in each tick, and only once', () => {
    const world = yard(300);
    const recorder = new Recorder(world);
    run(world, 1200);
    const bytes = recorder.toBytes();
    const ticks = linesOf(bytes).slice(1, -1);
    const counts = ticks.map(({ define = [] }) => define.length);
    // Each crate has changed a row of the bodies, and added one each to the contacts and the patches; a page has 8.
    expect(counts.reduce((sum, count) => sum + count)).toBeGreaterThan((3 * 300) / 8);
    expect(Math.max(...counts)).toBeLessThan(8);
    expect(namesIn(ticks.slice(600), '')).toEqual(['world/0']);
    expect(Replay.parse(bytes).seek(1200).snapshot()).toEqual(world.snapshot());
  });

  test('are the snapshots of their ticks, with riders on a moving parent, removals and restores', () => {
    const world = yard(120);
    const deck = world.createBody({
      type: 'kinematic',
      shape: { type: 'box', halfExtents: [20, 0.5, 2] },
      position: [0, 5, -9],
    });
    const riders = Array.from({ length: 24 }, (_, at) =>
      world.createBody({ shape: CRATE, position: [1.5 * at - 18, 6, -9] }),
    );
    for (const rider of riders) world.mergeSplit.merge(rider, deck);
    const recorder = new Recorder(world, { keyframeInterval: 30 });
    const snapshots: Uint8Array[] = [];
    let mark = world.checkpoint();
    for (let step = 1; step <= 330; step++) {
      if (step % 55 === 0) deck.setVelocity([step % 110 === 0 ? 0 : 1, 0, 0]);
      if (step % 17 === 0) world.removeBody(world.bodies()[1 + (step % 40)]);
      if (step % 43 === 0) world.createBody({ shape: HULL, position: [step / 9, 2, 3] });
      if (step % 100 === 50) mark = world.checkpoint();
      if (step % 100 === 88) world.restore(step > 200 ? world.snapshot() : mark);
      world.step();
      if (world.tick % 30 === 0) snapshots.push(world.snapshot());
    }
    const keyframes = [...Replay.parse(recorder.toBytes()).entries()]
      .filter((entry) => entry.kind === 'tick')
      .map(snapshotIn);
    const differences = keyframes.filter(Boolean).map((keyframe, index) => diff(keyframe, snapshots[index]));
    expect(world.mergeSplit.groupOf(riders[23])?.parent).toBe(deck);
    expect(snapshots.length).toBeGreaterThan(9);
    expect(differences).toEqual(snapshots.map(() => []));
  });
});
