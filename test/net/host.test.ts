// @module-tag slow
import { defineGame, diff } from 'cairn-physics';
import { Host, SimulatedNetwork } from 'cairn-physics/net';
import { describe, expect, test } from 'vitest';
import { errorOf, linesOf } from '../replay/support.js';
import { crates, tally } from './crates.js';
import { altered, expectAgreement, HOST, LAN, lagging, Match, ROUGH, runOffline, type Seat } from './support.js';

const SLOW = { tags: ['slow'] };

function hosted(players: number, conditions = LAN, options = {}) {
  const match = new Match(players, conditions, { game: tally, ...options });
  return { match, host: match.startHost() };
}

const ticksOf = (host) => linesOf(host.replay().toBytes()).filter((line) => 'tick' in line);

/** Each tick that a seat has confirmed is the host's. */
function expectHostsWord(host, seats: Seat[]): void {
  const record = ticksOf(host);
  const essence = ({ tick, inputs, actions, hash, stateHash }) =>
    JSON.stringify([tick, inputs, actions, hash, stateHash]);
  for (const ticks of seats.map((seat) => seat.ticks())) {
    expect(ticks.length).toBeGreaterThan(0);
    expect(ticks.map(essence)).toEqual(ticks.map(({ tick }) => essence(record[tick - 1])));
  }
}

/** The least that any of the seats confirms in each of so many seconds. */
function slowestSecond(match: Match, seats: Seat[], seconds: number, afterFrame?): number {
  const counts = Array.from({ length: seconds }, () => {
    const before = seats.map(({ session }) => session.confirmedTick);
    match.run(60, afterFrame);
    return seats.map(({ session }, index) => session.confirmedTick - before[index]);
  });
  return Math.min(...counts.flat());
}

const faulty = (isWrongAt) =>
  defineGame({
    ...tally,
    update(world, state, inputs, context) {
      tally.update(world, state, inputs, context);
      if (isWrongAt(world.tick + 1)) state.tally++;
    },
  });

