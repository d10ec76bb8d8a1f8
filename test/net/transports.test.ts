import { DataChannelTransport, Session, SimulatedNetwork, WebSocketTransport } from 'cairn-physics/net';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { errorOf } from '../replay/support.js';
import { crates } from './crates.js';
import { FRAME } from './support.js';

describe('a simulated network', () => {
  /** Sends a numbered packet each ms, and gives each arrival as its number and how long it took. */
  function arrivals(options) {
    const network = new SimulatedNetwork(options);
    const [sender, receiver] = [network.transport(0), network.transport(1)];
    const all = [];
    for (let time = 0; time < 4200; time++) {
      if (time < 4000) sender.send(1, Uint8Array.of(time >> 8, time));
      for (const { bytes } of receiver.receive())
        all.push([256 * bytes[0] + bytes[1], time - 256 * bytes[0] - bytes[1]]);
      network.advance(1);
    }
    return all;
  }

  test('delays, reorders, loses and repeats as it is told, and the same way for the same seed', () => {
    const options = { seed: 'a', delay: 50, jitter: 20, loss: 0.25, repeats: 0.1 };
    const all = arrivals(options);
    const [numbers, times] = [all.map(([number]) => number), all.map(([, time]) => time)];
    expect(new Set(numbers).size / 4000).toBeCloseTo(0.75, 1);
    expect(numbers.length / new Set(numbers).size).toBeCloseTo(1.1, 1);
    expect([Math.min(...times), Math.max(...times)]).toEqual([51, 70]);
    expect(numbers).not.toEqual(numbers.toSorted((a, b) => a - b));
    expect(arrivals(options)).toEqual(all);
    expect(arrivals({ ...options, seed: 'b' })).not.toEqual(all);
  });

  test('is partitioned and healed, and refuses bad conditions whole', () => {
    const network = new SimulatedNetwork();
    const transports = [0, 1, 2].map((address) => network.transport(address));
    const heard = () => {
      for (const [from, transport] of transports.entries()) transport.send((from + 1) % 3, Uint8Array.of(1));
      return transports.flatMap((transport) => [...transport.receive()].map(({ from }) => from));
    };
    network.partition([0, 1]);
    expect(heard()).toEqual([0]);
    network.partition([]);
    expect(errorOf(() => network.setConditions({ delay: 10, loss: 25 })).message).toContain('loss');
    expect(heard()).toEqual([2, 0, 1]);
  });

  const read = (transport) =>
    [...transport.receive()].map(({ from, bytes, gone }) => (gone ? `${from} gone` : bytes[0]));

  test('tells who has gone between the packets of its two connections, and tells it so too', () => {
    const network = new SimulatedNetwork({ delay: 10, jitter: 500 });
    const [host, player] = [network.transport(63), network.transport(0)];
    const send = (byte) => Array.from({ length: 20 }, () => player.send(63, Uint8Array.of(byte)));
    send(1);
    network.disconnect(0);
    send(2);
    host.send(0, Uint8Array.of(2));
    expect([host.isOnline, player.isOnline]).toEqual([true, false]);
    network.reconnect(0);
    expect(player.isOnline).toBe(true);
    send(3);
    network.advance(510);
    expect(read(host)).toEqual([...Array(20).fill(1), '0 gone', ...Array(20).fill(3)]);
    expect(read(player)).toEqual(['0 gone']);
  });

  test('never loses that notice, and holds it until a partition heals', () => {
    const network = new SimulatedNetwork({ loss: 1 });
    const [near, far] = [0, 1, 2].map((address) => network.transport(address));
    network.partition([1]);
    network.disconnect(2);
    expect([read(near), read(far)]).toEqual([['2 gone'], []]);
    network.partition([]);
    expect([read(near), read(far), read(network.transport(3))]).toEqual([[], ['2 gone'], ['2 gone']]);
  });

  test('drops only the packets of one who floods', () => {
    const network = new SimulatedNetwork();
    const [host, calm, flooding] = [63, 0, 1].map((address) => network.transport(address));
    calm.send(63, Uint8Array.of(7));
    network.disconnect(1);
    network.reconnect(1);
    for (let count = 0; count < 20_000; count++) flooding.send(63, Uint8Array.of(1));
    const heard = read(host);
    expect([heard[0], heard[1], heard.length < 5000]).toEqual([7, '1 gone', true]);
  });
});

