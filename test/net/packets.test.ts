// @module-tag slow
// Damaged and hostile packets. The codec comes from the sources, since the package does not export it.
import { gzipSync } from 'node:zlib';
import { Simulation } from 'cairn-physics';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { termsOf } from '../../src/net/protocol/handshake.js';
import { InputCodec } from '../../src/net/protocol/input-codec.js';
import { PacketCodec } from '../../src/net/protocol/packet.js';
import { SUBJECTS } from '../../src/net/protocol/status.js';
import { StatusCodec } from '../../src/net/protocol/status-codec.js';
import { HOST } from '../../src/net/settings.js';
import { damageOf, EFFORT } from '../support/damage.js';
import { crates, tally } from './crates.js';
import { altered, expectAgreement, Match } from './support.js';

const terms = termsOf(new Simulation(crates, { seed: 'a', players: 2 }));
const codec = new PacketCodec(terms, new StatusCodec(2, new InputCodec(crates)));

/** A transport that also receives what is pushed to `extra`, and shows `seen` what really came. */
const tapped =
  (extra, seen = (_) => {}) =>
  (transport) => ({
    send: (to, bytes) => transport.send(to, bytes),
    receive() {
      const real = [...transport.receive()];
      real.forEach(seen);
      return [...extra.splice(0), ...real];
    },
  });

/** A transport that passes each packet sent through `edit`. */
const lying = (from, edit) => (transport) => ({
  send: (to, bytes) => transport.send(to, codec.write(from, to, edit(codec.read(from, to, bytes)))),
  receive: () => transport.receive(),
});

/** What player 0 gets from player 1 in a match with a late start, a snapshot, a join and a farewell. */
function capture(): Uint8Array[] {
  const packets = [codec.write(1, 0, { hello: terms })];
  const match = new Match(2, { delay: 60, loss: 0.1 });
  const host = match.join(1, { startTimeout: 0 });
  match.run(300);
  match.join(0, { wrap: tapped([], ({ bytes }) => packets.push(bytes)) });
  match.settle();
  host.session.close();
  match.run(10);
  return packets;
}

const samples = capture();
const damaged = fc.oneof({ arbitrary: damageOf(samples), weight: 3 }, fc.uint8Array({ maxLength: 1300, size: 'max' }));
/** Damage with a checksum that fits, as only a liar could send. */
const forged = damaged.map((bytes) => codec.seal(1, 0, bytes.subarray(0, -4)));

describe('the reader', () => {
  test('reads each kind of packet back to the same bytes, and only between its own two peers', () => {
    const kinds = new Set();
    for (const bytes of samples) {
      const packet = codec.read(1, 0, bytes);
      expect(codec.write(1, 0, packet)).toEqual(bytes);
      expect([codec.read(0, 1, bytes), codec.read(2, 0, bytes)]).toEqual([undefined, undefined]);
      for (const [name, value] of Object.entries({ ...packet, ...packet.status?.member })) if (value) kinds.add(name);
    }
    expect([...kinds]).toEqual(expect.arrayContaining(['hello', 'fragment', 'roster', 'rows', 'inputs']));
  });

  test('refuses cut, flipped and spliced bytes', () => {
    const sound = new Set(samples.map(String));
    const property = (bytes) => sound.has(String(bytes)) || codec.read(1, 0, bytes) === undefined;
    fc.assert(fc.property(damaged, property), { numRuns: 2000 * EFFORT });
  });

  test('gives only inputs in range for them if their checksum is made to fit', () => {
    let read = 0;
    const property = (bytes) => {
      const { rows, inputs } = codec.read(1, 0, bytes)?.status?.member ?? {};
      const all = [...(inputs?.items ?? []), ...(rows?.items.flat() ?? [])].flatMap((move) =>
        move ? [move.codes] : [],
      );
      read += all.length;
      const most = Object.values(crates.input).map((control) => ({ axis: 256, button: 1 })[control] ?? 902);
      return all.every((codes) => codes.every((code, at) => Number.isInteger(code) && code >= 0 && code <= most[at]));
    };
    fc.assert(fc.property(forged, property), { numRuns: 2000 * EFFORT });
    expect(read).toBeGreaterThan(1000);
  });
});

