// Whole matches of a game with bodies, over seeded networks. finality.test.ts has many more, of one with none.
// @module-tag slow
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { crates } from './crates.js';
import { expectAgreement, Match, runOffline, type Seat } from './support.js';

const EFFORT = Number(process.env.PROPERTY_EFFORT ?? 1);

const conditions = fc.record({
  seed: fc.nat().map(String),
  delay: fc.oneof(fc.constant(110), fc.integer({ min: 0, max: 110 })),
  jitter: fc.integer({ min: 0, max: 40 }),
  loss: fc.constantFrom(0, 0.05, 0.25, 0.25),
  repeats: fc.constantFrom(0, 0.1),
});
const tuning = fc.record({
  inputDelay: fc.integer({ min: 1, max: 4 }),
  maxRollback: fc.constantFrom(8, 8, 8, 0, 3, 20),
  timeout: fc.constantFrom(1000, 1500),
});
const mishaps = (...kinds: string[]) =>
  fc.array(
    fc.record({
      kind: fc.constantFrom(...kinds),
      pick: fc.nat(255),
      frames: fc.oneof(fc.nat(20), fc.integer({ min: 50, max: 110 }), fc.nat(330)),
    }),
    { minLength: 2, maxLength: 7 },
  );
const plan = (...kinds: string[]) =>
  fc.record({
    conditions,
    tunings: fc.array(tuning, { minLength: 2, maxLength: EFFORT > 1 ? 8 : 4 }),
    mishaps: mishaps(...kinds),
  });

/** Plays the mishaps to all slots but the first, then brings everyone back. Gives the last sessions. */
function play({ conditions, tunings, mishaps }, totals): Seat[] {
  const players = tunings.length;
  const match = new Match(players, conditions);
  const everSeated: Seat[] = [];
  const join = (address) => everSeated.push(match.join(address, tunings[address]));
  for (let address = 0; address <= players; address++) join(address);
  match.settle();
  for (const { kind, pick, frames } of mishaps) {
    const victim = 1 + (pick % players);
    const seat = match.seats.get(victim);
    if (kind === 'close') seat?.session.close();
    if (kind === 'kill' || kind === 'close') match.kill(victim);
    if (kind === 'kill' && pick % 2 === 0) match.network.disconnect(victim);
    if (kind === 'restart' || !seat) join(victim);
    match.run(frames);
  }
  for (let address = 0; address <= players; address++) if (!match.seats.has(address)) join(address);
  // Long enough for a timeout that was already running.
  match.run(100);
  match.settle(4000);

  for (const { session, notices, confirmed } of everSeated) {
    expect(notices.desync).toEqual([]);
    totals.rollbacks += session.stats.rollbacks;
    totals.drops += notices.leave.length;
    totals.snapshots += notices.resync.length;
    for (const { type } of confirmed) if (type === 'merge' || type === 'split') totals[`${type}s`]++;
  }
  return Array.from({ length: players + 1 }, (_, address) => match.seats.get(address) as Seat);
}

function expectEachEventSettledOnce(seat: Seat): void {
  seat.session.close();
  seat.update(0);
  const settled = new Set([...seat.confirmed, ...seat.cancelled]);
  expect([settled.size, seat.confirmed.length + seat.cancelled.length]).toEqual([seat.events.length, settled.size]);
  expect(seat.events.every((event) => settled.has(event))).toBe(true);
}

function check(plans, runs: number, property): void {
  const totals = { rollbacks: 0, drops: 0, snapshots: 0, merges: 0, splits: 0 };
  fc.assert(
    fc.property(plans, (drawn) => property(drawn, totals)),
    { numRuns: runs * EFFORT, endOnFailure: true },
  );
  for (const [name, total] of Object.entries(totals)) expect(total, name).toBeGreaterThan(0);
  if (EFFORT > 1) console.log(totals);
}

test('through drops and rejoins, all end on the hash of an offline run of the confirmed inputs', {
  timeout: 120_000 * EFFORT,
}, () => {
  check(plan('kill', 'close', 'restart'), 5, (drawn, totals) => {
    const seats = play(drawn, totals);
    const [witness] = seats;
    expect(witness.notices.resync).toEqual([]);
    const offline = runOffline(drawn.tunings.length, witness.ticks());
    const tick = Math.min(...seats.map(({ session }) => session.confirmedTick));
    for (const { session } of seats)
      expect(session.replay().seek(tick, { game: crates }).hash()).toBe(offline.hashes[tick]);
    expect(witness.confirmed).toEqual(offline.events);
    expectAgreement(seats);
    seats.forEach(expectEachEventSettledOnce);
  });
});
