// @module-tag slow
import { defineGame, Recorder, Replay, Simulation } from 'cairn-physics';
import { Session, SimulatedNetwork } from 'cairn-physics/net';
import { describe, expect, test } from 'vitest';
import { errorOf, linesOf } from '../replay/support.js';
import { crates } from './crates.js';
import { expectAgreement, FRAME, Match, ROUGH, runOffline } from './support.js';

describe('two players', () => {
  test('play over a bare two-method transport, one tick a frame', () => {
    const boxes = [[], []];
    const sessions = [0, 1].map((localPlayer) => {
      const transport = {
        send: (to, bytes) => boxes[to].push({ from: localPlayer, bytes }),
        *receive() {
          yield* boxes[localPlayer].splice(0);
        },
      };
      return new Session(crates, { seed: 'a', players: 2, localPlayer, transport, inputDelay: 2, maxRollback: 8 });
    });
    expect(sessions[0].status).toBe('connecting');
    for (let frame = 0; frame <= 120; frame++)
      for (const session of sessions) session.update(frame * FRAME, { push: 1 });
    for (const session of sessions) {
      expect(session.status).toBe('running');
      expect(session.confirmedTick).toBeGreaterThanOrEqual(117);
      expect(session.stats.rollbacks).toBe(0);
      expect(session.replay().verify({ game: crates })).toMatchObject({ ok: true, ticks: session.confirmedTick });
    }
  });

  test('roll back within the limit, and settle each event once as an offline run has it', () => {
    const match = new Match(2, ROUGH);
    const seats = match.joinAll();
    for (const seat of seats) seat.input = () => ({ hop: seat.session.simulation.tick % 7 < 3 });
    match.run(900, () => {
      // The other has given input up to its own tick and the delay, and one more if it is waiting.
      const [a, b] = seats.map(({ session }) => session.simulation.tick);
      expect(Math.abs(a - b)).toBeLessThanOrEqual(8 + 2 + 1);
    });
    for (const seat of seats) {
      const { session, events, confirmed, cancelled } = seat;
      session.close();
      seat.update(match.network.now);
      const offline = runOffline(2, seat.ticks());
      expect(session.stats.rollbacks).toBeGreaterThan(20);
      expect(session.confirmedHash).toBe(offline.hashes[session.confirmedTick]);
      expect(confirmed).toEqual(offline.events);
      expect(cancelled.length).toBeGreaterThan(0);
      const names = events.map(({ tick, type, bodyB, child }) => `${tick} ${type} ${bodyB ?? child}`);
      expect(new Set(names).size).toBe(names.length);
      expect(confirmed.length + cancelled.length).toBe(events.length);
      expect([...confirmed, ...cancelled].every((event) => events.includes(event))).toBe(true);
    }
    expectAgreement(seats);
  });

  test.each([0, 3])('in lockstep with an input delay of %i never predict', (inputDelay) => {
    const match = new Match(2, { delay: 20, loss: 0.2 }, { maxRollback: 0, inputDelay });
    const seats = match.joinAll();
    match.run(300, () => {
      for (const { session } of seats) expect(session.simulation.tick).toBe(session.confirmedTick);
    });
    for (const { session, cancelled } of seats) {
      expect(session.confirmedTick).toBeGreaterThan(50);
      expect([session.stats.rollbacks, cancelled]).toEqual([0, []]);
    }
    expectAgreement(seats);
  });
});

test('eight players and two spectators agree', () => {
  const match = new Match(8, { delay: 30, jitter: 20, loss: 0.1 });
  const seats = [...match.joinAll(), match.join(8), match.join(63)];
  match.run(150);
  for (const { session } of seats) expect(session.confirmedTick).toBeGreaterThan(110);
  expect(seats[9].confirmed).toEqual(runOffline(8, seats[9].ticks()).events);
  expectAgreement(seats);
});

