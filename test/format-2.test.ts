// The frozen files must pass under every simulation revision, so only the engine that recorded them is held to their hashes.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { diff, SIMULATION_REVISION, World } from 'cairn-physics';
import { readReplay } from 'cairn-physics/node';
import { openReplay } from 'cairn-physics/revisions';
import { describe, expect, test } from 'vitest';
import { decodeSnapshot, encodeSnapshot } from '../src/state/snapshot.js';
import { cairnIn } from './cli/run.js';
import game, { ACTIONS, inputsAt, MATCH } from './fixtures/format-2/game.js';
import { seenOf } from './fixtures/format-2/seen.js';
import { scratchFolder } from './node/scratch.js';
import { linesOf } from './replay/support.js';
import { nearly } from './support/nearly.js';

const pathOf = (name: string) => fileURLToPath(new URL(`fixtures/format-2/${name}`, import.meta.url));
const read = (name: string) => readFileSync(pathOf(name));
const readJson = (name: string) => JSON.parse(gunzipSync(read(name)).toString());
const { ids, atKeyframe, inSnapshot } = readJson('seen.json.gz');
const saved = decodeSnapshot(read('world.snapshot'));
const slow = { tags: ['slow'] };

describe('the files hold', () => {
  const [lines, small, large] = ['game', 'small', 'large'].map((name) => linesOf(read(`${name}.cairn`)));

  test('every kind of call, line and definition that format 2 began with', () => {
    const ops = new Set(lines.flatMap(({ commands = [] }) => commands.map(({ op }) => op)));
    expect([ops.size, ops.has('setPassage')]).toEqual([51, true]);
    const keysOf = (some) => some.flatMap(Object.keys);
    expect(keysOf(lines)).toEqual(expect.arrayContaining(['actions', 'keyframe', 'restore', 'back']));
    expect(keysOf(small)).toEqual(expect.arrayContaining(['packed', 'actions', 'keyframe', 'restore', 'back']));
    expect(keysOf(large.slice(2).filter(({ more }) => more))).toEqual(expect.arrayContaining(['define', 'commands']));
    // A definition is dropped, given, or given with the names of its shapes.
    const sizes = lines.flatMap(({ define = [] }) => define.map(({ length }) => Math.min(length, 3)));
    expect(new Set(sizes)).toEqual(new Set([1, 2, 3]));
    const orders = small.flatMap(({ packed }) => (packed ? Buffer.from(packed, 'base64')[10] & 7 : []));
    expect(orders).toEqual(expect.arrayContaining([0, 7]));
  });

  test('a value in every lasting column that format 1 lacked', () => {
    const columnsOf = ({ tables }) =>
      tables.flatMap(({ name, columns, values }) =>
        columns.flatMap((column, at) => {
          const isUsed = values.some((value, index) => index % columns.length === at && value !== 0);
          return column.isLasting ? { path: `${name}.${column.name}`, isUsed } : [];
        }),
      );
    const first = columnsOf(decodeSnapshot(read('../format-1/world.snapshot'))).map(({ path }) => path);
    const added = columnsOf(saved).filter(({ path }) => !first.includes(path));
    expect(added.length).toBeGreaterThan(30);
    expect(added.filter(({ isUsed }) => !isUsed)).toEqual([]);
  });
});

// A later revision drops the working part. The second case has this one do the same.
describe.each([
  ['as it is', read('world.snapshot')],
  ['as one of another revision', encodeSnapshot({ ...saved, revision: SIMULATION_REVISION + 1 })],
])('the snapshot, %s,', (_, bytes) => {
  test('gives all that users could see', () => {
    const world = World.fromSnapshot(bytes, { checked: true });
    expect(seenOf(world)).toEqual(nearly(inSnapshot));
    const changed = diff(bytes, world.snapshot()).filter(({ a, b }) => !(Math.abs(a - b) < 1e-5));
    expect(changed.filter(({ path }) => path !== 'revision')).toEqual([]);
    const inertia = [0.5, 0.0625, 0.03125, 0.0625, 0.375, -0.015625, 0.03125, -0.015625, 0.25];
    expect(world.getBody(ids.top).inertia).toEqual(nearly(inertia));
  });

  test('goes on with its conveyor, platform, weld, disabled body and moves', slow, () => {
    const world = World.fromSnapshot(bytes, { checked: true });
    const body = (name: string) => world.getBody(ids[name]);
    const sent = world.bodies().at(-1);
    const ball = world.createBody({ shape: { type: 'sphere', radius: 0.25 }, position: [-20, 2, -30] });
    ball.setVelocity([0, 6, 0]);
    for (let tick = 0; tick < 45; tick++) world.step();
    expect(body('parcel').velocity.x).toBeCloseTo(0.5, 2);
    // It has come up through the ledge, whose top is at 3.125 m.
    expect(ball.position.y).toBeCloseTo(3.375, 2);
    expect([body('ghost').position, body('lift').position, sent.position, body('flag').position]).toEqual(
      nearly([
        { x: -10, y: 5, z: -30 },
        { x: 29 / 32, y: 5, z: -30 },
        { x: 0.5, y: 9.25, z: -35 },
        { x: 10, y: 5, z: -30 },
      ]),
    );
  });
});

