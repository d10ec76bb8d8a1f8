import { Recorder, Replay, Simulation, type SimulationCheckpoint, World } from 'cairn-physics';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { edited, errorOf, linesOf, playBots, rolling } from './support.js';

const BALL = { shape: { type: 'sphere', radius: 0.5 } } as const;

function run(world: World, ticks: number): void {
  for (let tick = 0; tick < ticks; tick++) world.step();
}

describe('a bare world', () => {
  test('is recorded from any tick, with the calls after its last step', () => {
    const world = new World({ seed: 'a' });
    const ball = world.createBody(BALL);
    run(world, 5);
    ball.applyForce([900, 0, 0]);
    const recorder = new Recorder(world);
    world.createBody({ ...BALL, position: [3, world.random.next(), 0], rotation: [1, 2, 3, 4] });
    run(world, 3);
    const atTick8 = world.snapshot();
    expect(() => ball.setVelocity([Number.NaN, 0, 0])).toThrow();
    run(world, 2);
    world.removeBody(ball);

    const replay = Replay.parse(recorder.toBytes());
    expect(replay).toMatchObject({ startTick: 5, endTick: 10, ticks: 5, hash: world.hash(), header: { game: null } });
    expect(replay.verify().ok).toBe(true);
    expect(replay.seek(8).snapshot()).toEqual(atTick8);
    expect(edited(recorder.toBytes(), (lines) => lines[6].commands.pop()).verify().tick).toBe(10);
    for (const tick of [4, 11]) expect(errorOf(() => replay.seek(tick)).message).toContain('from 5 to 10');
  });

  test('is followed to before the start, and to a foreign snapshot', () => {
    const world = new World();
    const ball = world.createBody(BALL);
    const early = world.checkpoint();
    run(world, 10);
    const recorder = new Recorder(world);
    run(world, 10);
    ball.setVelocity([9, 0, 0]);
    world.restore(early);
    ball.setVelocity([1, 0, 0]);
    run(world, 4);
    const atTick4 = world.hash();
    const foreign = new Simulation(rolling);
    playBots(foreign, 30);
    world.restore(foreign.snapshot());
    run(world, 2);

    const replay = Replay.parse(recorder.toBytes());
    expect(replay.verify()).toMatchObject({ ok: true, ticks: 16 });
    expect([replay.seek(4).hash(), replay.seek(32).hash()]).toEqual([atTick4, world.hash()]);
    expect(errorOf(() => replay.seek(15)).code).toBe('out-of-range');
  });
});

test('any mix of steps and restores verifies, and seek follows the timeline that lasted', { tags: ['slow'] }, () => {
  const moves = fc.array(fc.tuple(fc.nat(20), fc.nat(50), fc.boolean()), { maxLength: 8 });
  fc.assert(
    fc.property(moves, (list) => {
      const sim = new Simulation(rolling);
      playBots(sim, 3);
      const recorder = new Recorder(sim);
      const timeline: { mark: SimulationCheckpoint; bytes: Uint8Array }[] = [];
      const save = (): unknown => timeline.push({ mark: sim.checkpoint(), bytes: sim.snapshot() });
      save();
      list.forEach(([steps, back, byCheckpoint], move) => {
        for (let step = 0; step < steps; step++) {
          playBots(sim, 1, `${move}/${step}`);
          save();
        }
        timeline.length = Math.max(1, timeline.length - back);
        const { mark, bytes } = timeline[timeline.length - 1];
        sim.restore(byCheckpoint ? mark : bytes);
      });
      const replay = Replay.parse(recorder.toBytes());
      expect([replay.verify().status, replay.verify({ game: rolling }).status]).toEqual(['ok', 'ok']);
      for (const index of [0, timeline.length >> 1, timeline.length - 1]) {
        expect(replay.seek(3 + index, { game: rolling }).snapshot()).toEqual(timeline[index].bytes);
        expect(replay.seek(3 + index).hash()).toBe(World.fromSnapshot(timeline[index].bytes).hash());
      }
    }),
    { numRuns: 15 },
  );
});

test('steady rollback writes one snapshot, not one for each restore', () => {
  const sim = new Simulation(rolling);
  const recorder = new Recorder(sim);
  for (let frame = 0; frame < 20; frame++) {
    playBots(sim, 1, `confirmed ${frame}`);
    const confirmed = sim.checkpoint();
    playBots(sim, 8, `predicted ${frame}`);
    sim.restore(confirmed);
  }
  const restores = linesOf(recorder.toBytes()).filter((line) => 'restore' in line);
  expect([restores.length, restores.filter((line) => 'snapshot' in line).length]).toEqual([20, 1]);
  const replay = Replay.parse(recorder.toBytes());
  expect([replay.verify().ok, replay.verify({ game: rolling }).ok]).toEqual([true, true]);
  expect(replay.seek(20, { game: rolling }).hash()).toBe(sim.hash());
});

test('recording changes nothing, goes on after toBytes, and ends at stop', () => {
  const [sim, twin] = [new Simulation(rolling), new Simulation(rolling)];
  const recorder = new Recorder(sim);
  sim.step();
  expect(Replay.parse(recorder.toBytes()).ticks).toBe(1);
  sim.step();
  recorder.stop();
  recorder.stop();
  sim.step();
  expect(Replay.parse(recorder.toBytes({ gzip: false }))).toMatchObject({ ticks: 2, cutShort: false });
  for (let tick = 0; tick < 3; tick++) twin.step();
  expect(sim.hash()).toBe(twin.hash());
});

describe('a sink', () => {
  test('gets the lines that the recorder would have kept', () => {
    const sim = new Simulation(rolling, { config: { name: 'Åre 🪨' } });
    const calls: string[] = [];
    const streaming = new Recorder(sim, { sink: { write: (line) => calls.push(line), close: () => calls.push('!') } });
    const keeping = new Recorder(sim);
    playBots(sim, 3);
    streaming.stop();
    expect(calls.join('')).toBe(`${Buffer.from(keeping.toBytes({ gzip: false })).toString('ascii')}!`);
    expect(Replay.parse(keeping.toBytes()).header.config).toEqual({ name: 'Åre 🪨' });
    expect(errorOf(() => streaming.toBytes()).message).toContain('sink');
  });

  test('that fails ends its own recording only', () => {
    const sim = new Simulation(rolling);
    let text = '';
    const write = (line: string): void => {
      if (sim.tick === 3) throw new Error('full');
      text += line;
    };
    new Recorder(sim, { sink: { write } });
    const other = new Recorder(sim);
    expect(() => playBots(sim, 5)).toThrow('full');
    sim.step();
    expect(Replay.parse(text).verify()).toMatchObject({ ok: true, ticks: 2, cutShort: true });
    expect(Replay.parse(other.toBytes()).verify()).toMatchObject({ ok: true, ticks: 4 });
  });
});
