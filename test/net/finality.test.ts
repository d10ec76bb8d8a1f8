// @module-tag slow
// A confirmed tick is never lost: seeded partitions, reloads and hidden tabs, with 2 to 8 players and a spectator.
import { defineGame } from 'cairn-physics';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { EFFORT } from '../support/damage.js';
import { tally } from './crates.js';
import { altered, HOST, lagging, Match, type Seat } from './support.js';

/** Each session counts up from a multiple of this. */
const BLOCK = 10_000;

/** It notes each action that is repeated, or that follows one which was skipped. */
const strict = defineGame({
  ...tally,
  setup: (world, context) => ({ ...tally.setup(world, context), last: new Array(context.players).fill(-1), faults: 0 }),
  update(world, state, inputs, context) {
    tally.update(world, state, inputs, context);
    for (const { player, number } of context.actions) {
      if (number % BLOCK === 0 ? number <= state.last[player] : number !== state.last[player] + 1) state.faults++;
      state.last[player] = number;
    }
  },
});

/** After the first kind, every session is still there. */
const OUTAGES = ['partition', 'partition', 'heal', 'deafen', 'hide', 'hide', 'lag', 'disconnect'];
const ENDINGS = ['reload', 'reload', 'crash', 'close'];

const plans = (kinds: string[]) =>
  fc.record({
    conditions: fc.record({
      seed: fc.nat().map(String),
      delay: fc.constantFrom(0, 20, 50, 110),
      jitter: fc.constantFrom(0, 10, 40),
      loss: fc.constantFrom(0, 0.05, 0.25),
      repeats: fc.constantFrom(0, 0.1),
    }),
    players: fc.constantFrom(2, 2, 3, 3, 3, 4, 4, 5, 6, 7, 8),
    tuning: fc.record({ inputDelay: fc.constantFrom(1, 2, 4), maxRollback: fc.constantFrom(8, 8, 8, 0, 20) }),
    mishaps: fc.array(
      fc.record({
        kind: fc.constantFrom(...kinds),
        pick: fc.noBias(fc.nat(0xffff)),
        // At once, about when an election follows a timeout, or long after.
        frames: fc.noBias(fc.oneof(fc.nat(15), fc.integer({ min: 55, max: 110 }), fc.nat(330))),
      }),
      { minLength: 3, maxLength: 8 },
    ),
  });

type Totals = Record<'rollbacks' | 'drops' | 'resyncs' | 'waits' | 'actions', number>;

/** A match under mishaps, and a record of who has confirmed what. */
class Trial {
  readonly match: Match;
  readonly everSeated: Seat[] = [];
  /** By session: the number of its next action. */
  readonly numbers = new Map<Seat, number>();
  /** By tick: who has confirmed which hash, and whether as one of the players. */
  private readonly record = new Map<number, { seat: Seat; hash: string; isPlayer: boolean }[]>();
  private readonly deaf = new Set<string>();
  private readonly offline = new Set<number>();
  private readonly lags: { ms: number }[];
  private readonly plan;
  private readonly totals: Totals;
  /** Whether a session has ended, and so taken with it what only it knew. */
  hasEnding = false;
  isActing = true;

  constructor(plan, isHosted: boolean, totals: Totals) {
    this.plan = plan;
    this.totals = totals;
    // With no end to the wait, a second match can start only when no player is left of the first.
    const options = { game: strict, timeout: 1000, startTimeout: Number.POSITIVE_INFINITY, ...plan.tuning };
    this.match = new Match(plan.players, plan.conditions, options);
    if (isHosted) this.match.startHost({ timeout: 1000 });
    this.lags = this.addresses.map(() => ({ ms: 0 }));
    for (const address of this.addresses) this.join(address);
    this.match.runUntil(() => this.everSeated.every(({ session }) => session.confirmedTick > 0));
  }

  get addresses(): number[] {
    return Array.from({ length: this.plan.players + 1 }, (_, address) => address);
  }

  strike(kind: string, pick: number): void {
    const { match, offline } = this;
    const victim = pick % this.addresses.length;
    const seat = match.seats.get(victim);
    if (kind === 'partition') match.network.partition(this.addresses.filter((at) => (pick >> at) & 1));
    else if (kind === 'heal') this.heal();
    else if (kind === 'deafen') this.deaf.add(`${victim} ${match.host ? HOST : (pick >> 8) % match.players}`);
    else if (kind === 'lag') this.lags[victim].ms = this.lags[victim].ms ? 0 : pick % 1500;
    else if (!seat || kind === 'reload') this.join(victim);
    else if (kind === 'hide') seat.isPaused = !seat.isPaused;
    else if (kind === 'disconnect' && offline.delete(victim)) match.network.reconnect(victim);
    else if (kind === 'disconnect') match.network.disconnect(offline.add(victim) && victim);
    else {
      if (kind === 'close') seat.session.close();
      match.kill(victim);
    }
    this.hasEnding ||= ENDINGS.includes(kind);
  }

  heal(): void {
    const { match, offline } = this;
    match.network.partition([]);
    this.deaf.clear();
    for (const lag of this.lags) lag.ms = 0;
    for (const address of offline) match.network.reconnect(address);
    offline.clear();
    for (const seat of match.seats.values()) seat.isPaused = false;
    for (const address of this.addresses) if (!match.seats.has(address)) this.join(address);
  }