test.each([
  [{}, 10_000],
  [{ timeout: 50 }, 50],
])('joining a relay that never answers gives up, and closes the socket (%j)', async (options, wait) => {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  const socket = Object.assign(new EventTarget(), { readyState: 1, bufferedAmount: 0, send() {}, close: vi.fn() });
  const outcome = WebSocketTransport.join(() => socket, { room: 'a', ...options }).catch((error) => error);
  vi.advanceTimersByTime(wait - 1);
  expect(socket.close).not.toHaveBeenCalled();
  vi.advanceTimersByTime(1);
  expect(await outcome).toMatchObject({ code: 'network-error', message: expect.stringContaining(`within ${wait} ms`) });
  expect(socket.close).toHaveBeenCalledOnce();
});

test('joining fails at once on an error that no close follows', async () => {
  const socket = Object.assign(new EventTarget(), { readyState: 0, bufferedAmount: 0, send() {}, close: vi.fn() });
  const outcome = WebSocketTransport.join(() => socket, { room: 'a', timeout: 3_600_000 });
  socket.dispatchEvent(new Event('error'));
  await expect(outcome).rejects.toThrow('cannot be reached');
  expect(socket.close).toHaveBeenCalledOnce();
});

describe('data channels', () => {
  class FakeChannel extends EventTarget {
    binaryType = 'blob';
    readyState = 'open';
    bufferedAmount = 0;
    other: FakeChannel;

    send(bytes) {
      if (this.other.readyState !== 'open') throw new Error('It has closed.');
      this.other.deliver(bytes.slice().buffer);
    }

    deliver(data) {
      this.dispatchEvent(Object.assign(new Event('message'), { data }));
    }
  }

  function connect(transports) {
    const channels = [new FakeChannel(), new FakeChannel()];
    for (const [player, channel] of channels.entries()) {
      channel.other = channels[1 - player];
      transports[player].setChannel(1 - player, channel);
    }
    return channels;
  }

  test('carry a session, and may be replaced while it runs', () => {
    const transports = [new DataChannelTransport(), new DataChannelTransport()];
    const sessions = transports.map(
      (transport, localPlayer) => new Session(crates, { players: 2, localPlayer, transport }),
    );
    const channels = connect(transports);
    for (let frame = 0; frame < 120; frame++) {
      if (frame === 30) channels[0].readyState = 'closed';
      if (frame === 60) connect(transports);
      for (const session of sessions) session.update(frame * FRAME, { push: frame / 120 });
    }
    const [a, b] = sessions.map((session) => session.replay().seek(80, { game: crates }).hash());
    expect([a, channels[0].binaryType]).toEqual([b, 'arraybuffer']);
  });

  test('drop text, oversized and piled-up packets, and what a full channel cannot take', () => {
    const transports = [new DataChannelTransport(), new DataChannelTransport()];
    const [channel] = connect(transports);
    for (const data of ['text', new ArrayBuffer(1201)]) channel.deliver(data);
    channel.bufferedAmount = 1e6;
    transports[0].send(1, Uint8Array.of(1));
    expect(transports.map((transport) => [...transport.receive()])).toEqual([[], []]);
    const calm = new FakeChannel();
    transports[0].setChannel(2, calm);
    calm.deliver(new ArrayBuffer(1));
    for (let count = 1; count <= 10_000; count++) channel.deliver(Uint16Array.of(count).buffer);
    const kept = [...transports[0].receive()];
    expect([kept.length <= 2048, new Uint16Array(kept.at(-1).bytes.buffer)[0]]).toEqual([true, 10_000]);
    expect(kept[0].from).toBe(2);
  });
});
