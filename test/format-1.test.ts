// The frozen files must pass under every simulation revision, so only the sealed engine is held to their hashes.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { diff, Replay, Simulation, World } from 'cairn-physics';
import { readReplay } from 'cairn-physics/node';
import { openReplay } from 'cairn-physics/revisions';
import { describe, expect, test } from 'vitest';
import { decodeSnapshot, encodeSnapshot } from '../src/state/snapshot.js';
import { cairnIn } from './cli/run.js';
import game from './fixtures/format-1/game.js';
import { seenOf } from './fixtures/format-1/seen.js';
import { scratchFolder } from './node/scratch.js';
import { errorOf, linesOf } from './replay/support.js';
import { nearly } from './support/nearly.js';

const pathOf = (name: string) => fileURLToPath(new URL(`fixtures/format-1/${name}`, import.meta.url));
const [replayBytes, snapshotBytes] = ['game.cairn', 'world.snapshot'].map((name) => readFileSync(pathOf(name)));
const { random, ...seen } = JSON.parse(gunzipSync(readFileSync(pathOf('seen.json.gz'))).toString());

const lines = linesOf(replayBytes);
const keyframe = Buffer.from(lines.find((line) => line.keyframe).keyframe, 'base64');

const STATE_AT_30 = {
  kinds: { z: null, a: [true, false, -1.5, 1e300, [], {}], 'två ord': 'Röse 石 "\n\u2028' },
  pushed: 15,
  jumps: 3,
  gears: [-1, 5],
  absences: 4,
};

function expectStateAt30({ tick, state: { ids: _, ...state } }): void {
  // As text, since the order of keys is state too.
  expect([tick, JSON.stringify(state)]).toEqual([30, JSON.stringify(STATE_AT_30)]);
}

test('the files hold every kind of call, shape, joint and event that format 1 began with', () => {
  const kinds = (items, key) => new Set(items.map((item) => item[key])).size;
  const shapes = seen.bodies.flatMap(({ geometries }) => geometries.map(({ shape }) => shape));
  const calls = lines.flatMap(({ commands = [] }) => commands);
  expect([kinds(calls, 'op'), kinds(shapes, 'type'), kinds(seen.joints, 'type'), kinds(seen.events, 'type')]).toEqual([
    41, 7, 6, 8,
  ]);
});

describe('the snapshot', () => {
  test('is read whole, and its layout and checksum are still written', () => {
    const snapshot = decodeSnapshot(snapshotBytes);
    expect([snapshot.revision, Buffer.from(encodeSnapshot(snapshot)).equals(snapshotBytes)]).toEqual([1, true]);
  });

  test('gives all that users could see, without its working part', () => {
    const world = World.fromSnapshot(snapshotBytes, { checked: true });
    expect(seenOf(world)).toEqual(nearly(seen));
    const changed = diff(snapshotBytes, world.snapshot()).filter(({ a, b }) => !(Math.abs(a - b) < 1e-5));
    expect(changed.map(({ path }) => path)).toEqual(['revision']);
    expect(world.random.next()).toBe(random);
  });

  test('keeps its welds and no other merge, and goes on with the force and the event that waited', () => {
    const world = World.fromSnapshot(snapshotBytes, { checked: true });
    const children = world.bodies().filter(({ isMerged }) => isMerged);
    const [adrift, welded] = world.bodies().slice(-2);
    expect(children.map(({ id, geometries }) => `${id} on ${geometries[0].mergedInto.id}`).join()).toBe(
      '19 on 18,20 on 18,22 on 5,23 on 1,26 on 1,31 on 1',
    );
    world.step();
    // 60 N on 2 kg, and 6 N·m on 0.2 kg·m², for 1/30 s.
    expect([adrift.velocity.x, adrift.angularVelocity.y]).toEqual([expect.closeTo(1, 3), expect.closeTo(1, 3)]);
    expect(world.events).toContainEqual({ type: 'merge', child: welded.id, parent: 1 });
    for (let tick = 0; tick < 60; tick++) world.step();
    // The cube that had merged with the belt finds its contact again.
    expect(world.getBody(6).position.y).toBeCloseTo(2.5, 2);
  });
});

describe('the replay', () => {
  const old = Replay.parse(replayBytes);
  const folder = scratchFolder();
  const cairn = cairnIn(folder);
  writeFileSync(join(folder, 'old.cairn'), replayBytes);

  test('opens whole', () => {
    const match = { name: 'everything', version: '1.0', input: game.input, players: 2, seed: 'frö' };
    const versions = { formatVersion: 1, simulationRevision: 1, packageVersion: '0.1.0' };
    expect(readReplay(pathOf('game.cairn'))).toMatchObject({
      header: { ...versions, tickRate: 30, game: match, config: { title: 'Röse 石' } },
      ...{ startTick: 0, endTick: 32, ticks: 34, restores: 2, keyframes: 1, cutShort: false },
    });
  });

  test('verifies on the engine that recorded it, and gives all that users could see', async () => {
    const replay = await openReplay(replayBytes);
    for (const options of [{}, { game }]) expect(replay.verify(options)).toMatchObject({ status: 'ok', ticks: 34 });
    expect(seenOf(replay.seek(30))).toEqual(nearly({ ...seen, bodies: seen.bodies.slice(0, -2) }));
    expect(cairn('verify old.cairn').status).toBe(0);
  });

  test("is never called a desync on today's engine, and names the release that reproduces it", () => {
    const message = expect.stringContaining('cairn-physics@0.1.0');
    for (const options of [{}, { game }]) {
      expect(old.verify(options)).toMatchObject({ ok: false, status: 'other-revision', message });
    }
  });

  test("gives the world and the game's state at its keyframe, and at no tick that would have to be run", () => {
    expect(seenOf(old.seek(30))).toEqual(nearly({ ...seen, bodies: seen.bodies.slice(0, -2) }));
    expectStateAt30(old.seek(30, { game }));
    const sim = new Simulation(game, { players: 2, config: { title: '' } });
    sim.restore(keyframe);
    expectStateAt30(sim);
    expect(errorOf(() => old.seek(31)).code).toBe('unsupported-version');
  });

  test.each([
    ['inputs', ['--game', pathOf('game.js')], game],
    ['calls', [], undefined],
  ])('migrates from its %s, which still mean what they did', (name, flags, through) => {
    const { status, stdout } = cairn(`migrate old.cairn --out ${name}.cairn --json`, ...flags);
    expect([status, JSON.parse(stdout)]).toMatchObject([0, { from: 1, ticks: 32, undoneTicks: 2 }]);
    const migrated = readReplay(join(folder, `${name}.cairn`));
    expect(migrated.verify({ game: through, checked: true }).status).toBe('ok');
    const at30 = migrated.seek(30, { game: through });
    if (through) expectStateAt30(at30);
    const upToPhysics =
      /^(revision|events|world\.eventCount|bodies.*\.(position|rotation|velocity|angularVelocity)|joints.*\.(angle|springInertia))\b/;
    const changed = diff(keyframe, at30.snapshot()).filter(
      ({ path, a, b }) => !upToPhysics.test(path) && !(Math.abs(a - b) < 1e-3),
    );
    expect(changed.map(({ path }) => path)).toEqual(through ? [] : ['game', 'players', 'state']);
  });
});
