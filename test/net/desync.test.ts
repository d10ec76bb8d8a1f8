import { defineGame, diff, Replay, Simulation } from 'cairn-physics';
import { describe, expect, test } from 'vitest';
import { crates } from './crates.js';
import { Match, ROUGH, runOffline } from './support.js';

/** The game as one faulty machine runs it. */
const faulty = (fault) =>
  defineGame({
    ...crates,
    update(world, state, inputs, context) {
      crates.update(world, state, inputs, context);
      fault(world, state);
    },
  });

describe('a desync', () => {
  test.each(['a', 'b'])('is reported by all, with its first tick and what differs (network %s)', (seed) => {
    const match = new Match(3, { ...ROUGH, seed });
    const game = faulty((world, state) => world.tick === 99 && world.getBody(state.crates[1]).setVelocity([0, 0, 5]));
    const seats = [match.join(0), match.join(1, { game }), match.join(2)];
    // As an application would.
    for (const { session } of seats) session.on('desync', () => session.close());
    match.runUntil(() => seats.every(({ notices }) => notices.desync.length > 0));
    for (const [player, { notices }] of seats.entries()) {
      const [{ tick, peer, local, remote, differences, replay }, ...more] = notices.desync;
      expect([tick, peer === 1, more]).toEqual([100, player !== 1, []]);
      expect(differences).toEqual(diff(local, remote));
      const { a, b } = differences.find(({ path }) => path === 'bodies[3].velocity.z');
      expect(player === 1 ? a - b : b - a).toBeGreaterThan(4);
      expect(Replay.parse(replay.toBytes()).verify({ game: crates }).tick).toBe(player === 1 ? 100 : undefined);
    }
    const simulation = new Simulation(crates, { players: 3 });
    simulation.restore(seats[1].notices.desync[0].remote);
    expect(simulation.hash()).toBe(runOffline(3, seats[0].ticks()).hashes[100]);
  });

  test.each([0, 8])('of one tick in the state is found, and stops the session (rollback %i)', (maxRollback) => {
    const match = new Match(2, ROUGH, { maxRollback });
    const game = faulty((world, state) => (state.hops += Number(world.tick === 40) - Number(world.tick === 41)));
    const seats = [match.join(0), match.join(1, { game })];
    match.runUntil(() => seats.every(({ notices }) => notices.desync.length > 0));
    const ticks = seats.map(({ session }) => session.simulation.tick);
    match.run(400);
    for (const [player, { session, notices }] of seats.entries()) {
      expect(notices.desync).toMatchObject([{ tick: 41, differences: [{ path: 'state.hops' }] }]);
      expect([session.status, session.simulation.tick]).toEqual(['desynced', ticks[player]]);
    }
  });

  test('shows the states as they were, even if the game would never make them again', () => {
    let runs = 0;
    const game = faulty((world, state) => {
      if (world.tick !== 45) return;
      state.hops = -++runs;
      world.setGravity([runs, 0, 0]);
    });
    const match = new Match(2, { delay: 100 });
    const seats = [match.join(0), match.join(1, { game })];
    match.runUntil(() => seats[0].session.status === 'desynced' && seats[1].session.status === 'desynced');
    const lastRun = runs;
    match.runUntil(() => seats[0].notices.desync.length > 0);
    const [{ tick, differences }] = seats[0].notices.desync;
    expect(tick).toBe(46);
    expect(differences).toContainEqual({ path: 'world.gravity.x', a: 0, b: lastRun });
    expect(differences).toContainEqual(expect.objectContaining({ path: 'state.hops', b: -lastRun }));
  });

  test('is reported without the other state if the peer goes first', () => {
    const match = new Match(2, { delay: 50 });
    const seat = match.join(0);
    match.join(1, { game: faulty((world, state) => world.tick === 30 && state.hops++) });
    match.runUntil(() => seat.session.status === 'desynced');
    match.kill(1);
    match.runUntil(() => seat.notices.desync.length > 0);
    expect(seat.notices.desync).toMatchObject([{ local: expect.any(Uint8Array), remote: undefined, differences: [] }]);
  });

  test("of a spectator is the spectator's alone", () => {
    const match = new Match(2, { delay: 40, loss: 0.1 });
    const seats = match.joinAll();
    const spectator = match.join(2, { game: faulty((world, state) => world.tick === 70 && state.hops++) });
    match.run(240);
    expect(spectator.notices.desync).toMatchObject([{ tick: 71, differences: [{ path: 'state.hops' }] }]);
    for (const { session } of seats) expect([session.status, session.confirmedTick > 220]).toEqual(['running', true]);
  });

  test.each([0, 1])(
    'between players is told to a spectator, even if they close at once (player %i is wrong)',
    (wrong) => {
      const match = new Match(2, { delay: 40, loss: 0.1 });
      const game = faulty((world, state) => world.tick === 70 && state.hops++);
      const seats = [0, 1].map((player) => match.join(player, player === wrong ? { game } : {}));
      for (const { session } of seats) session.on('desync', () => session.close());
      const { session, notices } = match.join(2);
      match.runUntil(() => notices.desync.length > 0, 400);
      expect(session.status).toBe('desynced');
      expect(notices.desync).toMatchObject([{ tick: 71, peer: wrong, differences: [{ path: 'state.hops' }] }]);
    },
  );

  test('of a newcomer, whose game keeps state outside the simulation, is explained', () => {
    const forgetful = () => {
      let hasSeenStart = false;
      return faulty((world, state) => {
        hasSeenStart ||= world.tick === 0;
        if (hasSeenStart) state.hops++;
      });
    };
    const match = new Match(2, { delay: 100 });
    match.join(0, { game: forgetful(), startTimeout: 0 });
    match.run(300);
    const { notices } = match.join(1, { game: forgetful() });
    match.runUntil(() => notices.desync.length > 0);
    expect(notices.desync).toMatchObject([{ tick: notices.resync[0].tick + 1, differences: [{ path: 'state.hops' }] }]);
  });
});

