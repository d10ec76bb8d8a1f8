// @module-tag slow
import { describe, expect, test } from 'vitest';
import { errorOf } from '../replay/support.js';
import { tally } from './crates.js';
import { expectAgreement, LAN, Match, ROUGH, type Seat } from './support.js';

const numbersOf = ({ confirmed }: Seat, slot: number) =>
  confirmed.flatMap(({ player, number }) => (player === slot && number !== undefined ? number : []));
const upTo = (count: number) => Array.from({ length: count }, (_, index) => index);

describe.each([true, false])('actions (hosted: %s)', (isHosted) => {
  function start(conditions, players = 2) {
    const match = new Match(players, conditions, { game: tally });
    if (isHosted) match.startHost();
    return { match, seats: match.joinAll() };
  }

  test.each([30, 144])('happen once and in order at %i frames a second, over a rough network', (rate) => {
    const { match, seats } = start(ROUGH);
    for (let frame = 0; frame < 9 * rate; frame++) {
      match.network.advance(1000 / rate);
      match.host?.update(match.network.now);
      for (const seat of seats) {
        if (frame < 150) seat.session.send('count', { number: frame });
        seat.update(match.network.now);
      }
    }
    for (const seat of seats) {
      expect([numbersOf(seat, 0), numbersOf(seat, 1)]).toEqual([upTo(150), upTo(150)]);
      expect(seat.session.confirmedState.counts).toEqual([150, 150]);
      expect(seat.confirmed.length + seat.cancelled.length).toBe(seat.events.length);
      expect(seat.session.stats.rollbacks).toBeGreaterThan(10);
      expect(seat.session.replay({ calls: false }).verify({ game: tally }).ok).toBe(true);
    }
    expectAgreement(seats);
  });

  test('show at once for their sender, and are never guessed by another', () => {
    const { match, seats } = start({ delay: 40 });
    match.run(120);
    seats[0].session.send('count', { number: 7 });
    match.runUntil(() => seats[0].events.length > 0, 5);
    const { simulation, confirmedState } = seats[0].session;
    expect([simulation.state.counts, confirmedState.counts, Object.isFrozen(confirmedState)]).toEqual([
      [1, 0],
      [0, 0],
      true,
    ]);
    match.run(60);
    for (const { events, confirmed } of seats) expect([events, confirmed]).toEqual([seats[0].events, seats[0].events]);
    expect(seats[0].events).toEqual([{ type: 'did count', player: 0, number: 7, tick: expect.any(Number) }]);
  });

  test('carry text that is longer than a packet, to a spectator too', () => {
    const { match, seats } = start({ ...LAN, loss: 0.1 });
    seats.push(match.join(2));
    const texts = ['雪'.repeat(4096), '', '<b>\u001b\ud83d', 'x'.repeat(4096)];
    for (const text of texts) seats[1].session.send('say', { text });
    match.run(300);
    for (const { confirmed } of seats) expect(confirmed.map(({ text }) => text)).toEqual(texts);
  });

  test.each([100, 600])('that are sent while cut off for %i frames happen after the rejoin', (frames) => {
    const { match, seats } = start({ ...LAN, loss: 0.1 }, 3);
    let count = 0;
    const send = () => seats[2].session.send('count', { number: count++ });
    match.run(60, send);
    match.network.partition([2]);
    match.run(frames, send);
    match.network.partition([]);
    match.run(400);
    expect(seats[2].notices.resync).toHaveLength(frames > 300 ? 1 : 0);
    expect(numbersOf(seats[0], 2)).toEqual(upTo(count));
  });

  test("of a session that has reloaded are not taken for its former self's", () => {
    const { match, seats } = start(LAN);
    for (const number of [0, 1, 2]) seats[1].session.send('count', { number });
    match.run(300);
    const { session } = match.join(1, { startTimeout: 0 });
    for (const number of [3, 4]) session.send('count', { number });
    match.run(150);
    expect(numbersOf(seats[0], 1)).toEqual(upTo(5));
  });
});

test('an action that is bad, or cannot be sent, is refused', () => {
  const match = new Match(1, {}, { game: tally });
  const [{ session }, spectator] = [match.join(0), match.join(1)];
  expect(errorOf(() => session.send('jump')).message).toContain('"jump"');
  expect(errorOf(() => session.send('count', { number: -1 })).message).toContain('number');
  expect(errorOf(() => spectator.session.send('count', { number: 1 })).message).toContain('spectator');
  for (const number of upTo(4096)) session.send('count', { number });
  expect(errorOf(() => session.send('count', { number: 1 })).code).toBe('limit-exceeded');
  match.run(270);
  expect(session.confirmedState.counts).toEqual([4096]);
  session.close();
  expect(errorOf(() => session.send('count', { number: 1 })).message).toContain('closed');
  const actions = { say: { a: { maxLength: 4096 }, b: { maxLength: 4096 } } };
  expect(errorOf(() => match.join(0, { game: { ...tally, actions } })).code).toBe('limit-exceeded');
});
