// @module-tag slow
import { defineGame } from 'cairn-physics';
import { describe, expect, test } from 'vitest';
import { crates, tally } from './crates.js';
import { expectAgreement, LAN, lagging, losing, Match, ROUGH, type Seat } from './support.js';

/** Its first tick builds what takes about 60 fragments to download, and its other ticks cost little. */
const bulky = defineGame({
  ...crates,
  update(world, state, inputs, context) {
    crates.update(world, state, inputs, context);
    if (world.tick > 0) return;
    const heights = Array.from({ length: 160 * 160 }, () => world.random.next());
    const shape = { type: 'heightfield', rows: 160, columns: 160, heights, cellSize: 1 } as const;
    world.createBody({ type: 'static', shape, position: [0, -100, 0] });
  },
});

function expectUnbroken(seats: Seat[]): void {
  for (const { notices, session } of seats) {
    expect(notices.resync).toEqual([]);
    expect(session.replay()).toMatchObject({ startTick: 0, restores: 0, endTick: session.confirmedTick });
  }
}

describe('a player who drops', () => {
  test('is absent for all from one tick, after all that it had confirmed', () => {
    const match = new Match(3, LAN);
    const deaf = new Set<number>();
    const seats = [match.join(0), match.join(1), match.join(2, { wrap: losing(deaf) })];
    match.run(60);
    deaf.add(1);
    match.run(30);
    match.kill(2);
    match.run(40);
    expect(seats[0].session.status).toBe('waiting');
    expect(seats[0].session.peers[2].presence).toBe('lagging');
    match.settle();
    expect(seats[0].notices.leave).toMatchObject([{ player: 2 }]);
    expect(seats[0].notices.leave[0].tick).toBeGreaterThan(seats[2].session.confirmedTick);
    expect(seats[1].notices.leave).toEqual(seats[0].notices.leave);
    expect(seats[0].session.peers.map(({ presence }) => presence)).toEqual(['playing', 'playing', 'absent']);
    expectUnbroken(seats);
    expectAgreement(seats);
  });

  test.each([0, 100, 185, 195])('is followed %i frames later by the one who had most of its input', (gap) => {
    const match = new Match(4, { ...ROUGH, seed: `${gap}` }, { maxRollback: gap % 2 === 0 ? 8 : 0 });
    const deaf = new Set<number>();
    const seats = [match.join(0), match.join(1), match.join(2), match.join(3, { wrap: losing(deaf) })];
    match.settle();
    deaf.add(0).add(1);
    match.run(15);
    match.kill(3);
    match.run(gap);
    match.kill(2);
    match.settle();
    expect(seats[0].notices.leave).toHaveLength(2);
    expect(seats[1].notices.leave).toEqual(seats[0].notices.leave);
    expectUnbroken(seats);
    expectAgreement(seats);
  });

  test('by closing is not waited for', () => {
    const match = new Match(3, LAN);
    const seats = match.joinAll();
    match.run(60);
    seats[0].session.close();
    match.run(15);
    expect(seats.map(({ session }) => session.status)).toEqual(['closed', 'running', 'running']);
    expect(seats[1].notices.leave).toMatchObject([{ player: 0 }]);
    expectAgreement(seats);
  });

  test.each([0, 1])('from slot %i comes back from a snapshot in fragments, over a rough network', (slot) => {
    const match = new Match(2, ROUGH, { game: bulky });
    const stayer = match.joinAll()[1 - slot];
    match.run(120);
    match.kill(slot);
    match.network.disconnect(slot);
    match.run(480);
    const back = match.join(slot);
    match.settle(600);
    expect(back.notices.resync).toHaveLength(1);
    expect(back.session.stats.bytesReceived).toBeGreaterThan(50_000);
    expect(back.session.replay().startTick).toBe(back.notices.resync[0].tick);
    expect(back.session.replay().verify({ game: bulky }).ok).toBe(true);
    expectUnbroken([stayer]);
    expectAgreement([stayer, back]);
  });

  test.each([0, 3, 4, 5, 6, 7, 12, 400])(
    'and restarts at once, after %i frames, is back before any timeout',
    (frames) => {
      const match = new Match(3, LAN);
      const seats = match.joinAll();
      match.run(frames);
      seats[0] = match.join(0);
      match.settle(170);
      expectUnbroken(seats.slice(1));
      expectAgreement(seats);
    },
  );
});