describe('a hosted match', () => {
  test('is predicted and rolled back by its players, who talk only to the host and confirm what it ran', () => {
    const receivers = new Set();
    const wrap = altered((transport) => ({ send: (to, bytes) => receivers.add(to) && transport.send(to, bytes) }));
    const { match, host } = hosted(2, { delay: 40, jitter: 20, loss: 0.1 }, { game: crates, wrap });
    expect(host.status).toBe('connecting');
    const seats = [...match.joinAll(), match.join(5)];
    match.run(400);
    expect([host.status, host.stats.rollbacks, [...receivers]]).toEqual(['running', 0, [HOST]]);
    expect(match.hostNotices.join).toEqual([0, 1].map((player) => ({ player, tick: 1 })));
    expect(host.replay().verify({ game: crates })).toMatchObject({ ok: true, fromSetup: true });
    const offline = runOffline(2, ticksOf(host));
    for (const { session, confirmed } of seats) {
      expect([session.status, session.confirmedTick > 360]).toEqual(['running', true]);
      expect(session.confirmedHash).toBe(offline.hashes[session.confirmedTick]);
      expect(confirmed).toEqual(offline.events.filter(({ tick }) => tick <= session.confirmedTick));
    }
    expect(seats.map(({ session }) => session.stats.rollbacks > 10)).toEqual([true, true, false]);
    expectHostsWord(host, seats);
  });

  test.each([10, 60, 150])('gets each input in time for its tick, %i ms away, and shows one tick a frame', (delay) => {
    const { match, host } = hosted(1, { delay, jitter: 5 });
    const [seat] = match.joinAll();
    let frame = 0;
    seat.input = () => ({ push: (++frame % 128) / 128 });
    match.run(300);
    const [{ rollbacks }, from] = [seat.session.stats, host.simulation.tick];
    let shown = seat.session.simulation.tick + seat.session.alpha;
    match.run(120, () => {
      const { simulation, alpha, confirmedTick } = seat.session;
      expect(Math.abs(simulation.tick + alpha - shown - 1)).toBeLessThan(0.25);
      expect(simulation.tick - confirmedTick).toBeLessThanOrEqual(8);
      shown = simulation.tick + alpha;
    });
    expect(seat.session.stats.rollbacks).toBe(rollbacks);
    expect(
      new Set(
        ticksOf(host)
          .slice(from)
          .map(({ inputs }) => inputs[0].push),
      ).size,
    ).toBeGreaterThan(110);
  });

  test('has 32 players', SLOW, () => {
    const { match, host } = hosted(32);
    const seats = match.joinAll();
    match.run(40);
    expect(slowestSecond(match, seats, 1)).toBeGreaterThanOrEqual(58);
    for (const { peers } of [host, seats[31].session])
      expect(peers.filter(({ presence }) => presence === 'playing')).toHaveLength(32);
    expectHostsWord(host, seats);
  });

  test('keeps its speed over a rough network', SLOW, () => {
    const { match, host } = hosted(3, ROUGH);
    const seats = match.joinAll();
    match.run(1200);
    for (const { session } of seats) expect(host.simulation.tick - session.confirmedTick).toBeLessThan(40);
    expect(host.simulation.tick).toBeGreaterThan(1100);
    expect(match.hostNotices.leave).toEqual([]);
    expectAgreement(seats);
  });

  test('is joined by a player who lags from the first', () => {
    const { match, host } = hosted(2);
    const seats = [match.join(0)];
    match.run(600);
    seats.push(match.join(1, { wrap: lagging(match.network, { ms: 1500 }) }));
    match.runUntil(() => seats[1].session.status === 'running', 1200);
    expect([host.peers[1].presence, seats[1].notices.resync.length]).toEqual(['lagging', 1]);
    expectHostsWord(host, seats);
  });

  test('in lockstep never predicts', () => {
    const { match } = hosted(2, LAN, { maxRollback: 0 });
    const [{ session }] = match.joinAll();
    match.run(120, () => expect(session.simulation.tick).toBe(session.confirmedTick));
    expect([session.confirmedTick > 90, session.stats.rollbacks]).toEqual([true, 0]);
  });

  test('carries rows that are longer than a packet', SLOW, () => {
    const range = { min: -(2 ** 31), max: 2 ** 31 - 1 };
    const input = Object.fromEntries(Array.from({ length: 22 }, (_, index) => [`c${index}`, range]));
    const { match, host } = hosted(14, LAN, { game: { name: 'wide', input, setup: () => ({}), update() {} } });
    const seats = match.joinAll();
    match.run(50);
    expect(host.simulation.tick - seats[0].session.confirmedTick).toBeLessThan(8);
    expectHostsWord(host, seats.slice(0, 1));
  });

  test.each([0, 100, 400])('is found again by its only player, who reloads %i frames later', (frames) => {
    const { match, host } = hosted(1);
    const [first] = match.joinAll();
    match.run(300);
    match.kill(0);
    match.run(frames);
    const second = match.join(0);
    second.input = () => ({ push: 1 });
    match.settle(120);
    expect(second.notices.resync).toHaveLength(1);
    expect(ticksOf(host).at(-1).inputs[0].push).toBe(1);
    expect(match.hostNotices.leave).toHaveLength(frames > 180 ? 1 : 0);
    expectHostsWord(host, [first, second]);
  });

  test.each([0, 5])('is not said to be running at address %i while that replays what came before it', (address) => {
    const { match, host } = hosted(1);
    match.join(0);
    match.run(200);
    const { tick } = host.simulation;
    const { session } = match.join(address);
    match.runUntil(() => session.confirmedTick > 0);
    expect([session.status, session.confirmedTick < tick]).toEqual(['joining', true]);
    match.runUntil(() => session.status === 'running');
    expect(session.confirmedTick).toBeGreaterThanOrEqual(tick);
  });

  test('is not overwritten by a host that has started again', () => {
    const { match } = hosted(1);
    const [seat] = match.joinAll();
    match.run(100);
    const host = match.startHost({ startTimeout: 0 });
    match.run(400);
    expect([seat.session.status, seat.session.confirmedTick < 100]).toEqual(['refused', true]);
    for (const { mismatch } of [seat.notices, match.hostNotices])
      expect(mismatch).toMatchObject([{ field: 'history' }]);
    expect(host.peers[0].presence).toBe('absent');
  });

  test('refuses a player of another seed, and both are told', () => {
    const { match } = hosted(2);
    const { session, notices } = match.join(1, { seed: 'b' });
    match.run(60);
    expect([session.status, notices.mismatch]).toMatchObject(['refused', [{ peer: HOST, field: 'seed' }]]);
    expect(match.hostNotices.mismatch).toMatchObject([{ peer: 1, field: 'seed' }]);
  });

  test('waits while its host is away, and ends for all at the tick at which it closes', () => {
    const { match, host } = hosted(2);
    const seats = match.joinAll();
    match.run(60);
    match.host = undefined;
    match.run(300);
    expect(seats[0].session.status).toBe('waiting');
    match.host = host;
    match.settle(200);
    host.close();
    match.run(10);
    for (const { session, events, confirmed, cancelled } of seats) {
      expect([session.status, session.confirmedHash]).toEqual(['closed', host.simulation.hash()]);
      expect(confirmed.length + cancelled.length).toBe(events.length);
    }
    expect([match.hostNotices.leave, host.replay().verify({ game: tally }).ok]).toEqual([[], true]);
  });

  test('keeps its replay when the game throws', () => {
    const { match, host } = hosted(1, LAN, { game: faulty((tick) => tick === 30 && JSON.parse('')) });
    match.join(0, { game: tally });
    expect(errorOf(() => match.run(60)).code).toBe('game-error');
    expect(host.replay().verify({ game: tally })).toMatchObject({ ok: true, ticks: 29 });
  });
});

