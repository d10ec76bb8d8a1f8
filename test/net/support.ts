import { Simulation } from 'cairn-physics';
import {
  Host,
  type NetworkConditions,
  Session,
  type SessionEvent,
  SimulatedNetwork,
  type Transport,
} from 'cairn-physics/net';
import { expect } from 'vitest';
import { createBots } from '../../src/replay/bots.js';
import { type Line, linesOf } from '../replay/support.js';
import { crates } from './crates.js';

export const HOST = 63;
export const LAN = { delay: 20, jitter: 10 };
export const FRAME = 1000 / 60;
/** Up to 300 ms there and back. */
export const ROUGH = { delay: 110, jitter: 40, loss: 0.25, repeats: 0.05 };

/** A session, and all that has come out of it. */
export class Seat {
  readonly session: Session;
  readonly events: SessionEvent[] = [];
  readonly confirmed: SessionEvent[] = [];
  readonly cancelled: SessionEvent[] = [];
  readonly notices: Line = { desync: [], mismatch: [], join: [], leave: [], resync: [], unfinished: [] };
  /** The hash at each tick that was the last confirmed after an update. */
  readonly hashes = new Map<number, string>();
  input: () => object;
  isPaused = false;

  constructor(session: Session, input: () => object) {
    this.session = session;
    this.input = input;
    for (const name in this.notices) session.on(name as never, (notice) => this.notices[name].push(notice));
  }

  update(now: number): void {
    const { session, hashes } = this;
    const before = session.confirmedTick;
    const result = session.update(now, this.input());
    const { confirmedTick, confirmedHash } = session;
    if (confirmedTick < before || (hashes.get(confirmedTick) ?? confirmedHash) !== confirmedHash)
      throw new Error(`The confirmed tick ${before} was undone.`);
    hashes.set(confirmedTick, confirmedHash);
    for (const name of ['events', 'confirmed', 'cancelled'] as const) this[name].push(...result[name]);
  }

  /** The replay's lines that are ticks. */
  ticks(): Line[] {
    return linesOf(this.session.replay().toBytes()).filter((line) => 'tick' in line);
  }
}

type Extras = Line & { game?: object; wrap?: (transport: Transport) => Transport };

/** Sessions on a simulated network, played by bots. */
export class Match {
  readonly network: SimulatedNetwork;
  readonly players: number;
  readonly seats = new Map<number, Seat>();
  host: Host | undefined;
  readonly hostNotices: Line = { desync: [], mismatch: [], join: [], leave: [] };
  private readonly options: Extras;
  private readonly seed: string;

  constructor(players: number, conditions: NetworkConditions & { seed?: string } = {}, options: Extras = {}) {
    this.network = new SimulatedNetwork(conditions);
    this.players = players;
    this.options = { ...options };
    this.seed = conditions.seed ?? '';
  }

  /** Sessions that join from now on play through it. */
  startHost(extras: Line = {}): Host {
    const { game = crates, wrap = (transport) => transport, ...options } = { game: this.options.game, ...extras };
    const host = new Host(game, {
      seed: 'a',
      players: this.players,
      transport: wrap(this.network.transport(HOST)),
      ...options,
    });
    for (const name in this.hostNotices) host.on(name as never, (notice) => this.hostNotices[name].push(notice));
    this.options.host = HOST;
    this.host = host;
    return host;
  }

  /** Starts a session, in place of any at that address. */
  join(address: number, extras: Extras = {}): Seat {
    const { game = crates, wrap = (transport) => transport, ...options } = { ...this.options, ...extras };
    const session = new Session(game as never, {
      seed: 'a',
      players: this.players,
      [address < this.players ? 'localPlayer' : 'spectator']: address,
      transport: wrap(this.network.transport(address)),
      ...options,
    });
    const bots = createBots((game as Line).input, 1, `${this.seed}/${address}/${this.network.now}`);
    const seat = new Seat(session, () => bots()[0]);
    this.seats.set(address, seat);
    return seat;
  }

  joinAll(): Seat[] {
    return Array.from({ length: this.players }, (_, player) => this.join(player));
  }

  kill(address: number): void {
    this.seats.delete(address);
  }