describe('the start', () => {
  test('waits for a player who is a little late', () => {
    const match = new Match(2, ROUGH);
    const first = match.join(0);
    match.run(200);
    expect([first.session.status, first.session.simulation.tick]).toEqual(['connecting', 0]);
    match.join(1);
    match.settle();
    expect(first.notices.join).toEqual([0, 1].map((player) => ({ player, tick: 1 })));
  });

  test.each([0, 1])('goes ahead with player %i alone, and the other joins later', (slot) => {
    const match = new Match(2, LAN, { startTimeout: 0 });
    const first = match.join(slot);
    match.run(400);
    expect(first.session.confirmedTick).toBeGreaterThanOrEqual(399);
    const second = match.join(1 - slot);
    match.run(150);
    match.settle();
    expect(first.ticks()[0].inputs[1 - slot]).toBeNull();
    // Nobody waits for the newcomer.
    expect(first.session.confirmedTick).toBeGreaterThan(570);
    expectUnbroken([first]);
    expectAgreement([first, second]);
  });
});

describe('a hidden tab', () => {
  test.each([0, 1])('in slot %i is played on without, and comes back in slices', (slot) => {
    const match = new Match(3, LAN);
    const seats = match.joinAll();
    const [hidden, shown] = [seats[slot], seats[1 - slot]];
    match.run(60);
    hidden.isPaused = true;
    match.run(300);
    expect(shown.session.confirmedTick).toBeGreaterThan(170);
    hidden.isPaused = false;
    let previous = hidden.session.simulation.tick;
    match.run(60, () => {
      expect(hidden.session.simulation.tick - previous).toBeLessThanOrEqual(15);
      previous = hidden.session.simulation.tick;
    });
    match.settle();
    expectUnbroken(seats);
    expectAgreement(seats);
  });

  test('that wakes once a second is dropped too, and stays out until it is shown', () => {
    const match = new Match(2, LAN);
    const [shown, hidden] = match.joinAll();
    match.run(60);
    hidden.isPaused = true;
    const doze = (seconds) => {
      for (let second = 0; second < seconds; second++) {
        match.run(60);
        hidden.update(match.network.now);
      }
      return shown.session.confirmedTick;
    };
    const before = doze(10);
    expect(doze(6) - before).toBe(360);
    hidden.isPaused = false;
    match.settle();
    expectUnbroken([shown]);
    expectAgreement([hidden, shown]);
  });
});

