// Matches in which what one peer sends is damaged under a checksum that fits, and its downloads inside their gzip.
import assert from 'node:assert/strict';
import { gunzipSync, gzipSync } from 'node:zlib';
import { defineGame, Simulation } from 'cairn-physics';
import fc from 'fast-check';
import { termsOf } from '../../src/net/protocol/handshake.js';
import { InputCodec } from '../../src/net/protocol/input-codec.js';
import { FRAGMENT_LENGTH, PacketCodec } from '../../src/net/protocol/packet.js';
import { StatusCodec } from '../../src/net/protocol/status-codec.js';
import { HOST as HOST_NAME } from '../../src/net/settings.js';
import { decodeSnapshot, encodeSnapshot } from '../../src/state/snapshot.js';
import { altered, HOST, Match } from '../net/support.js';
import {
  anyByteEdit,
  anyEdit,
  anyPlace,
  pick,
  seal,
  trial,
  withByteEdit,
  withEdits,
  wrongInteger,
} from '../support/damage.js';

/** Its ticks are long, so that few of them make a match that must be joined by download. */
export const game = defineGame({
  name: 'sparse',
  world: { tickRate: 10, gravity: [0, 0, 0] },
  input: { push: 'axis', hop: 'button', aim: 'angle' },
  actions: { count: { number: { min: 0, max: 900 } }, say: { text: { maxLength: 2000 } } },
  setup: (world) => [world.createBody({ shape: { type: 'sphere', radius: 1 } }).id],
  update(world, _, inputs, { actions }) {
    if (world.tick === 3)
      world.createBody({ type: 'static', shape: { type: 'sphere', radius: 1 }, position: [9, 9, 9] });
    world.getBody(1)?.setTag(inputs.filter(({ hop }) => hop).length + actions.length);
  },
});
const astray = defineGame({
  ...game,
  update(world, ...rest) {
    game.update(world, ...rest);
    if (world.tick === 80) world.random.next();
  },
});

const [PLAYERS, SPECTATOR] = [3, 9];
export const codec = new PacketCodec(
  termsOf(new Simulation(game, { seed: 'a', players: PLAYERS })),
  new StatusCodec(PLAYERS, new InputCodec(game)),
);
/** How many packets and downloads have been damaged. */
export const counts = { packets: 0, downloads: 0 };

/** Takes a packet and a way to write one, and gives the bytes to send. */
type Tamper = (packet, bytes: Uint8Array, write: (packet) => Uint8Array, from: number, to: number) => Uint8Array;

function tampering(address: number, tamper: Tamper) {
  const nameOf = (peer: number) => (peer === HOST ? HOST_NAME : peer);
  return altered((transport) => ({
    send(peer, bytes) {
      const [from, to] = [nameOf(address), nameOf(peer)];
      const write = (packet) =>
        packet.feed ? codec.seal(from, to, codec.writeFeed(packet.feed).body) : codec.write(from, to, packet);
      const packet = codec.read(from, to, bytes);
      transport.send(peer, packet ? tamper(packet, bytes, write, from, to) : bytes);
    },
  }));
}

/** Two players start. A third and a spectator join by download, one player desyncs if asked to, and one leaves. */
export function playMatch(isHosted: boolean, liars: number[], hasDesync: boolean, tamper: Tamper): string {
  const match = new Match(PLAYERS, { delay: 20, loss: 0.05 }, { game });
  const wrapAt = (address: number) => (liars.includes(address) ? tampering(address, tamper) : undefined);
  const join = (address: number, more = {}) => match.join(address, { wrap: wrapAt(address), ...more });
  const run = (frames: number) =>
    match.run(frames, () => {
      match.network.advance(80);
      for (const [address, { session }] of match.seats) {
        if (address === SPECTATOR || ['closed', 'desynced'].includes(session.status)) continue;
        const turn = Math.round(match.network.now / 97) + address;
        if (turn % 50 === 0) session.send('say', { text: 'é'.repeat(700) });
        else if (turn % 4 === 0) session.send('count', { number: turn % 900 });
      }
    });
  const host = isHosted ? match.startHost({ startTimeout: 300, wrap: wrapAt(HOST) }) : undefined;
  const seats = [join(0, { startTimeout: 300 }), join(1, { startTimeout: 300, game: hasDesync ? astray : game })];
  run(55);
  seats.push(join(2), join(SPECTATOR));
  run(45);
  seats[2].session.close();
  run(10);

  for (const { session, notices } of seats) {
    for (const report of notices.desync) JSON.stringify([report.differences, report.remote?.length]);
    if (session !== seats[1].session) assert.equal(session.replay().verify({ game }).status, 'ok');
  }
  if (host) assert.equal(host.replay().verify({ game }).status, 'ok');
  for (const report of match.hostNotices.desync) JSON.stringify([report.differences, report.remote?.length]);
  // Only the host, or without one a player, is trusted enough to hold up the others.
  const mayStall = isHosted ? liars.includes(HOST) : hasDesync || liars.some((liar) => liar !== SPECTATOR);
  if (!mayStall && !liars.includes(0)) assert.ok(seats[0].session.confirmedTick > 90, 'The match has stalled.');
  const peers = [...seats.map(({ session }) => session), ...(host ? [host] : [])];
  const isDropped = peers.some(({ stats }) => stats.rejectedPackets > 0);
  return `${seats[3].session.status}${isDropped ? ', with packets dropped' : ''}`;
}

