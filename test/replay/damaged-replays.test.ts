// @module-tag slow
import { gunzipSync, gzipSync } from 'node:zlib';
import { Recorder, Replay, Simulation } from 'cairn-physics';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { Checksum } from '../../src/replay/encoding/pages.js';
import { damageOf, EFFORT, flip, outcomeOf } from '../support/damage.js';
import { errorOf, linesOf, playBots, rolling, textOf } from './support.js';

/** It makes a hull at each tick, so that its replay defines shapes. */
const game = {
  ...rolling,
  update(world, state, inputs, context) {
    rolling.update(world, state, inputs, context);
    const points = [0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0, 1 + (world.tick % 3)];
    world.createBody({ type: 'static', shape: { type: 'hull', points }, position: [9, 0, 9] });
  },
};
const sim = new Simulation(game, { players: 2 });
const recorder = new Recorder(sim, { keyframeInterval: 8 });
for (let round = 0; round < 3; round++) {
  const mark = sim.checkpoint();
  playBots(sim, 1, 'undone');
  sim.restore(mark);
  playBots(sim, 3);
}
const bytes = recorder.toBytes();
const text = gunzipSync(bytes).toString();
const header = text.slice(0, text.indexOf('\n') + 1);

/** Gives the status of `verify`, or the code of the refusal. */
function tryAll(contents: Uint8Array | string): string {
  const replay = outcomeOf(() => Replay.parse(contents));
  if (!(replay instanceof Replay)) return replay.code;
  const results = [undefined, game].map((game) => outcomeOf(() => replay.verify({ game })));
  // The command sends its results as JSON.
  JSON.stringify(results);
  const world = outcomeOf(() => replay.seek(replay.endTick, replay.header.calls ? {} : { game }));
  const result = results[replay.header.calls ? 0 : 1];
  if (result.ok && !replay.cutShort) expect(world.tick).toBe(sim.tick);
  return result.status ?? result.code;
}

describe('damage to the gzip data', () => {
  test('is never taken for a desync', () => {
    const outcomes = fc.sample(damageOf([bytes]), 100 * EFFORT).map(tryAll);
    expect(new Set(outcomes)).toEqual(new Set(['ok', 'invalid-replay']));
  });

  test('is named as such, or changes nothing, even where it keeps the stream from ending', () => {
    const whole = { ...Replay.parse(bytes) };
    const last = Array.from({ length: 8 * 40 }, (_, back) => 8 * bytes.length - 1 - back);
    for (const bit of [...last, ...fc.sample(fc.noBias(fc.integer({ min: 16, max: 8 * bytes.length - 1 })), 100)]) {
      const outcome = outcomeOf(() => Replay.parse(flip(bytes, bit)));
      if (outcome instanceof Replay) expect({ ...outcome }).toEqual(whole);
      else expect(outcome.message).toMatch(/gzip data is damaged|after the closing line/);
    }
  });
});

test('damage to text in UTF-8 or UTF-16 gives a result or a CairnError', () => {
  const samples = [Buffer.from(text), Buffer.from(`\ufeff${text}`, 'utf16le')];
  const outcomes = fc.sample(damageOf(samples), 80 * EFFORT).map((damaged) => tryAll(gzipSync(damaged)));
  expect(outcomes).toEqual(expect.arrayContaining(['ok', 'invalid-replay']));
});

describe('a small file that would take much memory or time is refused', () => {
  const mebibytes = (filler: string, count: number) =>
    new Array(count).fill(gzipSync(Buffer.alloc(filler.length * Math.floor(2 ** 20 / filler.length), filler)));
  const begun = gzipSync(`${header}{"tick":1,"more":true}\n`);
  const call = gzipSync(`${header}{"tick":1,"commands":[`);

  test.each([
    ['128 MiB', [call, ...mebibytes('x', 4000)]],
    ['blank space', mebibytes('\n', 4000)],
    ['blank space', [gzipSync(header), ...mebibytes(' ', 1), gzipSync('\n')]],
    ['nested more than 256', [call, ...mebibytes('[', 1)]],
    ['4000000 strings, arrays and objects', [call, ...mebibytes('{}', 8)]],
    ['16000000 values', [call, ...mebibytes(',', 16)]],
    [
      '32000000 values',
      [begun, ...new Array(4000).fill(gzipSync(`{"commands":[${'0,'.repeat(2 ** 20)}0],"more":true}\n`))],
    ],
  ])('for %s', (limit, members) => {
    const error = errorOf(() => Replay.parse(Buffer.concat(members)));
    expect(error).toMatchObject({ code: 'limit-exceeded', message: expect.stringContaining(limit) });
  });

  test('for pages that stand for more numbers than a snapshot may hold', () => {
    const [first] = linesOf(bytes);
    // 2^21 rows of a table that is over 50 columns wide.
    const page = Buffer.concat([Uint8Array.of(0x80, 0x80, 0x80, 1), Buffer.alloc(2 ** 21)]).toString('base64');
    first.define.push(['bodies/9', page]);
    const checksum = new Checksum();
    for (const definition of first.define) checksum.add(definition);
    const error = errorOf(() => Replay.parse(textOf([{ ...first, snapshot: { checksum: `${checksum}` } }])));
    expect(error.message).toContain('at most 64000000 numbers');
  });

  test('for a gzip header with no end', () => {
    const named = Buffer.concat([Uint8Array.of(0x1f, 0x8b, 8, 8, 0, 0, 0, 0, 0, 3), Buffer.alloc(2 ** 20, 'a')]);
    expect(errorOf(() => Replay.parse(named)).message).toContain('gzip data is damaged');
  });

  test('but not for brackets in a string', () => {
    const note = JSON.stringify(`\\"${'['.repeat(999)}`);
    expect(Replay.parse(text.replace('{"tick":3,', `{"tick":3,"note":${note},`)).verify().ok).toBe(true);
  });
});
