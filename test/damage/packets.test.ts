// @module-tag slow
import { startRelay } from 'cairn-physics/node';
import { describe, expect, onTestFinished, test } from 'vitest';
import { BitReader, BitWriter } from '../../src/net/protocol/bit-stream.js';
import { ByteWriter } from '../../src/state/bytes.js';
import { HOST } from '../net/support.js';
import { outcomesOf } from '../support/damage.js';
import { FRAMING_TRIALS, toRelay } from './framing.js';
import { counts, inDownload, PACKET_TRIALS, playMatch } from './packets.js';

test.each(Object.entries(PACKET_TRIALS))('damage to %s makes no peer throw, and spoils no replay', async (_, trial) => {
  const before = counts.packets + counts.downloads;
  await outcomesOf(trial, 4);
  expect(counts.packets + counts.downloads - before).toBeGreaterThan(10);
});

describe('a spectator who downloads a start', () => {
  const watch = (change) => playMatch(true, [HOST], false, inDownload(change)).split(',')[0];
  /** `change` gets the numbers before the milestones, and the bytes of the rest. */
  const withStart = (change) => (contents) => {
    const reader = new BitReader(contents);
    const head = Array.from({ length: 4 }, () => reader.number());
    const milestones = Array.from({ length: reader.number() }, () => [reader.number(), reader.word(), reader.word()]);
    const start = { head, milestones, rest: reader.rest() };
    change(start);
    const writer = new BitWriter();
    for (const value of [...head, milestones.length]) writer.number(value);
    for (const [tick, ...words] of milestones) {
      writer.number(tick);
      for (const word of words) writer.word(word);
    }
    return Buffer.concat([writer.toBytes(), start.rest]);
  };

  test('takes it up if it is sound', () => expect(watch(withStart(() => {}))).toBe('running'));

  test.each([
    ['holds the state of another tick than it says', ({ head }) => head[0]++],
    ['repeats a milestone', ({ milestones }) => milestones.push(milestones.at(-1))],
    [
      'has more edits than the state has values',
      (start) => {
        // After the digests, the world's three runs, and the count of its edits, come some that change nothing.
        const writer = new ByteWriter();
        writer.raw(start.rest.subarray(0, 12));
        writer.unsigned(start.rest[12] + 2000);
        for (let edit = 0; edit < 1000; edit++) for (const value of [0, 1]) writer.signed(value);
        writer.raw(start.rest.subarray(13));
        start.rest = writer.toBytes();
      },
    ],
  ])('asks again if it %s', (_, change) => expect(watch(withStart(change))).toBe('joining'));
});

test.each([
  ['from a relay', ['network-error', 'seated']],
  ['to a room', ['counted', 'dropped']],
  ['from a room', ['network-error', 'invalid-argument', 'seated']],
])('damaged messages %s are dropped or refused', async (name, outcomes) => {
  expect(await outcomesOf(FRAMING_TRIALS[name], 150)).toEqual(expect.arrayContaining(outcomes));
});

test('damaged messages to a relay hold up no other client', async () => {
  const relay = await startRelay({ port: 0 });
  onTestFinished(() => relay.close());
  expect((await outcomesOf(await toRelay(relay.url), 40)).sort()).toEqual(['refused', 'seated']);
});