describe('a partition', () => {
  test('shorter than the timeout only pauses the match', () => {
    const match = new Match(3, LAN);
    const seats = match.joinAll();
    match.run(30);
    match.network.partition([1]);
    match.run(150);
    match.network.partition([]);
    match.settle();
    expect(seats.flatMap(({ notices }) => notices.leave)).toEqual([]);
    expectUnbroken(seats);
  });

  test.each([
    { players: 3, cut: [0], winners: [1, 2] },
    { players: 3, cut: [0, 2], winners: [0, 2] },
    { players: 2, cut: [1], winners: [0] },
    { players: 4, cut: [1, 2], winners: [0, 3] },
  ])('of $cut from $players players lets only $winners go on, and the others rejoin', ({ players, cut, winners }) => {
    const match = new Match(players, { ...LAN, loss: 0.1 });
    const seats = match.joinAll();
    match.run(400);
    match.network.partition(cut);
    match.run(300);
    for (const [player, { session }] of seats.entries()) {
      const goesOn = winners.includes(player);
      expect([session.status, session.confirmedTick > 400]).toEqual([goesOn ? 'running' : 'waiting', goesOn]);
    }
    match.run(200);
    match.network.partition([]);
    match.settle();
    expectUnbroken(winners.map((player) => seats[player]));
    for (const { session } of seats.filter((_, player) => !winners.includes(player))) {
      expect(session.replay()).toMatchObject({ startTick: 0, restores: 1 });
      const lastTicks = session.replay().ticks - 5;
      const excerpt = session.replay({ lastTicks, calls: false });
      expect([excerpt.restores, excerpt.verify({ game: crates })]).toMatchObject([1, { ok: true, ticks: lastTicks }]);
      expect(session.replay().verify({ game: crates }).ok).toBe(true);
    }
    expectAgreement(seats);
  });

  test('into three stops all, until they meet again', () => {
    const deaf = new Set<number>();
    const match = new Match(3, LAN, { wrap: losing(deaf) });
    const seats = match.joinAll();
    match.run(60);
    deaf.add(0).add(1).add(2);
    match.run(400);
    for (const { session } of seats) expect([session.status, session.confirmedTick < 60]).toEqual(['waiting', true]);
    deaf.clear();
    match.settle();
    expect(seats.flatMap(({ notices }) => notices.leave)).toEqual([]);
    expectUnbroken(seats);
  });

  test('from a relay does not let the senior go on, since the other is told that it has gone', () => {
    const match = new Match(2, LAN);
    const seats = [...match.joinAll(), match.join(2)];
    match.run(60);
    match.network.disconnect(0);
    match.run(600);
    expect(seats.map(({ session }) => session.status)).toEqual(['waiting', 'running', 'running']);
    expect(seats[2].session.confirmedTick).toBeGreaterThan(600);
    match.network.reconnect(0);
    match.settle();
    expectUnbroken(seats.slice(1));
    expectAgreement(seats);
  });

  test.each([170, 178, 180, 182, 190])(
    'from a relay, %i frames after the other has hidden, does not let both go on',
    (frames) => {
      const match = new Match(2, LAN, { game: tally });
      const seats = match.joinAll();
      match.run(60);
      seats[1].isPaused = true;
      match.run(frames);
      match.network.disconnect(0);
      seats[1].isPaused = false;
      match.run(300);
      expect(seats[1].session.status).toBe('waiting');
      match.network.reconnect(0);
      match.settle();
      expectAgreement(seats);
    },
  );

  test.each([0, 20])('of one and then the other from a relay %i ms away does not let both go on', (delay) => {
    const match = new Match(2, { delay }, { game: tally });
    const seats = match.joinAll();
    for (const address of [1, 0]) {
      match.run(60);
      match.network.disconnect(address);
    }
    for (const address of [1, 0]) {
      match.run(300);
      expect(seats[1].session.status).toBe('waiting');
      match.network.reconnect(address);
    }
    match.settle();
    expectAgreement(seats);
  });

  test('that is one way puts out only the peer who cannot hear', () => {
    const deaf = new Set<number>();
    const match = new Match(3, { ...LAN, loss: 0.2 }, { wrap: losing(deaf) });
    const seats = match.joinAll();
    match.run(60);
    deaf.add(0);
    match.run(400);
    for (const { notices } of seats.slice(1)) expect(notices.leave).toMatchObject([{ player: 0 }]);
    deaf.clear();
    match.settle();
    expectUnbroken(seats.slice(1));
    expectAgreement(seats);
  });
});

test('a player who lags is named, dropped after the timeout, and let in again only when the lag is over', () => {
  const match = new Match(3, LAN);
  const lag = { ms: 0 };
  const seats = [match.join(0, { wrap: lagging(match.network, lag) }), match.join(1), match.join(2)];
  const { session, notices } = seats[1];
  match.run(60);
  lag.ms = 1500;
  match.run(120);
  expect(session.peers.map(({ presence }) => presence)).toEqual(['lagging', 'playing', 'playing']);
  match.run(150);
  expect(notices.leave).toMatchObject([{ player: 0 }]);
  const before = session.confirmedTick;
  match.run(900);
  expect(session.confirmedTick - before).toBeGreaterThanOrEqual(15 * 59);
  expect(session.peers[0]).toMatchObject({ player: 0, presence: 'joining', roundTrip: expect.closeTo(3070, -2) });
  expect(seats[0].session.status).toBe('joining');
  lag.ms = 0;
  match.settle();
  expectAgreement(seats);
});

