// @module-tag slow
import { expect, test } from 'vitest';
import { errorOf, rolling } from '../replay/support.js';
import { Match } from './support.js';

function play(ticks: number, game: object = rolling) {
  const match = new Match(2, { delay: 40, jitter: 10 }, { game });
  const [{ session }, { session: other }] = match.joinAll();
  match.runUntil(() => Math.min(session.confirmedTick, other.confirmedTick) >= ticks, 2 * ticks + 100);
  return { session, other };
}

let updates = 0;
const counting = { ...rolling, update: (...given) => void [updates++, rolling.update(...given)] };
const { session, other } = play(1900, counting);
const end = session.confirmedTick;

test("a session's replay has true keyframes, though it ran ahead and rolled back", () => {
  expect(session.stats.rollbacks).toBeGreaterThan(10);
  for (const replay of [session.replay(), other.replay()]) {
    expect(replay).toMatchObject({ keyframes: 3, restores: 0 });
    expect(replay.verify({ game: rolling })).toMatchObject({ ok: true, fromSetup: true });
  }
});

test.each([0, 50, 300, end - 1200, end - 1])(
  'lastTicks: %i gives just those, from the keyframe before',
  (lastTicks) => {
    updates = 0;
    const replay = session.replay({ lastTicks });
    expect(updates).toBe((end - lastTicks) % 600);
    expect(replay).toMatchObject({ startTick: end - lastTicks, endTick: end, ticks: lastTicks, cutShort: false });
    expect([replay.verify().ok, replay.verify({ game: rolling }).ok]).toEqual([true, true]);
    expect(replay.seek(end, { game: rolling }).hash()).toBe(session.confirmedHash);
  },
);

test('more ticks than there are give the whole, and bad options are refused', () => {
  expect(session.replay({ lastTicks: end + 1 }).toBytes()).toEqual(session.replay().toBytes());
  for (const options of [{ lastTicks: -1 }, { lastTicks: 0.5 }, { calls: 'no' }, { last: 3 }])
    expect(errorOf(() => session.replay(options as never)).message).toContain(Object.keys(options)[0]);
});

test.each([undefined, 700])('calls: false gives a smaller replay that needs its game (lastTicks: %s)', (lastTicks) => {
  const replay = session.replay({ calls: false, lastTicks });
  expect(replay.toBytes().length).toBeLessThan(session.replay({ lastTicks }).toBytes().length);
  expect(replay.verify({ game: rolling })).toMatchObject({ ok: true, ticks: lastTicks ?? end });
  expect(replay.verify().status).toBe('other-game');
});

test('a game that does not repeat itself gives the recorded ticks from the stored state on', () => {
  let isChanged = false;
  const update = (world, state, inputs, context) => {
    rolling.update(world, state, inputs, context);
    if (isChanged) state.jumps++;
  };
  const { session } = play(40, { ...rolling, update });
  isChanged = true;
  const replay = session.replay({ lastTicks: 10 });
  expect([replay.startTick, replay.verify({ game: rolling }).ok]).toEqual([0, true]);
});

test('a keyframe leaves alone the handle of a body that was made in a predicted tick', () => {
  const update = (world) => void (world.tick === 601 && world.createBody({ shape: { type: 'sphere', radius: 1 } }));
  const match = new Match(2, { delay: 100 }, { game: { name: 'late', input: {}, setup: () => ({}), update } });
  const [{ session }] = match.joinAll();
  match.runUntil(() => session.simulation.tick >= 602);
  const [body] = session.simulation.world.bodies();
  expect(session.confirmedTick).toBeLessThan(600);
  match.run(30);
  expect([session.replay().keyframes, body.position.y < 0]).toEqual([1, true]);
  expect(session.simulation.world.getBody(body.id)).toBe(body);
});