  run(frames: number): void {
    this.match.run(frames, () => {
      for (const [address, seat] of this.match.seats) {
        const number = this.numbers.get(seat) as number;
        if (this.isActing && address < this.match.players && this.match.network.now % 100 < 10) {
          seat.session.send('count', { number });
          this.numbers.set(seat, number + 1);
        }
        if (seat.session.status === 'waiting') this.totals.waits++;
        this.note(seat, isPlaying(seat, address));
      }
    });
  }

  private join(address: number): void {
    const { match } = this;
    const deafened = altered((transport) => ({
      send: (to, bytes) => this.deaf.has(`${address} ${to}`) || transport.send(to, bytes),
    }));
    const wrap = (transport) => deafened(lagging(match.network, this.lags[address])(transport));
    const seat = match.join(address, { wrap });
    this.offline.delete(address);
    this.numbers.set(seat, BLOCK * this.everSeated.push(seat));
  }

  /** Only the end of all who played a tick can let another take its place, since nobody then knows of it. */
  private note(seat: Seat, isPlayer: boolean): void {
    const { confirmedTick: tick, confirmedHash: hash } = seat.session;
    const entries = this.record.get(tick) ?? [];
    if (entries.some((entry) => entry.seat === seat)) return;
    const living = [...this.match.seats.values()];
    for (const other of entries) {
      const isExcused =
        this.hasEnding && !this.match.host && !(isPlayer && other.isPlayer && living.includes(other.seat));
      if (other.hash !== hash && !isExcused) throw new Error(`Tick ${tick} has been confirmed in two ways.`);
    }
    this.record.set(tick, [...entries, { seat, hash, isPlayer }]);
  }
}

const isPlaying = ({ session }: Seat, address: number) => session.peers[address]?.presence === 'playing';

function check(plan, isHosted: boolean, totals: Totals): void {
  const trial = new Trial(plan, isHosted, totals);
  const { match } = trial;
  for (const { kind, pick, frames } of plan.mishaps) {
    trial.strike(kind, pick);
    trial.run(frames);
  }
  trial.heal();
  trial.isActing = false;
  trial.run(30);

  // All come together again and have all their actions done, unless the match has ended with its last player.
  const seats = [...match.seats];
  const isDone = ([address, seat]) => {
    const [{ status, confirmedState }, number] = [seat.session, trial.numbers.get(seat) as number];
    return status === 'running' && (number % BLOCK === 0 || confirmedState.last[address] === number - 1);
  };
  const isLeftBehind = ([, { notices }]) =>
    notices.mismatch.length > 0 || !seats.some(([at, seat]) => isPlaying(seat, at));
  const isSettled = () =>
    seats.every((entry) => isDone(entry) || (trial.hasEnding && !isHosted && isLeftBehind(entry)));
  for (let frames = 0; frames < 2400 && !isSettled(); frames += 10) trial.run(10);
  expect(isSettled(), seats.map(([, { session }]) => `${session.status} at ${session.confirmedTick}`).join(', ')).toBe(
    true,
  );

  for (const seat of trial.everSeated) {
    const { session, notices, hashes } = seat;
    expect([notices.desync, session.confirmedState.faults]).toEqual([[], 0]);
    if (!trial.hasEnding || isHosted) expect(notices.mismatch).toEqual([]);
    totals.rollbacks += session.stats.rollbacks;
    totals.drops += notices.leave.length;
    totals.resyncs += notices.resync.length;
    totals.actions += seat.confirmed.length;
    if (seat !== trial.everSeated[plan.mishaps[0].pick % trial.everSeated.length]) continue;
    // Its replay still has every tick that it ever confirmed.
    const playback = session.replay().play({ game: strict });
    const kept = new Map([[playback.tick, playback.simulation.hash()]]);
    while (playback.step()) kept.set(playback.tick, playback.simulation.hash());
    const jumps = [0, ...notices.resync.map(({ tick }) => tick)];
    expect([...hashes].filter(([tick, hash]) => kept.get(tick) !== hash && !jumps.includes(tick))).toEqual([]);
  }
}

describe.each([
  ['without a host, through outages', false, OUTAGES],
  ['without a host, through outages and reloads', false, [...OUTAGES, ...ENDINGS]],
  ['with a host, through outages and reloads', true, [...OUTAGES, ...ENDINGS]],
])('%s', (_, isHosted, kinds) => {
  const property =
    (numRuns: number, seed: number, maxPlayers = 8) =>
    () => {
      const totals = { rollbacks: 0, drops: 0, resyncs: 0, waits: 0, actions: 0 };
      fc.assert(
        fc.property(
          plans(kinds).filter(({ players }) => players <= maxPlayers),
          (plan) => check(plan, isHosted, totals),
        ),
        { numRuns, seed, endOnFailure: true },
      );
      for (const [name, total] of Object.entries(totals)) expect(total, name).toBeGreaterThan(0);
    };
  test('confirmed ticks stay, and actions happen once', property(4, 1, 3));
  test('so they do in many more matches', { tags: ['slow'], timeout: 120_000 * EFFORT }, property(25 * EFFORT, 2));
});