describe('input', () => {
  const alone = (options = {}) =>
    new Session(crates, { players: 1, localPlayer: 0, transport: new SimulatedNetwork().transport(0), ...options });

  test('takes effect after the delay, quantised as a simulation does', () => {
    const match = new Match(1, {}, { inputDelay: 3 });
    const [seat] = match.joinAll();
    seat.input = () => ({ push: -0.3, gear: 900 });
    match.run(6);
    const [neutral, given] = [
      { push: 0, hop: false, gear: 0 },
      { push: -38 / 128, hop: false, gear: 900 },
    ];
    expect(seat.ticks().map(({ inputs }) => inputs[0])).toEqual([neutral, neutral, neutral, given, given]);
  });

  test('pressed in a frame that runs no tick counts once', () => {
    const session = alone();
    for (let frame = 0; frame < 400; frame++) session.update(frame * 2, { hop: frame % 50 === 1 });
    expect(session.simulation.state.hops).toBe(8);
  });

  test("pressed in such a frame keeps that frame's other values", () => {
    const session = alone();
    for (let frame = 0; frame < 400; frame++) session.update(frame * 2, { hop: frame % 50 === 1, gear: frame });
    const pressed = linesOf(session.replay().toBytes()).flatMap(({ inputs }) =>
      inputs?.[0].hop ? inputs[0].gear : [],
    );
    expect(pressed).toEqual([1, 51, 101, 151, 201, 251, 301, 351]);
  });

  test('that is bad is refused, and nothing changes', () => {
    const session = alone();
    session.update(0);
    expect(errorOf(() => session.update(100, { gear: 901 })).message).toContain('input.gear');
    expect(errorOf(() => session.update(100, { jump: true })).code).toBe('unknown-option');
    expect(errorOf(() => session.update(Number.NaN)).message).toContain('nowMs');
    expect(errorOf(() => session.update(100, 5)).message).toBe('input must be an object, but is 5.');
    expect(session.simulation.tick).toBe(0);
  });

  test.each([() => {}, async () => []])('is refused if the transport gives no iterable: %s', (receive) => {
    const session = alone({ transport: { send() {}, receive } });
    expect(errorOf(() => session.update(0)).message).toContain('transport.receive');
  });

  test('sets alpha by the time left over, and a clock that goes back runs nothing', () => {
    const session = alone();
    session.update(1000);
    session.update(1000 + 2.25 * FRAME);
    session.update(0);
    expect([session.simulation.tick, session.alpha]).toEqual([2, expect.closeTo(0.25)]);
  });

  test.each([
    [{ players: 9 }, 'need a host'],
    [{ players: 33, host: 63 }, 'players'],
    [{ host: 0 }, 'host'],
    [{ localPlayer: undefined, spectator: 5, host: 5 }, 'both 5'],
    [{ localPlayer: 1 }, 'localPlayer'],
    [{ localPlayer: undefined }, 'localPlayer'],
    [{ spectator: 1 }, 'both'],
    [{ localPlayer: undefined, spectator: 0 }, 'spectator'],
    [{ transport: {} }, 'transport'],
    [{ inputDelay: -1 }, 'inputDelay'],
    [{ maxRollback: 1.5 }, 'maxRollback'],
    [{ timeout: 10 }, 'timeout'],
    [{ rollback: 8 }, 'rollback'],
  ])('the options %j are refused', (options, word) => {
    expect(errorOf(() => alone(options)).message).toContain(word);
  });

  test('of the widest schema is carried, and a wider one is refused', () => {
    const wide = (controls) => {
      const range = { min: -(2 ** 31), max: 2 ** 31 - 1 };
      const input = Object.fromEntries(Array.from({ length: controls }, (_, index) => [`c${index}`, range]));
      return defineGame({ name: 'wide', input, setup: () => ({}), update() {} });
    };
    const match = new Match(2, { delay: 30, loss: 0.1 }, { game: wide(22) });
    const seats = [...match.joinAll(), match.join(2)];
    match.run(120);
    expect(seats[2].session.confirmedTick).toBeGreaterThan(90);
    expectAgreement(seats);
    expect(errorOf(() => match.join(0, { game: wide(23) })).code).toBe('limit-exceeded');
  });
});