describe('a session', () => {
  test('plays exactly the same among damaged, stale, reflected and oversized packets', () => {
    const junk = fc.sample(damaged, 1500).filter((bytes) => !codec.read(1, 0, bytes));
    const play = (isPestered) => {
      const [extra, seen] = [[], []];
      const match = new Match(2, { delay: 60, loss: 0.2 }, { timeout: 1000 });
      const seat = match.join(0, { wrap: tapped(extra, (delivery) => seen.push(delivery)) });
      match.join(1);
      const pester = () => {
        if (!isPestered || seen.length === 0) return;
        const { bytes } = seen[junk.length % seen.length];
        extra.push(...junk.splice(0, 4).map((bytes) => ({ from: 1, bytes })));
        extra.push(...[1, 0, 2, -1, 64, 0.5, '1'].map((from) => ({ from, bytes })), null);
        extra.push(...[new Uint8Array(1_000_000), 'text', undefined].map((bytes) => ({ from: 1, bytes })));
      };
      match.run(200, pester);
      match.kill(1);
      match.run(100, pester);
      expect(seat.notices.leave).toHaveLength(1);
      return seat.session;
    };
    const [calm, pestered] = [play(false), play(true)];
    expect(pestered.replay().toBytes()).toEqual(calm.replay().toBytes());
    expect([calm.stats.rejectedPackets, pestered.stats.rejectedPackets > 3000]).toEqual([0, true]);
  });

  test('reads a bounded number of packets in an update', () => {
    const wrap = () => ({
      send() {},
      *receive() {
        const bytes = new Uint8Array(1200);
        for (;;) yield { from: 1, bytes };
      },
    });
    const { session } = new Match(2).join(0, { wrap });
    session.update(0);
    expect(session.stats.rejectedPackets).toBe(64 * 4096);
  });

  test('neither throws nor spoils its replay, whatever a player forges', () => {
    const numbers = fc.oneof(fc.nat(3), fc.nat(600), fc.constantFrom(2 ** 31, 2 ** 32 - 1, 2 ** 47));
    const lies = fc.array(fc.tuple(fc.nat(), numbers), { minLength: 1, maxLength: 30 });
    const property = (edits, packets, isLate, every) => {
      let count = 0;
      const edit = (packet) => {
        if (++count % every !== 0 || packet.hello) return packet;
        const [pick, value] = edits[count % edits.length];
        const copy = structuredClone(packet);
        const places = placesOfNumbers(copy);
        const [holder, key] = places[pick % places.length];
        if (key !== 'known' && holder !== copy.status?.checksums) holder[key] = value;
        else copy.status.known = copy.status.checksums.tick = value;
        return copy;
      };
      const extra = [];
      const match = new Match(2, { delay: 20 }, { timeout: 1000 });
      const liar = match.join(1, { wrap: lying(1, edit), startTimeout: isLate ? 0 : 5000 });
      match.run(isLate ? 260 : 0);
      const seat = match.join(0, { wrap: tapped(extra) });
      match.run(100);
      match.run(packets.length, () => extra.push({ from: 1, bytes: packets.pop() }));
      match.run(80);
      for (const { session } of [seat, liar]) expect(session.replay().verify({ game: crates }).ok).toBe(true);
    };
    const packets = fc.array(forged, { maxLength: 40, size: 'max' }).map((all) => [...all]);
    fc.assert(fc.property(lies, packets, fc.boolean(), fc.integer({ min: 1, max: 9 }), property), {
      numRuns: 8 * EFFORT,
      endOnFailure: true,
    });
  });

  test('keeps two histories apart, and says so, when a player gives two peers different inputs', () => {
    const three = new PacketCodec(
      termsOf(new Simulation(crates, { seed: 'a', players: 3 })),
      new StatusCodec(3, new InputCodec(crates)),
    );
    const wrap = (transport) => ({
      receive: () => transport.receive(),
      send(to, bytes) {
        const packet = three.read(0, to, bytes);
        const { first, items } = packet.status?.member?.inputs ?? {};
        if (to === 2 && items?.[50 - first]) items[50 - first] = { codes: [777, 1, 5], actions: [] };
        transport.send(to, three.write(0, to, packet));
      },
    });
    const match = new Match(3, { delay: 30 });
    const seats = [match.join(0, { wrap }), match.join(1), match.join(2)];
    match.run(400);
    expect(seats.map(({ session }) => session.status)).toEqual(['running', 'running', 'waiting']);
    expect(seats.map(({ notices }) => notices.mismatch.map(({ field }) => field))).toEqual([
      ['history'],
      ['history'],
      ['history', 'history'],
    ]);
    expectAgreement(seats.slice(0, 2));
  });

  test.each([
    ['is no gzip', Uint8Array.of(0x1f, 0x8b, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9)],
    ['is no snapshot', gzipSync(new Uint8Array(5000))],
    [
      'is of another game',
      gzipSync(Uint8Array.of(...new Uint8Array(3 + 8), ...new Simulation({ ...crates, name: 'x' }).snapshot())),
    ],
  ])('asks again for a download that %s', (_, bytes) => {
    let isLying = true;
    const count = Math.ceil(bytes.length / 1024);
    const edit = ({ fragment, ...rest }) => {
      if (!fragment) return rest;
      return {
        fragment: isLying
          ? { ...fragment, count, bytes: bytes.subarray(1024 * fragment.index).subarray(0, 1024) }
          : fragment,
      };
    };
    const match = new Match(2);
    match.join(1, { wrap: lying(1, edit), startTimeout: 0 });
    match.run(300);
    const { session } = match.join(0);
    match.run(60);
    expect([session.status, session.simulation.tick]).toEqual(['joining', 0]);
    isLying = false;
    match.settle();
  });

  test('gives a spectator who asks without end a bounded number of fragments', () => {
    const extra = [];
    const match = new Match(2);
    const { session } = match.join(0, { wrap: tapped(extra), startTimeout: 0 });
    let sequence = 0;
    match.run(60, () => {
      for (let count = 0; count < 100; count++) {
        const want = { id: ++sequence % 2, subject: 'start', tick: 0, fragments: new Array(32).fill(0) };
        const introduction = { session: 1, milestone: 0, vouches: 0, isForeign: false };
        const head = { sequence, ackSequence: 0, ackDelay: 0, known: 0, checksums: { tick: 0, inputs: 0, states: 0 } };
        const asking = { ...head, introduction, want, outsider: { follows: true, asks: 1 } };
        extra.push({ from: 9, bytes: codec.write(9, 0, { status: asking }) });
      }
    });
    expect(session.stats.bytesSent).toBeGreaterThan(100_000);
    // 128 fragments at once and 400 in the second, of 1 KiB and a header each, and the statuses.
    expect(session.stats.bytesSent).toBeLessThan(528 * 1040 + 10_000);
    expect(session.simulation.tick).toBe(59);
  });
});

