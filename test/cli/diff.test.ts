// @module-tag slow
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Recorder, Simulation, World } from 'cairn-physics';
import { beforeAll, describe, expect, test } from 'vitest';
import { loadEngine } from '../../src/revisions/sealed.js';
import { scratchFolder } from '../node/scratch.js';
import { linesOf, textOf } from '../replay/support.js';
import { cairnIn } from './run.js';

const folder = scratchFolder();
const cairn = cairnIn(folder);
const save = (name: string, contents: Uint8Array | string) => writeFileSync(join(folder, name), contents);

function diffOf(line: string) {
  const { status, stdout } = cairn(`diff ${line} --json`);
  return { exit: status, ...JSON.parse(stdout) };
}

// At 64 ticks a second with no gravity, a push of 1 N·s on 1 kg moves the ball by exactly 1/64 m a tick.
const GAME = `{
  name: 'drift',
  world: { gravity: [0, 0, 0], tickRate: 64 },
  input: { push: 'button', note: 'button' },
  setup: (world) => ({
    ball: world.createBody({ shape: { type: 'sphere', radius: 0.5 }, mass: 1 }).id,
    notes: 0,
  }),
  update(world, state, [{ push, note }]) {
    if (push) world.getBody(state.ball).applyImpulse([1, 0, 0]);
    if (note || world.tick + 1 === globalThis.slipsAt) state.notes++;
  },
}`;
const game = new Function(`return ${GAME}`)();

function record(options: { pushAt?: number; slipsAt?: number; ticks?: number; rollback?: number } = {}) {
  const { pushAt, slipsAt, ticks = 25, rollback = 0 } = options;
  Object.assign(globalThis, { slipsAt });
  const sim = new Simulation(game);
  const recorder = new Recorder(sim, { keyframeInterval: 10 });
  while (sim.tick < ticks) {
    const confirmed = sim.checkpoint();
    // The wrong guess leaves the world as it is, so only the state tells the two timelines apart.
    for (let step = 0; step < rollback; step++) sim.step([{ note: true }]);
    if (rollback > 0) sim.restore(confirmed);
    sim.step([{ push: sim.tick + 1 === pushAt }]);
  }
  Object.assign(globalThis, { slipsAt: undefined });
  return { bytes: recorder.toBytes(), sim };
}

beforeAll(() => {
  save('game.mjs', `export default ${GAME};`);
  save('still.cairn', record().bytes);
  save('pushed.cairn', record({ pushAt: 13 }).bytes);
});

describe('two replays', () => {
  test('give the first tick, the input, and the fields in metres and raw units', () => {
    const { status, stdout } = cairn('diff still.cairn pushed.cairn');
    expect([status, stdout]).toEqual([1, expect.stringContaining("first differ at tick 13, in the players' inputs")]);
    expect(stdout).toContain('Bodies that differ: 1.');
    expect(stdout).toMatch(/inputs\[0\]\.push +false +true\n/);
    expect(stdout).toMatch(/bodies\[1\]\.position\.x +0\.0000000 m +0\.0156250 m +0 +16384 +2\^-20 m\n/);
  });

  test.each([3, 40])('agree however they were rolled back, here by %d ticks', (rollback) => {
    save('peer.cairn', record({ pushAt: 13, ticks: 15, rollback }).bytes);
    const notes = ['Ticks 0 to 15 agree.', expect.stringContaining('peer.cairn runs from tick 0 to 15')];
    expect(diffOf('pushed.cairn peer.cairn')).toMatchObject({ exit: 0, ok: true, notes });
    expect(diffOf('still.cairn peer.cairn')).toMatchObject({ exit: 1, tick: 13, bodies: [1] });
  });

  test('show a state that no run gives again at the next keyframe', () => {
    save('slipped.cairn', record({ slipsAt: 13 }).bytes);
    const keyframe = { tick: 20, differences: [{ path: 'state.notes', a: 0, b: 1 }] };
    expect(diffOf('still.cairn slipped.cairn --game game.mjs')).toMatchObject({ tick: 13, parts: ['state'], keyframe });
  });

  test('say so when a recorded world cannot be had again', () => {
    const lines = linesOf(record({ pushAt: 13 }).bytes);
    Object.assign(lines[13], linesOf(record().bytes)[13], { hash: lines[13].hash });
    save('engine.cairn', textOf(lines));
    expect(diffOf('still.cairn engine.cairn')).toMatchObject({
      tick: 13,
      parts: ['world'],
      keyframe: { tick: 20, differences: expect.arrayContaining([expect.objectContaining({ b: 8 / 64 })]) },
      notes: [expect.stringContaining('engine.cairn does not give its logged hash at tick 13')],
    });
  });

  test('of two revisions differ at a call that is refused', async () => {
    const old = new (await loadEngine(1)).World();
    const world = new World();
    const recorder = new Recorder(world);
    const [snapshot, hashes] = [Buffer.from(old.snapshot()).toString('base64'), [old.hash()]];
    while (world.tick < 5) {
      for (const each of [old, world]) each.step();
      hashes.push(old.hash());
    }
    const lines = linesOf(recorder.toBytes());
    const [header, ...rest] = lines.slice(0, 6).map((line, tick) => ({ ...line, hash: hashes[tick] }));
    save('old.cairn', textOf([{ ...header, formatVersion: 1, simulationRevision: 1, snapshot }, ...rest]));
    lines[3].commands = [{ op: 'explode' }];
    save('refused.cairn', textOf(lines));
    const notes = expect.arrayContaining([expect.stringMatching(/^refused.cairn: Tick 3 cannot be run\. .*refused/)]);
    expect(diffOf('old.cairn refused.cairn')).toMatchObject({ exit: 1, tick: 3, parts: ['commands'], notes });
  });

  test('of bare worlds differ in the calls after the last step', () => {
    for (const gravity of [1, 2]) {
      const world = new World();
      const recorder = new Recorder(world);
      world.step();
      world.setGravity([0, gravity, 0]);
      save(`${gravity}.cairn`, recorder.toBytes());
    }
    const differences = [{ path: 'commands[0].value[1]' }, { path: 'world.gravity.y', a: 1, b: 2 }];
    expect(diffOf('1.cairn 2.cairn')).toMatchObject({ exit: 1, tick: 1, differences });
  });
});

test('a snapshot is compared with another, or with a replay at its tick', () => {
  save('still.bin', record({ ticks: 14 }).sim.snapshot());
  save('pushed.bin', record({ ticks: 14, pushAt: 13 }).sim.snapshot());
  const moved = { path: 'bodies[1].position.x', a: 0, b: 1 / 32, raw: { a: 0, b: 2 ** 15, fractionBits: 20 } };
  const expected = { exit: 1, tick: 14, differences: expect.arrayContaining([moved]) };
  expect(diffOf('still.bin pushed.bin')).toMatchObject(expected);
  expect(diffOf('still.bin pushed.cairn')).toMatchObject(expected);
  expect(diffOf('pushed.cairn pushed.bin --game game.mjs')).toMatchObject({ exit: 0, notes: [] });
});

test('a file that is neither is named', () => {
  const stderr = expect.stringContaining('game.mjs: The replay cannot be read');
  expect(cairn('diff still.cairn game.mjs')).toMatchObject({ status: 2, stderr });
});