describe('when a host closes', () => {
  function expectFinal(match: Match, host): void {
    const seats = [...match.seats.values()];
    match.runUntil(() => seats.every(({ session }) => session.status === 'closed'), 60);
    for (const { session, notices } of seats) {
      expect([session.confirmedTick, session.simulation.tick]).toEqual([host.simulation.tick, host.simulation.tick]);
      expect([session.confirmedHash, notices.unfinished]).toEqual([host.simulation.hash(), []]);
    }
  }

  test('its sessions wait for the ticks that its farewell has overtaken', () => {
    for (let seed = 0; seed < 12; seed++) {
      const { match, host } = hosted(2, { seed: `q${seed}`, delay: 40, jitter: 40 } as typeof LAN);
      match.joinAll();
      match.run(50);
      host.close();
      expectFinal(match, host);
    }
  });

  test.each([20, 300])('it sends all that a session has missed in an outage of %i frames', (frames) => {
    const { match, host } = hosted(2);
    match.joinAll();
    match.run(60);
    match.network.partition([1]);
    match.run(frames);
    match.network.partition([]);
    host.close();
    expectFinal(match, host);
  });

  test('a hidden tab gets to the last tick once it is shown', () => {
    const { match, host } = hosted(1);
    const [seat] = match.joinAll();
    match.run(60);
    seat.isPaused = true;
    match.run(400);
    host.close();
    match.run(200);
    seat.isPaused = false;
    expectFinal(match, host);
  });

  test('a session that gets only the last packet waits a second, and says that it has not finished', () => {
    const match = new Match(1, LAN, { game: tally });
    const transport = match.network.transport(HOST);
    let held: Uint8Array[] | undefined;
    const send = (to, bytes) => (held ? held.push(bytes) : transport.send(to, bytes));
    const host = new Host(tally, { seed: 'a', players: 1, transport: altered(() => ({ send }))(transport) });
    match.host = host;
    const { session, notices } = match.join(0, { host: HOST });
    match.run(60);
    held = [];
    match.run(20);
    host.close();
    transport.send(0, held.at(-1));
    match.run(50);
    expect([session.status, notices.unfinished]).toEqual(['waiting', []]);
    match.run(30);
    expect(session.confirmedTick).toBe(host.simulation.tick - 20);
    expect([session.status, notices.unfinished]).toEqual([
      'closed',
      [{ tick: session.confirmedTick, lastTick: host.simulation.tick }],
    ]);
  });
});