function inPackets(isHosted: boolean) {
  const liar = isHosted ? fc.constantFrom(HOST, HOST, 1, 2, SPECTATOR) : fc.constantFrom(0, 1, 2, SPECTATOR);
  const edits = fc.array(fc.oneof({ arbitrary: anyEdit, weight: 3 }, anyByteEdit), {
    minLength: 1,
    maxLength: 40,
    size: 'max',
  });
  const inputs = fc.tuple(liar, fc.boolean(), edits, fc.nat(150), fc.constantFrom(1, 2, 3, 7, 20));
  return trial(inputs, ([address, hasDesync, all, spared, every]) => {
    let sent = 0;
    return playMatch(isHosted, [address], hasDesync, (packet, bytes, write, from, to) => {
      if (++sent <= spared || sent % every !== 0) return bytes;
      const edit = pick(all, sent / every);
      counts.packets++;
      if ('run' in edit) return codec.seal(from, to, withByteEdit(bytes.subarray(0, -4), edit));
      // What has no bits of its own, such as a missing part or an endless number, becomes a cut.
      const cut = () => codec.seal(from, to, bytes.subarray(0, edit.place % (bytes.length - 4)));
      if (edit.how === 'type') return cut();
      try {
        return write(withEdits(packet, [edit]));
      } catch {
        return cut();
      }
    });
  });
}

/** Changes what a download holds. Its fragments are lost until all have been seen. */
export function inDownload(change: (contents: Buffer) => Uint8Array): Tamper {
  const [originals, forged] = [new Map(), new Map()];
  return ({ fragment }, bytes, write, from, to) => {
    if (!fragment) return bytes;
    const key = `${from} ${to} ${fragment.id}`;
    const parts = originals.get(key) ?? [];
    originals.set(key, parts);
    parts[fragment.index] = fragment.bytes;
    if (parts.filter(Boolean).length < fragment.count) return new Uint8Array(0);
    if (!forged.has(key)) {
      counts.downloads++;
      forged.set(key, gzipSync(change(gunzipSync(Buffer.concat(parts)))));
    }
    const whole = forged.get(key);
    const part = whole.subarray(fragment.index * FRAGMENT_LENGTH).subarray(0, FRAGMENT_LENGTH);
    return write({ fragment: { ...fragment, count: Math.ceil(whole.length / FRAGMENT_LENGTH), bytes: part } });
  };
}

const inDownloads = trial(
  fc.tuple(
    fc.boolean(),
    fc.boolean(),
    fc.constantFrom('lists', 'lists', 'bytes', 'rows'),
    anyByteEdit,
    wrongInteger,
    anyPlace,
  ),
  ([isHosted, hasDesync, where, edit, integer, place]) => {
    const change = (contents: Buffer) => {
      const start = contents.indexOf('CAIRNSNP');
      if (start < 0) return withByteEdit(contents, edit);
      const [lists, snapshot] = [contents.subarray(0, start), contents.subarray(start)];
      if (where === 'lists') return Buffer.concat([withByteEdit(lists, edit), snapshot]);
      if (where === 'bytes') return Buffer.concat([lists, seal(withByteEdit(snapshot.subarray(0, -8), edit))]);
      const decoded = decodeSnapshot(snapshot);
      const all = decoded.tables.map(({ values }) => values).filter(({ length }) => length > 0);
      if (all.length > 0) pick(all, place)[edit.place % pick(all, place).length] = integer;
      return Buffer.concat([lists, encodeSnapshot(decoded)]);
    };
    return playMatch(isHosted, isHosted ? [HOST, 1] : [0, 1], hasDesync, inDownload(change));
  },
);

export const PACKET_TRIALS = {
  'packets with a host': inPackets(true),
  'packets without a host': inPackets(false),
  downloads: inDownloads,
};
