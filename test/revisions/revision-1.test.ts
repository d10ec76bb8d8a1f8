import { readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { CairnError, defineGame, Replay, Simulation, World } from 'cairn-physics';
import { readReplay } from 'cairn-physics/node';
import { openReplay } from 'cairn-physics/revisions';
import { describe, expect, test } from 'vitest';
import { ROOT } from '../cli/run.js';
import everything from '../fixtures/format-1/game.js';
import { edited, errorOf, linesOf, recordRolling } from '../replay/support.js';

const FOLDER = `${ROOT}test/fixtures/revision-1/`;
const RELEASED = JSON.parse(gunzipSync(readFileSync(`${FOLDER}poses.json.gz`)).toString());
const NAMES = readdirSync(FOLDER).flatMap((file) => /^(.*)\.cairn$/.exec(file)?.[1] ?? []);
const QUICK = ['platform', 'ragdolls', 'yard'];

const bytesOf = (name: string) => readFileSync(`${FOLDER}${name}.cairn`);
const matchBytes = readFileSync(`${ROOT}test/fixtures/format-1/game.cairn`);

function posesIn(world) {
  const ids = world.bodies().map(({ id }) => id);
  const poses = new Float64Array(7 * ids.length);
  world.readPoses(ids, poses);
  // JSON has no -0.
  return { tick: world.tick, ids, poses: Array.from(poses, (value) => value + 0) };
}

test('every golden replay is kept', () => {
  expect([NAMES.length, new Set(NAMES)]).toEqual([11, new Set(Object.keys(RELEASED))]);
});

describe.each(NAMES)('%s', (name) => {
  const options = { tags: QUICK.includes(name) ? [] : ['slow'] };
  const { ticks, hash, ...released } = RELEASED[name];

  test('verifies tick for tick, read from its file', options, async () => {
    const replay = await openReplay(readReplay(`${FOLDER}${name}.cairn`));
    expect(replay).toMatchObject({ header: { simulationRevision: 1 }, hash });
    expect(replay.verify()).toMatchObject({ status: 'ok', ticks, cutShort: false });
  });

  test('seek gives the poses that the release gave', options, async () => {
    expect(posesIn((await openReplay(bytesOf(name))).seek(released.tick))).toEqual(released);
  });
});

test('a playback steps on to those poses, and shows the logged inputs', async () => {
  const { tick, ids, poses } = RELEASED.yard;
  const playback = (await openReplay(bytesOf('yard'))).play({ from: 590 });
  while (playback.tick < tick) playback.step();
  expect(posesIn(playback.world)).toEqual({ tick, ids, poses });
  expect(playback.inputs).toEqual(linesOf(bytesOf('yard'))[tick].inputs);
});

test("a game of today's runs on it, through restores, with the whole context of update", async () => {
  const contexts: unknown[] = [];
  const game = defineGame({
    ...everything,
    actions: { say: { text: { maxLength: 9 } } },
    update(world, state, inputs, context) {
      context.emit({ type: 'tick' });
      contexts.push([context.config, context.actions]);
      everything.update(world, state, inputs, context);
    },
  });
  const replay = await openReplay(matchBytes);
  expect(replay.verify({ game, checked: true })).toMatchObject({ ok: true, ticks: 34, fromSetup: true });
  expect(contexts).toEqual(new Array(34).fill([{ title: 'Röse 石' }, []]));
  const playback = replay.play({ game });
  while (playback.step());
  expect([playback.tick, playback.world.hash()]).toEqual([32, replay.hash]);
  expect([playback.actions, playback.simulation.events[0]]).toEqual([[], { type: 'tick' }]);
  expect(playback.simulation.state).toEqual(replay.seek(32, { game }).state);
});

test('a divergence is found at its tick, with its fields', async () => {
  const pushed = edited(bytesOf('yard'), (lines) => lines[595].commands.push({ op: 'setGravity', value: [0, 1, 0] }));
  const { differences, ...result } = (await openReplay(pushed)).verify();
  expect(result).toMatchObject({ status: 'diverged', tick: 595, differencesTick: 600 });
  expect(differences).toContainEqual(expect.objectContaining({ path: 'world.gravity.y', b: 1 }));
  const refused = edited(bytesOf('yard'), (lines) => lines[3].commands.push({ op: 'explode' }));
  expect((await openReplay(refused)).verify()).toMatchObject({ status: 'diverged', tick: 3, cause: 'error' });
});

test("its errors are today's CairnError, and its snapshots open in today's classes", async () => {
  const replay = await openReplay(matchBytes);
  const old = replay.seek(31, { game: everything });
  expect(old).not.toBeInstanceOf(Simulation);
  expect(errorOf(() => old.step([]))).toBeInstanceOf(CairnError);
  const { poses, ...rest } = posesIn(old.world);
  const nearly = { ...rest, poses: poses.map((value) => expect.closeTo(value, 4)) };
  expect(posesIn(World.fromSnapshot(old.world.snapshot(), { checked: true }))).toEqual(nearly);
  const sim = new Simulation(everything, { players: 2, config: { title: '' } });
  sim.restore(old.snapshot());
  expect([sim.state, posesIn(sim.world)]).toEqual([old.state, nearly]);
});

test('the core says what to call, and openReplay leaves the replay that it is given as it is', async () => {
  const replay = Replay.parse(bytesOf('ragdolls'));
  expect(await openReplay(replay)).toBeInstanceOf(Replay);
  const message = expect.stringContaining("call openReplay from 'cairn-physics/revisions'");
  expect(replay.verify()).toMatchObject({ status: 'other-revision', message });
  for (const run of [() => replay.seek(1), () => replay.play()]) {
    expect(errorOf(run)).toMatchObject({ code: 'unsupported-version', message });
  }
});

test("openReplay runs today's replays on today's engine, opens later ones, and rejects what is none", async () => {
  expect((await openReplay(recordRolling(3))).seek(3)).toBeInstanceOf(World);
  const later = await openReplay(edited(recordRolling(3), ([header]) => header.simulationRevision++));
  expect(later.verify()).toMatchObject({
    status: 'other-revision',
    message: expect.not.stringContaining('openReplay'),
  });
  await expect(openReplay('hello')).rejects.toMatchObject({ code: 'invalid-replay' });
  await expect(openReplay(7)).rejects.toMatchObject({ code: 'invalid-argument' });
});