describe('time', () => {
  test('a peer whose clock runs fast is held back, and both roll back about as far', () => {
    const match = new Match(2, { delay: 70 });
    const seats = match.joinAll();
    const update = seats[0].update.bind(seats[0]);
    seats[0].update = (now) => update(now * 1.02);
    const depths = [0, 0];
    let previous = 0;
    match.run(900, () => {
      for (const [player, { session }] of seats.entries())
        depths[player] += session.simulation.tick - session.confirmedTick;
      expect(seats[0].session.simulation.tick - previous).toBeLessThanOrEqual(2);
      previous = seats[0].session.simulation.tick;
    });
    // Left alone, the fast one would be 18 ticks ahead, and sit at its limit of 8 with the other at 0.
    expect(Math.abs(depths[0] - depths[1]) / 900).toBeLessThan(2);
    expect(seats[1].session.simulation.tick).toBeGreaterThan(880);
    expect(seats[0].session.stats.roundTrip).toBeCloseTo(10 * FRAME, -1);
  });

  test('a head start is given up', () => {
    const match = new Match(2, { delay: 50 });
    const seats = match.joinAll();
    match.run(60);
    const update = seats[0].update.bind(seats[0]);
    seats[0].update = (now) => update(now + 6 * FRAME);
    const lead = () => seats[0].session.simulation.tick - seats[1].session.simulation.tick;
    match.run(1);
    expect(lead()).toBeGreaterThanOrEqual(5);
    match.run(240);
    expect(Math.abs(lead())).toBeLessThanOrEqual(1);
  });

  test('a long gap is made up in slices, and by one second at most', () => {
    const [seat] = new Match(1).joinAll();
    const ticks = [0, 60_000, 60_000, 60_000, 60_000, 60_000].map((now) => {
      seat.update(now);
      return seat.session.simulation.tick;
    });
    expect(ticks).toEqual([0, 15, 30, 45, 60, 60]);
  });

  test('slow frames keep up with a high tick rate', () => {
    const { session } = new Match(1).join(0, { game: { ...crates, world: { tickRate: 240 } } });
    for (const now of [0, 100, 200]) session.update(now);
    expect(session.simulation.tick).toBe(48);
  });
});

describe("a session's simulation", () => {
  test('cannot be stepped or restored from outside, but can be recorded', () => {
    const match = new Match(2, { delay: 80 });
    const [{ session }] = match.joinAll();
    const recorder = new Recorder(session.simulation);
    match.run(120);
    expect(errorOf(() => session.simulation.step()).code).toBe('read-only');
    expect(errorOf(() => session.simulation.restore(session.simulation.snapshot())).code).toBe('read-only');
    const replay = Replay.parse(recorder.toBytes());
    expect([replay.restores > 0, replay.verify({ game: crates }).ok]).toEqual([true, true]);
    new Simulation(crates, { players: 2 }).restore(session.simulation.snapshot());
  });

  test('may throw on a wrong prediction, and only a throw on real input comes out', () => {
    const game = defineGame({
      name: 'fussy',
      input: { count: { min: 0, max: 1000 } },
      setup: () => ({ last: 0 }),
      update(_, state, [, { count }]) {
        if (count > 0 && count === state.last) throw new Error('It stood still.');
        state.last = count;
      },
    });
    const match = new Match(2, { delay: 80 }, { game });
    const seats = match.joinAll();
    seats[1].input = () => ({ count: 1 + (seats[1].session.simulation.tick % 1000) });
    match.run(60);
    expect(seats[0].session.confirmedTick).toBeGreaterThan(10);
    seats[1].input = () => ({ count: 7 });
    expect(errorOf(() => match.run(120)).code).toBe('game-error');
  });
});