test.each([3000, Number.POSITIVE_INFINITY])(
  'two who reload and start anew leave a hidden third its match (timeout %d)',
  (timeout) => {
    const match = new Match(3, LAN, { timeout, game: tally });
    const [, , third] = match.joinAll();
    match.run(4500);
    const before = third.ticks();
    third.isPaused = true;
    const fresh = [match.join(0), match.join(1)];
    match.run(420);
    third.isPaused = false;
    match.run(120);
    expect(third.ticks().slice(0, before.length)).toEqual(before);
    expect(third.notices.mismatch.map(({ peer, field }) => `${peer} ${field}`).sort()).toEqual([
      '0 history',
      '1 history',
    ]);
    for (const { notices } of fresh) expect(notices.mismatch).toMatchObject([{ peer: 2, field: 'history' }]);
    expectUnbroken([third, ...fresh]);
    expectAgreement(fresh);
  },
);

test.each([0, 2])('player %i, who lags from the first, does not keep the others from playing', (slot) => {
  const match = new Match(3, LAN, { game: tally });
  const seats = [0, 1, 2].map((player) =>
    match.join(player, player === slot ? { wrap: lagging(match.network, { ms: 1500 }) } : {}),
  );
  match.run(720);
  const before = seats[1].session.confirmedTick;
  match.run(300);
  expect(seats[1].session.confirmedTick - before).toBeGreaterThanOrEqual(5 * 59);
  expect([seats[slot].session.status, seats[slot].notices.mismatch]).toEqual(['joining', []]);
  expectAgreement(seats);
});

test('those who were dropped do not play on from an old tick when the last player has gone, and can start anew', () => {
  const match = new Match(3, LAN, { game: tally });
  const seats = match.joinAll();
  for (const cut of [[], [2], [1, 2]]) {
    match.network.partition(cut);
    seats[2].isPaused = cut.length > 0;
    match.run(300);
  }
  match.network.partition([2]);
  match.runUntil(() => seats[1].session.status === 'joining');
  match.kill(0);
  match.network.partition([]);
  seats[2].isPaused = false;
  const { session } = match.join(0);
  match.run(600);
  expect(seats.slice(1).map(({ session }) => session.status)).toEqual(['waiting', 'waiting']);
  expect(seats[2].notices.mismatch).toMatchObject([{ peer: 0, field: 'history' }]);
  expect(session.status).toBe('running');
  expectAgreement(seats);
});

test('a spectator comes late, outlasts its host, and holds nobody up', () => {
  const match = new Match(2, { ...LAN, loss: 0.25 });
  const seats = match.joinAll();
  match.run(300);
  const spectator = match.join(5);
  match.settle();
  match.kill(0);
  match.network.disconnect(0);
  match.settle();
  expect(spectator.notices.resync).toHaveLength(1);
  expectAgreement([seats[1], spectator]);
  match.kill(5);
  const before = seats[1].session.confirmedTick;
  match.run(60);
  expect(seats[1].session.confirmedTick).toBe(before + 60);
});

test('a newcomer takes a snapshot from a player who began from one', () => {
  const match = new Match(3, LAN, { startTimeout: 0 });
  const first = match.join(0);
  match.run(300);
  const second = match.join(1);
  match.runUntil(() => second.notices.join.some(({ player }) => player === 1));
  first.session.close();
  match.kill(0);
  expect(second.session.replay().startTick).toBeGreaterThan(0);
  const late = match.join(2);
  match.settle(300);
  expectAgreement([first, second, late]);
});

test('players who all start at once without waiting end in one match', () => {
  const match = new Match(4, ROUGH, { startTimeout: 0 });
  const seats = match.joinAll();
  match.settle();
  expect(seats.flatMap(({ notices }) => notices.mismatch)).toEqual([]);
  expectAgreement(seats);
});

test('a player whose source goes during the download starts a match of its own', () => {
  const match = new Match(2, LAN, { startTimeout: 0, game: bulky });
  match.join(0);
  match.run(300);
  const late = match.join(1, { startTimeout: 5000 });
  match.runUntil(() => late.session.stats.bytesReceived > 3000);
  expect(late.session.status).toBe('joining');
  match.kill(0);
  match.settle();
  expect(late.session.replay().verify({ game: bulky }).ok).toBe(true);
});
