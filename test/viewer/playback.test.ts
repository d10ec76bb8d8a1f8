// @module-tag slow
import { Recorder, Replay, SIMULATION_REVISION, World } from 'cairn-physics';
import { expect, test } from 'vitest';
import { bodiesApart } from '../../viewer/page/compare-panel.js';
import { Playhead } from '../../viewer/page/playhead.js';
import { judge } from '../../viewer/worker/differences.js';
import { openRecording } from '../../viewer/worker/replay-source.js';
import { openScene } from '../../viewer/worker/scene-source.js';
import { Stock } from '../../viewer/worker/stock.js';
import { connect, fileOf, open } from './connect.js';
import { BALL, CRATE, edited, GROUND, game, KICK_TICK, recordCrate, TICKS } from './support.js';

const crate = recordCrate();

async function verdictOn(a, b, game?) {
  const [first, second] = await Promise.all([a, b].map((replay) => openRecording(fileOf(replay), game)));
  const reports = [];
  judge(first.recording, second.recording, (report) => reports.push(report));
  expect(reports.at(-1).isFinal).toBe(true);
  return reports.at(-1).verdict;
}

function posesOf(world) {
  const ids = world.bodies().map(({ id }) => id);
  const poses = new Float64Array(7 * ids.length);
  world.readPoses(ids, poses);
  return poses;
}

test('any order of seeks gives the frames that Replay.seek gives, within a budget too small to keep them all', async () => {
  const { history, run } = await open(crate, new Stock(40_000));
  for (const tick of [149, 3, 100, 99, 150, 0, 64, 91]) {
    const world = Replay.parse(crate).seek(tick);
    const frame = run(tick);
    expect(frame.poses).toEqual(posesOf(world));
    expect(frame.motions[6 + 1]).toBeCloseTo(world.getBody(CRATE).velocity.y, 5);
    expect(history.marks[tick].hash).toBe(world.hash());
    expect(history.frames.size).toBeLessThan(40);
  }
  expect(history.firstMismatch).toBeUndefined();
});

test('it counts merged bodies, knows why one last split, and finds contacts on request', async () => {
  const { history, run } = await open(crate);
  expect(history.marks[KICK_TICK - 1]).toMatchObject({ total: 2, simulated: 0, merged: 2, grounded: 2 });
  expect(history.marks[KICK_TICK]).toMatchObject({ total: 2, simulated: 1, merged: 1 });
  expect(history.lastSplit(CRATE, KICK_TICK - 1)).toBeUndefined();
  expect(history.lastSplit(CRATE, TICKS)).toMatchObject({ index: KICK_TICK, parent: GROUND, reason: 'load' });
  expect(run(80).contacts).toBeUndefined();
  // The crate's four corners, and the ball.
  expect(run(80, true).contacts).toHaveLength(5 * 6);
});

test('the timeline leaves out what restores undid, and follows one that goes forward or jumps', async () => {
  const world = new World();
  const recorder = new Recorder(world);
  const ball = world.createBody({ shape: { type: 'sphere', radius: 1 } });
  const steps = (count, speed) => {
    ball.setVelocity([speed, 0, 0]);
    for (let step = 0; step < count; step++) world.step();
    return world.checkpoint();
  };
  const fifth = steps(5, 1);
  steps(3, 2);
  world.restore(fifth);
  const ninth = steps(4, 3);
  world.restore(fifth);
  steps(2, 4);
  world.restore(ninth);
  steps(1, 5);
  const later = World.fromSnapshot(world.snapshot());
  for (let step = 0; step < 90; step++) later.step();
  world.restore(later.snapshot());
  steps(1, 6);

  const { history, run } = await open(recorder.toBytes());
  const ticks = history.outline.logged.map(({ tick }) => tick);
  expect(ticks).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 100, 101]);
  expect(ticks.slice(1).map((_, at) => run(at + 1).motions[0])).toEqual([1, 1, 1, 1, 1, 3, 3, 3, 3, 5, 5, 6]);
  expect([50, 100, 999].map((tick) => history.indexOf(tick))).toEqual([10, 11, 12]);
  expect(history.firstMismatch).toBeUndefined();
});

test('a wrong hash is found at its tick', async () => {
  expect((await open(edited(crate, 40, { hash: '0123456789abcdef' }))).history.firstMismatch).toBe(40);
});

test('a replay of a later revision is refused, since no engine here would show its match', async () => {
  const later = edited(crate, 0, { simulationRevision: SIMULATION_REVISION + 1, packageVersion: '9.0.0' });
  await expect(open(later)).rejects.toThrow(/cairn-physics@9.0.0 reproduces it/);
});

test("with its game, a replay's inputs are run through the game's code, in any order of seeks", async () => {
  const { history, run } = await open(crate, new Stock(40_000), game);
  for (const tick of [149, 3, 91]) expect(run(tick).poses).toEqual(posesOf(Replay.parse(crate).seek(tick)));
  expect(history.firstMismatch).toBeUndefined();
  const withNoKick = await open(crate, undefined, { ...game, update() {} });
  expect(withNoKick.history.firstMismatch).toBe(KICK_TICK);
  const withOther = await open(crate, undefined, 'yard');
  expect(withOther.history.outline.warning).toMatch(/not of .*yard.* Its logged calls are run instead/);
  expect(withOther.history.firstMismatch).toBeUndefined();
});