describe('one player harms nobody else', () => {
  function troubled(extras = (_match) => ({})) {
    const { match, host } = hosted(3, { delay: 20 });
    const [culprit, ...others] = [match.join(0, extras(match)), match.join(1), match.join(2)];
    match.run(60);
    const expectUnharmed = (seconds, afterFrame?) => {
      expect(slowestSecond(match, others, seconds, afterFrame)).toBeGreaterThanOrEqual(58);
      expect(others.flatMap(({ notices }) => [...notices.resync, ...notices.desync])).toEqual([]);
      expectHostsWord(host, [culprit, ...others]);
    };
    return { match, host, culprit, others, expectUnharmed };
  }

  test('by lagging, and still plays', () => {
    const lag = { ms: 0 };
    const { match, host, culprit, others, expectUnharmed } = troubled(({ network }) => ({
      wrap: lagging(network, lag),
    }));
    lag.ms = 1500;
    culprit.input = () => ({ push: 0.5 });
    expectUnharmed(10);
    for (const { peers } of [host, others[0].session]) {
      expect(peers.map(({ presence }) => presence)).toEqual(['lagging', 'playing', 'playing']);
      expect(peers[0]).toMatchObject({ roundTrip: expect.closeTo(3060, -2), ticksBehind: expect.closeTo(184, -1.3) });
    }
    expect(ticksOf(host).at(-1).inputs[0].push).toBe(0.5);
    lag.ms = 0;
    match.run(300);
    expect(host.peers[0].presence).toBe('playing');
  });

  test('by hiding, and comes back', () => {
    const { match, host, culprit, expectUnharmed } = troubled();
    culprit.isPaused = true;
    expectUnharmed(6);
    expect([host.peers[0].presence, match.hostNotices.leave]).toMatchObject(['absent', [{ player: 0 }]]);
    culprit.isPaused = false;
    expectUnharmed(1);
    expect([culprit.session.status, host.peers[0].presence]).toEqual(['running', 'playing']);
  });

  test('by diverging, and is reported and resynchronised without a wrong tick confirmed', () => {
    const { match, culprit, expectUnharmed } = troubled(() => ({ game: faulty((tick) => tick === 100) }));
    expectUnharmed(3);
    const [[report, ...more], [own]] = [match.hostNotices.desync, culprit.notices.desync];
    expect([report.tick, report.peer, own.tick, own.peer, more]).toEqual([100, 0, 100, HOST, []]);
    expect(report.differences).toEqual([
      { path: 'state.tally', a: expect.any(Number), b: report.differences[0].a + 1 },
    ]);
    expect(diff(own.remote, own.local)).toEqual(report.differences);
    for (const replay of [report.replay, culprit.session.replay()])
      expect(replay.verify({ game: tally }).ok).toBe(true);
    expect([culprit.session.status, culprit.notices.resync.length, match.hostNotices.leave]).toEqual([
      'running',
      1,
      [],
    ]);
  });

  test('by diverging in a world with terrain, which neither side sends', () => {
    const heights = Array.from({ length: 160 * 160 }, (_, at) => ((at * at) % 1009) / 500);
    const setup = (world, context) => {
      world.createBody({
        type: 'static',
        shape: { type: 'heightfield', rows: 160, columns: 160, heights, cellSize: 1 },
      });
      return tally.setup(world, context);
    };
    const { match, host } = hosted(1, LAN, { game: { ...tally, setup } });
    const { notices } = match.join(0, { game: { ...faulty((tick) => tick === 50), setup } });
    match.runUntil(() => notices.resync.length > 0, 100);
    const [{ local, remote, differences }] = match.hostNotices.desync;
    expect([diff(local, remote), differences.length]).toEqual([differences, 1]);
    expect(host.stats.bytesSent + host.stats.bytesReceived).toBeLessThan(local.length / 2);
  });

  test('by diverging at every tick', SLOW, () => {
    const { match, culprit, expectUnharmed } = troubled(() => ({ game: faulty((tick) => tick >= 100) }));
    expectUnharmed(20);
    expect(culprit.notices.resync.length).toBeGreaterThan(2);
    // Three at once, and then one in five seconds.
    expect(match.hostNotices.desync.length).toBeLessThanOrEqual(3 + 4 + 1);
  });

  test('by bad and too many packets', () => {
    let isFlooding = false;
    const wrap = altered((transport) => ({
      send(to, bytes) {
        for (let copy = 0; isFlooding && copy < 300; copy++)
          transport.send(to, copy % 2 ? bytes : new Uint8Array(1200).fill(copy));
        transport.send(to, bytes);
      },
    }));
    const { host, expectUnharmed } = troubled(() => ({ wrap }));
    isFlooding = true;
    expectUnharmed(2);
    expect(host.stats.rejectedPackets).toBeGreaterThan(30_000);
  });

  test('by sending actions without end', SLOW, () => {
    const { host, culprit, others, expectUnharmed } = troubled();
    const { bytesReceived } = others[0].session.stats;
    expectUnharmed(3, () => culprit.session.send('say', { text: '雪'.repeat(500) }));
    expect(ticksOf(host).filter(({ actions }) => actions).length).toBeGreaterThan(10);
    // 12 kB at once and 4 kB a second, each sent three times, and the rest of the match.
    expect(others[0].session.stats.bytesReceived - bytesReceived).toBeLessThan(3 * 25_000 + 25_000);
  });

  test.each(['close', 'disconnect'])('by leaving (%s), and is absent at once', (how) => {
    const { match, culprit, expectUnharmed } = troubled();
    if (how === 'close') culprit.session.close();
    else match.network.disconnect(0);
    match.run(4);
    expect(match.hostNotices.leave).toMatchObject([{ player: 0 }]);
    expectUnharmed(1);
  });

  test('once kicked, even after a reload, until admitted', () => {
    const { match, host, culprit } = troubled();
    host.kick(0);
    const tick = host.simulation.tick + 1;
    match.run(10);
    expect([match.hostNotices.leave, culprit.session.status]).toEqual([[{ player: 0, tick }], 'kicked']);
    const { session } = match.join(0);
    match.run(60);
    expect([session.status, session.confirmedTick, host.peers[0].presence]).toEqual(['kicked', 0, 'absent']);
    host.admit(0);
    match.settle(120);
  });
});