test('a host neither throws nor holds up another player, whatever one forges', () => {
  const simulation = new Simulation(tally, { seed: 'a', players: 2 });
  const hosted = new PacketCodec(termsOf(simulation), new StatusCodec(2, new InputCodec(tally)));
  const numbers = fc.oneof(fc.nat(3), fc.nat(600), fc.constantFrom(2 ** 31, 2 ** 32 - 1, 2 ** 47));
  let forgeries = 0;
  const property = (edits, every) => {
    let count = 0;
    const wrap = altered((transport) => ({
      send(to, bytes) {
        const packet = hosted.read(1, HOST, bytes);
        if (packet.status && ++count % every === 0) {
          const [pick, value] = edits[forgeries++ % edits.length];
          packet.status.alarm ??= pick % 3 === 0 ? { tick: value, peer: 63, hasEvidence: false } : undefined;
          const subject = SUBJECTS[count % 3];
          packet.status.want ??= pick % 5 === 0 ? { id: count, subject, tick: value, fragments: [0] } : undefined;
          const places = placesOfNumbers(packet);
          const [holder, key] = places[pick % places.length];
          holder[key] = value;
        }
        transport.send(to, hosted.write(1, HOST, packet));
      },
    }));
    const match = new Match(2, { delay: 20 }, { game: tally });
    const host = match.startHost({ startTimeout: 0 });
    const [{ session }, liar] = [match.join(0), match.join(1, { wrap })];
    match.run(300, () => liar.session.send('count', { number: 1 }));
    expect([session.status, session.confirmedTick > 290]).toEqual(['running', true]);
    expect(host.replay().verify({ game: tally }).ok).toBe(true);
  };
  const lies = fc.array(fc.tuple(fc.nat(), numbers), { minLength: 1, maxLength: 30 });
  fc.assert(fc.property(lies, fc.integer({ min: 1, max: 40 }), property), { numRuns: 25 * EFFORT, endOnFailure: true });
  expect(forgeries).toBeGreaterThan(300);
});

test.each([
  [0, 'protocol'],
  [1, 'revision'],
])('a hello of another release is understood (term %i, %s)', (index, field) => {
  const hello = [...terms.with(index, { digest: 99, text: '99' }), { digest: 0, text: 'a later term' }];
  const extra = [{ from: 1, bytes: new PacketCodec(hello, undefined).write(1, 0, { hello }) }];
  const match = new Match(2);
  const { notices } = match.join(0, { wrap: tapped(extra) });
  match.run(1);
  expect(notices.mismatch).toEqual([{ peer: 1, field, message: expect.stringContaining(': 99 there, and ') }]);
});

/** Each number in a packet, as its holder and its key. */
function placesOfNumbers(holder) {
  return Object.entries(holder).flatMap(([key, value]) => {
    if (typeof value === 'number') return [[holder, key]];
    return typeof value === 'object' && value !== null && key !== 'bytes' && key !== 'items'
      ? placesOfNumbers(value)
      : [];
  });
}
