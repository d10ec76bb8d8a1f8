// A failure here means that the engine computes other bits. If that is meant, run `npm run replays`; and once
// the old bits have been released, seal their revision first, as CONTRIBUTING.md says.
import { readdirSync, readFileSync } from 'node:fs';
import { Replay, Simulation } from 'cairn-physics';
import { describe, expect, test } from 'vitest';
import { SCENES } from '../../src/scenes/index.js';
import { yard } from '../../src/scenes/yard.js';
import { linesOf } from './support.js';

const FOLDER = new URL('../../replays/', import.meta.url);
const OK = { status: 'ok', cutShort: false, message: expect.stringContaining('ticks agree') };

function golden(name: string): Uint8Array {
  return readFileSync(new URL(`${name}.cairn`, FOLDER));
}

test('each scene has a golden replay', () => {
  expect(readdirSync(FOLDER)).toEqual(expect.arrayContaining([...SCENES.keys()].map((name) => `${name}.cairn`)));
});

describe.each([...SCENES])('the golden replay of %s', (name, game) => {
  test('verifies from its commands', { tags: ['slow'] }, () => {
    expect(Replay.parse(golden(name)).verify()).toMatchObject(OK);
  });

  test('verifies through the game', () => {
    expect(Replay.parse(golden(name)).verify({ game })).toMatchObject(OK);
  });
});

test('the yard merges, splits, welds and removes, with the same bits in checked mode', () => {
  const lines = linesOf(golden('yard'));
  const sim = new Simulation(yard, { seed: lines[0].game.seed, players: 2, checked: true });
  const seen = new Set<string>();
  for (const { inputs, commands } of lines.slice(1, -1)) {
    sim.step(inputs);
    for (const { type } of sim.world.events) seen.add(`${type} event`);
    for (const { op } of commands) seen.add(op);
  }
  const expected = ['merge event', 'split event', 'merge', 'split', 'createBody', 'removeBody', 'applyImpulse'];
  expect([...seen]).toEqual(expect.arrayContaining(expected));
  expect(sim.world.hash()).toBe(lines.at(-1)?.hash);
});