describe.each([
  ['game.cairn', true],
  ['small.cairn', false],
])('%s', (name, calls) => {
  test("opens whole, and gives the world and the game's state at a keyframe", () => {
    const replay = readReplay(pathOf(name));
    const { players, seed, config } = MATCH;
    const match = { name: 'everything', version: 2, input: game.input, actions: game.actions, players, seed };
    expect(replay).toMatchObject({
      header: { formatVersion: 2, simulationRevision: 2, tickRate: 30, game: match, config, calls },
      ...{ startTick: 0, endTick: 32, ticks: 34, restores: 2, keyframes: 3, cutShort: false },
    });
    const { world, state } = replay.seek(30, { game });
    expect(seenOf(world)).toEqual(nearly(atKeyframe));
    expect(state).toMatchObject({
      first: { pushed: 15, jumps: 3, gears: [-1, 5], absences: 4 },
      done: Object.values(ACTIONS).flat(),
    });
  });

  test('verifies on the engine that recorded it', slow, async () => {
    const replay = await openReplay(read(name));
    expect(replay.verify({ game })).toMatchObject({ status: 'ok', ticks: 34, fromSetup: true });
    expect(replay.verify().status).toBe(calls ? 'ok' : 'other-game');
  });

  test("plays each tick's inputs, actions and events", slow, async () => {
    const playback = (await openReplay(read(name))).play({ game });
    while (playback.step()) {
      const { tick, inputs, actions, simulation } = playback;
      const given = ACTIONS[tick] ?? [];
      expect([inputs, actions]).toEqual([inputsAt(tick), given]);
      const emitted = given.map(({ type }) => ({ type: 'done', what: type, title: MATCH.config.title }));
      expect(simulation.events.filter(({ type }) => type === 'done')).toEqual(emitted);
    }
    expect(playback.tick).toBe(32);
  });
});

describe('migration', () => {
  const folder = scratchFolder();

  test.each([
    ['game.cairn', undefined],
    ['small.cairn', game],
  ])('finds that the calls and inputs of %s still mean what they did', slow, async (name, through) => {
    const flags = through ? ['--game', pathOf('game.js')] : [];
    expect(cairnIn(folder)(`migrate --out ${name}`, pathOf(name), ...flags)).toMatchObject({ status: 0 });
    const migrated = readReplay(join(folder, name));
    const recorded = await openReplay(read(name));
    const [before, after] = [recorded, migrated].map((replay) => replay.seek(30, { game: through }));
    const upToPhysics =
      /^(revision|events|world\.eventCount|bodies.*\.(position|rotation|velocity|angularVelocity)|joints.*\.(angle|springInertia))\b/;
    const changed = diff(before.snapshot(), after.snapshot()).filter(({ a, b }) => !(Math.abs(a - b) < 1e-3));
    const paths = changed.map(({ path }) => path).filter((path) => !upToPhysics.test(path));
    expect(paths).toEqual([]);
  });
});

test('a tick of several lines keeps all of its calls', slow, async () => {
  const replay = await openReplay(read('large.cairn'));
  expect(replay.verify()).toMatchObject({ status: 'ok', ticks: 1, cutShort: false });
  // 20,000 forces on 1,000 kg, for 1/60 s.
  expect(replay.seek(1).getBody(1).velocity).toEqual(nearly({ x: 0.25, y: 0.125, z: -0.0625 }));
});

test('the level builds the bodies of its scene', () => {
  const { nodes, colliders } = readJson('level.json.gz');
  const world = new World({ checked: true });
  const masses = nodes.flatMap(({ name, position, rotation, collider }) => {
    if (collider === undefined) return [];
    const type = /^C/.test(name) ? 'dynamic' : 'static';
    return [[name, world.createBody({ type, position, rotation, geometries: colliders[collider] }).mass]];
  });
  const near = (mass: number) => expect.closeTo(mass, 0);
  expect(masses).toEqual([
    ['Floor', 0],
    ['Sheet', 0],
    ['Crate', near(1000)],
    ['Crate', near(1000)],
    ['Crate tall', near(3000)],
    // Its pieces bulge, but leave most of the hollow that would bring its hull to 2,875 kg.
    ['Chair', expect.toSatisfy((mass) => mass > 1700 && mass < 2100)],
    ['Cart', near(2000)],
  ]);
  const cast = (x: number, y: number, z: number) =>
    world.castRay({ origin: [x, y, z], direction: [0, -y, 0] })?.distance;
  expect([cast(8, 5, 8), cast(30, 5, 1), cast(30, -1, 1), cast(-1.5, 5, 0.5), cast(2.5, 5, 5.5)]).toEqual(
    nearly([5, 3, 3, 2, 4]),
  );
  const spawn = { name: 'Spawn 石', position: [0, 2, -5], scale: [2, 2, 2], extras: { team: 1, tags: ['röd'] } };
  expect(nodes.at(-1)).toEqual({ ...spawn, rotation: [0, 0, 0, 1] });
});
