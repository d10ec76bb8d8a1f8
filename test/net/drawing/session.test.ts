// @module-tag slow
import { defineGame } from 'cairn-physics';
import { describe, expect, test } from 'vitest';
import { expectAgreement, FRAME, Match, type Seat } from '../support.js';

const SHAPES = [
  { type: 'sphere', radius: 0.5 },
  { type: 'box', halfExtents: [0.5, 0.5, 0.5] },
] as const;

/** Player 0 makes spheres, and player 1 makes boxes and steers body 1. Nothing touches. */
const builders = defineGame({
  name: 'builders',
  world: { gravity: [0, 0, 0] },
  input: { push: 'axis' },
  actions: { build: {}, clear: {} },
  setup(world) {
    world.createBody({ shape: SHAPES[0], position: [0, 10, 0] });
    return {};
  },
  update(world, _state, inputs, { actions, emit }) {
    world.getBody(1)?.setVelocity([6 * (inputs[1]?.push ?? 0), 0, 0]);
    for (const { type, player } of actions) {
      if (type === 'clear') for (const body of world.bodies().slice(1)) world.removeBody(body);
      else emit({ type: 'built', id: world.createBody({ type: 'static', shape: SHAPES[player] }).id, player });
    }
  },
});

/** Keeps a shape for each id by `created` and `removed` alone, and checks them against the world in each frame. */
function render({ session }: Seat) {
  const meshes = new Map<number, string>();
  const swaps: string[] = [];
  const update = session.update.bind(session);
  session.update = (now, input) => {
    const result = update(now, input);
    const { world } = session.simulation;
    const shapeOf = (id: number) => world.getBody(id)?.geometries[0].shape.type as string;
    for (const id of result.created) if (meshes.has(id)) swaps.push(`${meshes.get(id)} to ${shapeOf(id)}`);
    for (const id of result.removed) expect(meshes.delete(id)).toBe(true);
    for (const id of result.created) meshes.set(id, shapeOf(id));
    expect(meshes).toEqual(new Map(world.bodies().map(({ id }) => [id, shapeOf(id)])));
    return result;
  };
  return { meshes, swaps };
}

function onTerrain(side: number) {
  const heights = Array.from({ length: side * side }, (_, at) => ((at * at * 7919) % 1009) / 5000);
  const shape = { type: 'heightfield', rows: side, columns: side, heights, cellSize: 1 } as const;
  return {
    ...builders,
    setup(world, context) {
      const state = builders.setup(world, context);
      world.createBody({ type: 'static', shape });
      return state;
    },
  };
}

test('a player who diverges from the host is reported and resynchronised at no more cost on a large terrain', () => {
  const [small, large] = [4, 200].map((side) => {
    const game = onTerrain(side);
    const match = new Match(1, { delay: 30 }, { game });
    match.startHost();
    const update = (world, state, ...rest) => {
      game.update(world, state, ...(rest as [never, never]));
      if (world.tick === 20) state.isAstray = true;
    };
    const { session, notices } = match.join(0, { game: { ...game, update } });
    match.runUntil(() => notices.resync.length > 0 && match.hostNotices.desync.length > 0);
    expect(match.hostNotices.desync[0].differences).toEqual([{ path: 'state.isAstray', a: undefined, b: true }]);
    return session.stats.bytesSent + session.stats.bytesReceived;
  });
  expect(large).toBeLessThan(1.2 * small);
});

describe.each(['with a host', 'without one'])('%s', (mode) => {
  function start(game: object) {
    const match = new Match(2, { delay: 100 }, { game });
    if (mode === 'with a host') match.startHost();
    const seats = match.joinAll();
    for (const seat of seats) seat.input = () => ({});
    return { match, seats };
  }

  test('a renderer has the right mesh when a rollback gives its id to another body, and after a resync', () => {
    const { match, seats } = start(builders);
    const views = seats.map(render);
    match.settle();
    seats[1].session.send('build');
    match.run(2);
    seats[0].session.send('build');
    match.run(60);
    expect(views.flatMap(({ swaps }) => swaps)).toContainEqual(expect.stringMatching(/sphere to box|box to sphere/));
    // Whoever built second first took the id to be theirs.
    expect(seats.flatMap(({ cancelled }) => cancelled)).toMatchObject([{ type: 'built', id: 2 }]);
    for (const { confirmed } of seats) expect(confirmed.map(({ id }) => id)).toEqual([2, 3]);
    expect(match.seats.get(0)?.session.replay({ lastTicks: 30 }).verify({ game: builders })).toMatchObject({
      ok: true,
      ticks: 30,
    });

    seats[1].isPaused = true;
    match.run(240);
    seats[0].session.send('clear');
    seats[0].session.send('build');
    match.run(400);
    seats[1].isPaused = false;
    match.settle();
    expect(seats[1].notices.resync).toHaveLength(1);
    expect([...views[1].meshes]).toEqual([
      [1, 'sphere'],
      [4, 'sphere'],
    ]);
    expectAgreement(seats);
  });

  test('smoothing spreads a correction over its time, and then draws the true pose', () => {
    const { match, seats } = start(builders);
    match.settle();
    const { session } = seats[0];
    const [raw, smooth] = [[], []] as number[][];
    const pose = new Float64Array(7);
    const draw = () => {
      for (const [path, smoothing] of [
        [raw, 0],
        [smooth, 0.2],
      ] as const) {
        session.readPoses([1], pose, { smoothing });
        path.push(pose[0]);
      }
    };
    match.run(5, draw);
    seats[1].input = () => ({ push: 1 });
    match.run(60, draw);
    const longestStep = (path: number[]) => Math.max(...path.slice(1).map((x, frame) => Math.abs(x - path[frame])));
    // The body goes 0.1 m a frame. The rest of the longest step is the correction.
    const correction = longestStep(raw) - 0.1;
    expect(correction).toBeGreaterThan(0.09);
    expect(longestStep(smooth)).toBeLessThan(0.11 + (1.2 * correction * FRAME) / 200);
    expect(smooth.slice(-20)).toEqual(raw.slice(-20));
  });

  test('a rejoin costs no more on a large terrain than on a small one', () => {
    const [small, large] = [4, 200].map((side) => {
      const { match, seats } = start(onTerrain(side));
      match.run(300);
      seats[1].session.close();
      const back = match.join(1);
      match.runUntil(() => back.notices.resync.length > 0);
      const bytes = back.session.stats.bytesReceived;
      match.run(120);
      expect(back.session.status).toBe('running');
      expectAgreement([seats[0], back]);
      return bytes;
    });
    expect(large).toBeLessThan(1.2 * small);
  });
});