test('a press that comes late counts once, with its values', () => {
  const lag = { ms: 0 };
  const { match, host } = hosted(1);
  const seat = match.join(0, { wrap: lagging(match.network, lag) });
  seat.input = () => ({});
  match.run(60);
  lag.ms = 200;
  seat.session.update(match.network.now, { hop: true, push: 0.25 });
  match.run(10);
  lag.ms = 0;
  match.run(30);
  expect(ticksOf(host).flatMap(({ inputs }) => (inputs[0].hop ? inputs : []))).toEqual([{ hop: true, push: 0.25 }]);
});

test('a host refuses bad options and calls, and its simulation is its own', () => {
  const make = (options = {}) =>
    new Host(tally, { players: 2, transport: new SimulatedNetwork().transport(HOST), ...options });
  for (const options of [{ players: 33 }, { transport: {} }, { timeout: 1 }, { localPlayer: 0 }])
    expect(errorOf(() => make(options)).message).toContain(Object.keys(options)[0]);
  const host = make();
  expect(errorOf(() => host.kick(64)).message).toContain('player');
  expect(errorOf(() => host.on('resync' as never, () => {})).message).toContain('name');
  expect(errorOf(() => host.update(Number.NaN)).message).toContain('nowMs');
  expect(errorOf(() => host.simulation.step()).code).toBe('read-only');
});