  run(frames: number, afterFrame?: () => void): void {
    for (let frame = 0; frame < frames; frame++) {
      this.network.advance(FRAME);
      this.host?.update(this.network.now);
      for (const seat of this.seats.values()) if (!seat.isPaused) seat.update(this.network.now);
      afterFrame?.();
    }
  }

  runUntil(isDone: () => unknown, mostFrames = 3000): number {
    let frames = 0;
    for (; frames < mostFrames && !isDone(); frames++) this.run(1);
    const states = [...this.seats.values()].map(({ session }) => `${session.status} at ${session.confirmedTick}`);
    expect(isDone(), `Still: ${states.join(', ')}`).toBeTruthy();
    return frames;
  }

  /** Runs until every seat has seen every seated player, and no other, play for half a second. */
  settle(mostFrames?: number): void {
    const seats = [...this.seats.values()];
    const isWhole = ({ session, notices }: Seat): boolean =>
      session.status === 'running' &&
      Array.from({ length: this.players }).every((_, player) => {
        const [joins, leaves] = [notices.join, notices.leave].map((all) => all.filter((one) => one.player === player));
        return joins.length > leaves.length === this.seats.has(player);
      });
    let goal = Number.POSITIVE_INFINITY;
    this.runUntil(() => {
      const ticks = seats.map(({ session }) => session.confirmedTick);
      goal = seats.every(isWhole) ? Math.min(goal, Math.max(...ticks) + 30) : Number.POSITIVE_INFINITY;
      return Math.min(...ticks) >= goal;
    }, mostFrames);
  }
}

/** A transport with some members replaced. */
export const altered = (members: (transport: Transport) => Partial<Transport>) => (transport: Transport) => ({
  send: (to, bytes) => transport.send(to, bytes),
  receive: () => transport.receive(),
  get isOnline() {
    return transport.isOnline;
  },
  ...members(transport),
});

/** A transport that loses what is sent to the addresses in a set. */
export const losing = (deaf: Set<number>) =>
  altered((transport) => ({ send: (to, bytes) => deaf.has(to) || transport.send(to, bytes) }));

/** A transport whose packets take `lag.ms` longer each way. */
export const lagging = (network: SimulatedNetwork, lag: { ms: number }) =>
  altered((transport) => {
    const [outgoing, incoming] = [[], []];
    const due = (queue) => {
      const late = queue.findIndex(({ at }) => at + lag.ms > network.now);
      return queue.splice(0, late < 0 ? queue.length : late);
    };
    const flush = () => {
      for (const { to, bytes } of due(outgoing)) transport.send(to, bytes);
    };
    return {
      send(to, bytes) {
        outgoing.push({ to, bytes, at: network.now });
        flush();
      },
      receive() {
        flush();
        for (const delivery of transport.receive()) incoming.push({ delivery, at: network.now });
        return due(incoming).map(({ delivery }) => delivery);
      },
    };
  });

/** Checks that the seats' replays agree wherever they overlap, and that none raised an alarm. */
export function expectAgreement(seats: Iterable<Seat>): void {
  const lines = new Map<number, string>();
  let overlaps = 0;
  for (const seat of seats) {
    expect(seat.notices.desync).toEqual([]);
    for (const { tick, inputs, actions, hash, stateHash } of seat.ticks()) {
      const line = JSON.stringify({ tick, inputs, actions, hash, stateHash });
      if (lines.has(tick)) overlaps++;
      if ((lines.get(tick) ?? line) !== line) expect(line).toBe(lines.get(tick));
      lines.set(tick, line);
    }
  }
  expect(overlaps).toBeGreaterThan(0);
}

/** Runs a recording's inputs with no session, and gives each tick's hash and all events. */
export function runOffline(players: number, ticks: Line[]): { hashes: string[]; events: Line[] } {
  const simulation = new Simulation(crates, { seed: 'a', players });
  const [hashes, events] = [[simulation.hash()], [] as Line[]];
  for (const { tick, inputs } of ticks) {
    simulation.step(inputs);
    hashes.push(simulation.hash());
    events.push(...simulation.world.events.map((event) => ({ ...event, tick })));
  }
  return { hashes, events };
}