test('a replay without calls plays through its game, agrees with the whole one, and else asks for the game', async () => {
  const small = recordCrate({}, { calls: false });
  const { history, run } = await open(small, new Stock(40_000), game);
  for (const tick of [149, 3, 91]) expect(run(tick).poses).toEqual(posesOf(Replay.parse(crate).seek(tick)));
  expect(history.firstMismatch).toBeUndefined();
  expect(await verdictOn(small, crate, game)).toEqual({ parts: [], notes: [`Ticks 0 to ${TICKS} agree.`] });
  await expect(open(small)).rejects.toThrow(/needs its game, .*crate.* --game/);
  await expect(open(small, undefined, 'yard')).rejects.toThrow(/not of .*yard.* needs its game/);
});

test('a call that is refused ends the run, and the ticks before it can still be reached', async () => {
  const commands = [{ op: 'setGravity', value: [0, 9, 0] }, { op: 'explode' }];
  const { history, reports, run } = await open(edited(crate, 30, { commands }), new Stock(10_000));
  expect(reports).toEqual([{ type: 'failed', message: expect.stringMatching(/^Tick 30 cannot be run\./) }]);
  expect(history.marks).toHaveLength(30);
  run(TICKS);
  expect(history.frames.has(29)).toBe(true);
  expect(run(29).poses).toEqual(posesOf(Replay.parse(crate).seek(29)));
});

test('a live scene runs only a little ahead of the playhead, and its past is the same when run again', () => {
  const { history, run } = connect(openScene({ scene: 'yard', seed: 'a' }), new Stock(60_000));
  const early = run(13);
  for (let tick = 14; tick <= 80; tick++) run(tick);
  expect(history.marks.length).toBeLessThan(100);
  expect(history.frames.has(13)).toBe(false);
  expect(run(13)).toEqual(early);
});

async function compare(other, first = crate) {
  const [a, b] = [await open(first), await open(other)];
  const fieldsAt = (index) =>
    a.ask({ type: 'compare', index, other: b.ask({ type: 'sample', index }).specimen }).differences;
  return { a, b, verdict: await verdictOn(first, other), fieldsAt };
}

test('two replays: the first tick that differs, with its causes first and its bodies', async () => {
  const { a, b, verdict, fieldsAt } = await compare(recordCrate({ 70: { push: 0.5 } }));
  expect(verdict).toMatchObject({ tick: 70, parts: ['inputs', 'commands', 'world'] });
  expect(fieldsAt(69).lists).toEqual([]);
  expect(fieldsAt(70).lists[0].fields[0]).toEqual({ path: 'inputs[0].push', a: 0, b: 0.5 });
  expect(fieldsAt(70).bodies).toContain(BALL);
  expect(bodiesApart(a.run(70), b.run(70))).toEqual(new Set([BALL]));
});

test("two replays: a difference in the game's state alone shows at the next keyframe", async () => {
  const { verdict, fieldsAt } = await compare(recordCrate({ 20: { score: true }, 120: { push: 1 } }));
  expect(verdict).toMatchObject({ tick: 20, parts: ['inputs'], worldTick: 120 });
  expect(fieldsAt(50).lists).toEqual([{ kind: 'stored', count: 1, fields: [{ path: 'state.score', a: 0, b: 1 }] }]);
  const notes = expect.arrayContaining([expect.stringContaining('does not give its logged hash at tick 9')]);
  expect(await verdictOn(crate, edited(crate, 9, { hash: 'x' }))).toMatchObject({ tick: 9, parts: ['world'], notes });
});

test('two replays: the calls after the last step are listed at the last tick', async () => {
  const [a, b] = [1, 2].map((gravity) => {
    const world = new World();
    const recorder = new Recorder(world);
    world.step();
    world.setGravity([0, gravity, 0]);
    return recorder.toBytes();
  });
  const { verdict, fieldsAt } = await compare(b, a);
  expect(verdict.tick).toBe(1);
  expect(fieldsAt(1).lists).toMatchObject([
    { kind: 'closing', fields: [{ path: 'commands[0].value[1]', a: 1, b: 2 }] },
  ]);
});

test('the playhead keeps time, never passes a frame that has not come, and stops at the end', async () => {
  const { history } = await open(crate);
  const playhead = new Playhead(history);
  playhead.toggle();
  playhead.speed = 2;
  playhead.advance(0.125);
  expect(playhead.position).toBe(15);
  const missing = history.frames.get(40);
  history.frames.delete(40);
  for (let picture = 0; picture < 100; picture++) playhead.advance(1 / 60);
  expect(playhead.position).toBeCloseTo(39, 3);
  expect(playhead.isHeldBack).toBe(true);
  history.frames.set(40, missing);
  for (let picture = 0; picture < 100; picture++) playhead.advance(1 / 60);
  expect(playhead).toMatchObject({ position: TICKS, isPlaying: false });
});