describe('the handshake', () => {
  test.each([
    ['game', { game: { ...crates, version: 2 } }, '"crates" version 2 there, and "crates" here'],
    ['input', { game: { ...crates, input: { ...crates.input, brake: 'button' } } }, '{"brake":"button"'],
    ['actions', { game: { ...crates, actions: { wave: {} } } }, '{"wave":{}} there, and {} here'],
    ['players', { players: 3 }, '3 there, and 2 here'],
    ['seed', { seed: 'b\u001b[2J雪' }, '"b\\u001b[2J?" there, and "a" here'],
    ['config', { config: { level: 'x'.repeat(5000) } }, 'xxx... there, and none here'],
    ['start', { game: { ...crates, world: { gravity: [0, -1, 0] } } }, 'starting hash'],
  ])('names another %s, and neither side starts', (field, options, words) => {
    const match = new Match(2, ROUGH);
    const seats = [match.join(0), match.join(1, options)];
    match.run(400);
    for (const [player, { session, notices }] of seats.entries()) {
      expect(notices.mismatch).toMatchObject([{ peer: 1 - player, field }]);
      expect([session.status, session.simulation.tick]).toEqual(['refused', 0]);
    }
    expect(seats[0].notices.mismatch[0].message).toContain(words);
    match.join(1);
    match.settle();
  });

  test('keeps a wrong player and a wrong spectator out of a match that runs', () => {
    const match = new Match(2, {}, { startTimeout: 500 });
    const host = match.join(0);
    match.run(60);
    const strangers = [1, 2].map((address) => match.join(address, { seed: 'b', startTimeout: 1000 }));
    match.kill(1);
    match.run(120);
    match.kill(2);
    match.seats.set(1, strangers[0]);
    match.run(120);
    expect(host.notices.mismatch.map(({ peer }) => peer)).toEqual([2, 1]);
    expect([host, ...strangers].map(({ session }) => session.status)).toEqual(['running', 'refused', 'refused']);
  });
});
