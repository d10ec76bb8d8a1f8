// @module-tag slow
import { describe, expect, test } from 'vitest';
import { decodeSnapshot } from '../../src/state/snapshot.js';
import older from '../fixtures/format-1/game.js';
import { scratchFolder } from '../node/scratch.js';
import { textOf } from '../replay/support.js';
import { outcomesOf } from '../support/damage.js';
import { levelTrials, sampleFiles } from './levels.js';
import { ofRevision1, REPLAY_TRIALS, spread, useReplay, withCalls, withoutCalls } from './replays.js';
import { SNAPSHOT_TRIALS, samples } from './snapshots.js';

describe('a snapshot', () => {
  test('that is damaged here has rows in every table', () => {
    expect(decodeSnapshot(samples[1]).tables.filter(({ values }) => values.length === 0)).toEqual([]);
  });

  test.each(Object.entries(SNAPSHOT_TRIALS))('with damage to its %s works, or is refused', async (_, trial) => {
    expect(await outcomesOf(trial, 60)).toEqual(expect.arrayContaining(['opened', 'invalid-snapshot']));
  });
});

describe('a replay', () => {
  test('that is damaged here verifies as it is', async () => {
    for (const lines of [withCalls, withoutCalls, spread]) expect(await useReplay(textOf(lines))).toBe('ok');
    expect(await useReplay(textOf(ofRevision1), older)).toBe('ok');
  });

  test.each(Object.entries(REPLAY_TRIALS))('with damage to %s gives a result or a CairnError', async (name, trial) => {
    const outcomes = await outcomesOf(trial, name === 'calls' ? 150 : 8);
    expect(outcomes.filter((outcome) => outcome !== 'ok')).not.toEqual([]);
  });
});

const LEVEL_TRIALS = await levelTrials(scratchFolder(), await sampleFiles());

test.each(Object.entries(LEVEL_TRIALS))('damage to %s gives a level that works, or a CairnError', async (_, trial) => {
  const outcomes = await outcomesOf(trial, 50);
  expect([outcomes.includes('played'), outcomes.length > 1]).toEqual([true, true]);
});
