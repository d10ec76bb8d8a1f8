// @module-tag slow
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { defineGame } from 'cairn-physics';
import { Host, Session, WebSocketTransport } from 'cairn-physics/net';
import { startRelay } from 'cairn-physics/node';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket } from 'ws';
import { originRule } from '../../src/node/relay-origins.js';
import { crates } from './crates.js';
import { FRAME } from './support.js';

const relays = [];
afterEach(() => Promise.all(relays.splice(0).map((relay) => relay.close())));

const until = (check) => vi.waitFor(check, { timeout: 20_000, interval: 2 });

/** The relay's end of a socket closes a moment after the client's. */
async function leave({ socket, closed }) {
  socket.close();
  await closed;
  await setTimeout(10);
}

async function start(options = {}) {
  const relay = await startRelay({ port: 0, ...options });
  relays.push(relay);
  const join = (seat) => WebSocketTransport.join(() => new WebSocket(relay.url), seat);
  /** A bare socket, with what it has received. */
  const raw = async (first) => {
    const socket = new WebSocket(relay.url);
    const [messages, closed] = [[], once(socket, 'close')];
    socket.on('message', (data, isBinary) => messages.push(isBinary ? [...data] : JSON.parse(data)));
    await once(socket, 'open');
    socket.send(
      typeof first === 'string' || first instanceof Uint8Array ? first : JSON.stringify({ relay: 1, ...first }),
    );
    await Promise.race([once(socket, 'message'), closed]);
    return { socket, messages, closed: closed.then(([code, reason]) => `${code} ${reason}`) };
  };
  return { relay, join, raw };
}

test('two sessions play through it, and go on after it restarts', async () => {
  const { relay, join } = await start();
  expect(relay.url).toBe(`ws://127.0.0.1:${relay.port}`);
  const transports = [await join({ room: 'a' }), await join({ room: 'a' })];
  const sessions = transports.map(
    (transport) => new Session(crates, { players: 2, localPlayer: transport.slot, transport, timeout: Infinity }),
  );
  let frame = 0;
  const playTo = (tick) =>
    until(() => {
      for (const session of sessions) session.update(frame * FRAME, { push: Math.sin(frame) });
      frame++;
      expect(Math.min(...sessions.map(({ confirmedTick }) => confirmedTick))).toBeGreaterThan(tick);
    });
  await playTo(30);
  await relay.close();
  await until(() => expect(transports[0].error?.code).toBe('network-error'));
  await start({ port: relay.port });
  await playTo(90);
  const [a, b] = sessions.map((session) => session.replay().seek(90, { game: crates }).hash());
  expect([a, transports[0].error]).toEqual([b, undefined]);
  for (const transport of transports) transport.close();
});

test('it carries a host with 32 players and their spectators, and the host hears at once who has gone', {
  tags: ['slow'],
}, async () => {
  const { join } = await start();
  const game = defineGame({
    name: 'tally',
    input: { add: 'button' },
    setup: (_, { players }) => ({ counts: Array(players).fill(0) }),
    update(_, { counts }, inputs) {
      for (const [player, { add }] of inputs.entries()) counts[player] += Number(add);
    },
  });
  const transports = [await join({ room: 'a', slot: 63 })];
  const host = new Host(game, { players: 32, transport: transports[0], timeout: Infinity, startTimeout: Infinity });
  const sessions = [];
  while (sessions.length < 36) {
    const transport = await join({ room: 'a' });
    const seat = { [transport.slot < 32 ? 'localPlayer' : 'spectator']: transport.slot };
    transports.push(transport);
    sessions.push(new Session(game, { players: 32, ...seat, transport, host: 63 }));
  }
  const left = [];
  host.on('leave', ({ player }) => left.push(player));
  let now = 0;
  const playUntil = async (isDone) => {
    for (const end = now + 20_000; !isDone(); now += FRAME) {
      expect(now).toBeLessThan(end);
      for (const peer of [host, ...sessions]) peer.update(now, { add: true });
      await setTimeout(FRAME);
    }
  };
  await playUntil(() => sessions.every(({ confirmedState }) => confirmedState.counts.every((count) => count > 60)));
  const replay = host.replay();
  for (const { confirmedTick, confirmedHash } of sessions) {
    expect(replay.seek(confirmedTick, { game }).hash()).toBe(confirmedHash);
  }
  transports[1].close();
  await playUntil(() => left.length > 0);
  expect([left, transports.filter(({ error }) => error)]).toEqual([[0], []]);
  for (const transport of transports) transport.close();
});

test('a transport keeps a socket that is only quiet, and replaces one that has died without closing', async () => {
  const { relay, raw } = await start();
  const sockets = [];
  const open = () => sockets[sockets.push(new WebSocket(relay.url)) - 1];
  const transport = await WebSocketTransport.join(open, { room: 'a' });
  const runFrames = (count) => {
    for (let frame = 0; frame < count; frame++) {
      transport.send(1, Uint8Array.of(7));
      transport.receive();
    }
  };
  for (let round = 0; round < 3; round++) {
    runFrames(100);
    await once(sockets[0], 'message');
  }
  expect([sockets.length, transport.error]).toEqual([1, undefined]);

  sockets[0].pause();
  runFrames(200);
  expect(transport.error?.message).toBe('The relay does not answer.');
  // The next socket gets twice as long to connect.
  runFrames(400);
  await until(() => expect(transport.error).toBeUndefined());
  const other = await raw({ room: 'a' });
  runFrames(1);
  await until(() => expect(other.messages.at(-1)).toEqual([0, 7]));
  expect(sockets).toHaveLength(2);
  sockets[0].terminate();
  transport.close();
});

test('a transport is online while the relay answers, even if no peer speaks', async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => vi.useRealTimers());
  const { relay } = await start();
  const socket = new WebSocket(relay.url);
  const transport = await WebSocketTransport.join(() => socket, { room: 'a' });
  const wait = (ms) => {
    vi.advanceTimersByTime(ms);
    transport.receive();
    return transport.isOnline;
  };
  for (let probes = 0; probes < 5; probes++) {
    expect(wait(250)).toBe(true);
    await once(socket, 'message');
  }
  socket.pause();
  expect([wait(749), wait(1)]).toEqual([true, false]);
  socket.resume();
  await once(socket, 'message');
  expect(transport.isOnline).toBe(true);
  transport.close();
  expect(transport.isOnline).toBe(false);
});

describe('pages', () => {
  async function admits({ url }, origin, options = {}) {
    const joining = WebSocketTransport.join(() => new WebSocket(url, { origin, ...options }), { room: 'a' });
    return joining.then(
      () => true,
      ({ message }) => !message.includes('does not admit pages of this origin'),
    );
  }

  test('of its own host are admitted on any port, and no others', async () => {
    const { relay } = await start();
    for (const origin of [
      undefined,
      'http://localhost:5173',
      'https://127.0.0.1',
      'http://[::1]:80',
      'http://a.localhost',
    ]) {
      expect(await admits(relay, origin), origin).toBe(true);
    }
    for (const origin of ['https://a.test', 'null', 'file://', 'http://localhost.a.test', 'http://127.0.0.1.a.test']) {
      expect(await admits(relay, origin), origin).toBe(false);
    }
    expect(await admits(relay, 'http://a.test', { headers: { host: 'a.test' } })).toBe(false);
    expect(await admits(relay, 'http://a.test', { protocolVersion: 8 })).toBe(false);
  });

  test('of other origins are admitted if they are listed', async () => {
    const { relay } = await start({ origins: ['HTTPS://A.test:443/', 'capacitor://app'] });
    const origins = [
      'https://a.test',
      'capacitor://app',
      'http://localhost',
      'http://a.test',
      'https://a.test:8',
      'null',
    ];
    const admitted = await Promise.all(origins.map((origin) => admits(relay, origin)));
    expect(admitted).toEqual([true, true, true, false, false, false]);
    expect(await admits((await start({ origins: ['*'] })).relay, 'null')).toBe(true);
    for (const origin of ['a.test', 'localhost:5173', 'https://a.test/game', 'https://*.a.test', '', 5]) {
      await expect(start({ origins: [origin] })).rejects.toThrow('An origin must be');
    }
    await expect(start({ origins: 'https://a.test' })).rejects.toThrow('origins must be an array');
  });

  test('on other machines are admitted if they came from the host that they call', () => {
    const rule = originRule('0.0.0.0', []);
    const request = (origin) => ({ headers: { origin, host: 'a.test:8787' }, socket: { localAddress: '192.0.2.1' } });
    const origins = ['http://a.test:5173', 'http://b.test', 'http://localhost', 'null'];
    expect(origins.map((origin) => rule(request(origin)))).toEqual([true, false, false, false]);
  });
});

test('it stamps the sender, and keeps rooms apart', async () => {
  const { raw } = await start();
  const [sender, near, far] = [
    await raw({ room: 'a', slot: 5 }),
    await raw({ room: 'a' }),
    await raw({ room: '__proto__' }),
  ];
  for (const message of [[], [0], [5, 1], [9, 1], [200], [0, 7, 8]]) sender.socket.send(Uint8Array.from(message));
  sender.socket.send(JSON.stringify({ relay: 1, room: '__proto__', slot: 1 }));
  sender.socket.send(Uint8Array.of(0, 9));
  await until(() => expect(near.messages).toHaveLength(3));
  expect(near.messages).toEqual([{ slot: 0, token: expect.any(String) }, [5, 7, 8], [5, 9]]);
  expect([sender.messages.length, far.messages.length]).toEqual([1, 1]);
});

describe('a slot', () => {
  test('needs its token, whether its player is there or gone', async () => {
    const { join } = await start();
    const [first, other] = [await join({ room: 'a', token: null }), await join({ room: 'a' })];
    const taken = { code: 'network-error', message: expect.stringContaining('Slot 0 is taken') };
    await expect(join({ room: 'a', slot: 0 })).rejects.toMatchObject(taken);
    first.close();
    await expect(join({ room: 'a', slot: 0, token: 'x'.repeat(24) })).rejects.toMatchObject(taken);
    await expect(join({ room: 'a', slot: 0, token: other.token })).rejects.toThrow('another slot');
    expect((await join({ room: 'a' })).slot).toBe(2);
    expect((await join({ room: 'a', token: first.token })).slot).toBe(0);
  });

  test('stays with a client that answers, when others come with a copy of its token', async () => {
    const { join } = await start();
    const first = await join({ room: 'a' });
    const copies = await Promise.all([1, 2].map(() => join({ room: 'a', token: first.token })));
    expect(copies.map(({ slot }) => slot).sort()).toEqual([1, 2]);
    expect(new Set([first, ...copies].map(({ token }) => token)).size).toBe(3);
    copies[0].send(0, Uint8Array.of(7));
    await until(() => expect([...first.receive()]).toEqual([{ from: copies[0].slot, bytes: Uint8Array.of(7) }]));
  });

  test.each(['stays silent', 'closes'])('goes to its token if the client that has it %s', async (fate) => {
    const { raw, join } = await start();
    const { socket, messages } = await raw({ room: 'a' });
    socket.pause();
    const joining = join({ room: 'a', token: messages[0].token });
    if (fate === 'closes') await setTimeout(100).then(() => socket.terminate());
    expect((await joining).slot).toBe(0);
    socket.terminate();
  });

  test('goes to the newer of two connections that ask for it with its token, and the older stays out', async () => {
    const { join } = await start();
    const older = await join({ room: 'a' });
    const newer = await join({ room: 'a', slot: 0, token: older.token });
    await until(() => expect(older.error?.message).toContain('Another connection'));
    for (let frame = 0; frame < 200; frame++) older.receive();
    (await join({ room: 'a' })).send(0, Uint8Array.of(7));
    await until(() => expect([...newer.receive()]).toEqual([{ from: 1, bytes: Uint8Array.of(7) }]));
  });

  test('is freed in time', async () => {
    const { join } = await start({ holdSeconds: 0 });
    const [first] = [await join({ room: 'a' }), await join({ room: 'a' })];
    first.close();
    await vi.waitFor(() => join({ room: 'a', slot: 0 }), { timeout: 20_000, interval: 200 });
  });

  test('gives way to newcomers once its room is empty, and is kept if none takes it', async () => {
    const { raw, join } = await start();
    const past = [await raw({ room: 'a' }), await raw({ room: 'a' }), await raw({ room: 'a' })];
    await Promise.all(past.map(leave));
    const [first, , third] = past.map(({ messages }) => messages[0].token);
    expect([(await join({ room: 'a' })).slot, (await join({ room: 'a' })).slot]).toEqual([0, 1]);
    expect((await join({ room: 'a', token: third })).slot).toBe(2);
    await expect(join({ room: 'a', slot: 0, token: first })).rejects.toThrow('Slot 0 is taken');
    expect((await join({ room: 'a', token: first })).slot).toBe(3);
  });

  test('gives way when only a host and spectators are left, and not while a player is there', async () => {
    const { raw, join } = await start();
    await join({ room: 'a', slot: 63 });
    await join({ room: 'a', slot: 40 });
    for (let visit = 0; visit < 3; visit++) {
      const visitor = await raw({ room: 'a' });
      expect(visitor.messages[0].slot).toBe(0);
      await leave(visitor);
    }
    const [, dropped] = [await join({ room: 'a' }), await raw({ room: 'a' })];
    await leave(dropped);
    expect((await join({ room: 'a' })).slot).toBe(2);
    for (const slot of [0, 1, 40, 63]) await expect(join({ room: 'a', slot })).rejects.toThrow('is taken');
    expect((await join({ room: 'a', token: dropped.messages[0].token })).slot).toBe(1);
  });

  test("stays held for a host whose spectators wait, and for a player when a spectator's slot is asked for", async () => {
    const { raw, join } = await start();
    await join({ room: 'a', slot: 40 });
    const [host, first, second] = [
      await raw({ room: 'a', slot: 63 }),
      await raw({ room: 'a' }),
      await raw({ room: 'a' }),
    ];
    for (const client of [host, first, second]) await leave(client);
    await join({ room: 'a', slot: 41 });
    const back = await raw({ room: 'a', token: first.messages[0].token });
    await expect(join({ room: 'a', slot: 1 })).rejects.toThrow('is taken');
    await leave(back);
    expect((await join({ room: 'a' })).slot).toBe(0);
    await expect(join({ room: 'a', slot: 63 })).rejects.toThrow('is taken');
  });

  test("gives way in a full room if it is a spectator's, and never if it is a player's or the host's", async () => {
    const { raw, join } = await start();
    const [host, all] = [await raw({ room: 'a', slot: 63 }), []];
    while (all.length < 63) all.push(await raw({ room: 'a' }));
    for (const client of [host, all[31], all[50], all[32]]) await leave(client);
    expect([(await join({ room: 'a' })).slot, (await join({ room: 'a' })).slot]).toEqual([50, 32]);
    await expect(join({ room: 'a' })).rejects.toThrow('The room is full');
    for (const slot of [31, 63]) await expect(join({ room: 'a', slot })).rejects.toThrow('is taken');
    expect((await join({ room: 'a', token: host.messages[0].token })).slot).toBe(63);
  });
});

test('empty rooms give way to new ones, the longest empty first, and rooms in use do not', async () => {
  const { raw, join } = await start({ maxRooms: 3 });
  await join({ room: 'in use' });
  const tokens = [];
  for (let room = 0; room < 10; room++) {
    const visitor = await raw({ room: `${room}`, slot: 5 });
    tokens.push(visitor.messages[0].token);
    await leave(visitor);
  }
  expect((await join({ room: '8', token: tokens[8] })).slot).toBe(5);
  expect((await join({ room: '7', token: tokens[7] })).slot).toBe(0);
  await expect(join({ room: 'more' })).rejects.toThrow('no room to spare');
});

describe('who has gone', () => {
  const gone = (from) => ({ from, bytes: new Uint8Array(0), gone: true });
  async function hear(transport, count) {
    const heard = [];
    await until(() => expect(heard.push(...transport.receive())).toBeGreaterThanOrEqual(count));
    return heard;
  }

  test('is told after its last packet, and to those who come later', async () => {
    const { join } = await start();
    const [stayer, leaver] = [await join({ room: 'a' }), await join({ room: 'a' })];
    leaver.send(0, new Uint8Array(0));
    leaver.send(0, Uint8Array.of(7));
    leaver.close();
    expect(await hear(stayer, 2)).toEqual([{ from: 1, bytes: Uint8Array.of(7) }, gone(1)]);
    expect(await hear(await join({ room: 'a' }), 1)).toEqual([gone(1)]);
  });

  test.each([
    ['was told', [0, 1], [gone(0), gone(1)]],
    ['was not told', [1, 0], [gone(1)]],
  ])('learns on its return whether another %s', async (_, order, expected) => {
    const { relay } = await start();
    const sockets = [];
    const open = () => sockets[sockets.push(new WebSocket(relay.url)) - 1];
    const returner = await WebSocketTransport.join(open, { room: 'a' });
    await WebSocketTransport.join(open, { room: 'a' });
    sockets[0].removeAllListeners('message');
    for (const slot of order) await leave({ socket: sockets[slot], closed: once(sockets[slot], 'close') });
    expect(await hear(returner, expected.length)).toEqual(expected);
    returner.close();
  });
});

describe('its limits', () => {
  test.each([
    ['{', 'first message'],
    ['null', 'first message'],
    [Uint8Array.of(0, 1), 'first message'],
    [{ relay: 2, room: 'a' }, 'relay protocol 1'],
    [{ room: 'ü'.repeat(101) }, 'room must be'],
    [{ room: 'a', slot: 64 }, 'slot must be'],
    [{ room: 'a', token: 'short' }, 'token must be'],
  ])('refuse the first message %j', async (first, reason) => {
    const { raw } = await start();
    expect(await (await raw(first)).closed).toMatch(new RegExp(`^4000 .*${reason}`));
  });

  test('close on a message past 2 KiB, on a flood, and on a 65th client', async () => {
    const { raw, join } = await start({ maxRate: 20 });
    const [calm, large, flooding] = [await raw({ room: 'a' }), await raw({ room: 'a' }), await raw({ room: 'a' })];
    large.socket.send(new Uint8Array(2049));
    expect(await large.closed).toMatch(/^1009/);
    for (let count = 0; count < 2000; count++) flooding.socket.send(Uint8Array.of(0, 1));
    expect(await flooding.closed).toBe('4001 Too many messages were sent.');
    expect(calm.messages.length).toBeLessThan(100);
    await Promise.all(Array.from({ length: 61 }, () => join({ room: 'a' })));
    await expect(join({ room: 'a' })).rejects.toThrow('The room is full');
  });

  test('let a host speak to a full room at four times the rate', async () => {
    const { raw } = await start({ maxRate: 100 });
    const [host, others] = [await raw({ room: 'a', slot: 63 }), []];
    while (others.length < 63) others.push(await raw({ room: 'a' }));
    for (let count = 0; count < 6 * 63; count++) host.socket.send(Uint8Array.of(count % 63, 1));
    await until(() => expect(others.map(({ messages }) => messages.length)).toEqual(others.map(() => 7)));
  });

  test('drop what a receiver is too slow for, from the sender who floods it', async () => {
    const { raw } = await start({ maxRate: 1_000_000 });
    const [slow, watcher, sender] = [await raw({ room: 'a' }), await raw({ room: 'a' }), await raw({ room: 'a' })];
    const received = [0, 0, 0];
    slow.socket.removeAllListeners('message').on('message', ([from]) => received[from]++);
    slow.socket.pause();
    // 40 MB, which is more than the system's own buffers take.
    for (let count = 0; count < 20_000; count++) sender.socket.send(new Uint8Array(2000));
    sender.socket.send(Uint8Array.of(1, 0));
    await until(() => expect(watcher.messages).toHaveLength(2));
    for (const to of [0, 0, 0, 2]) watcher.socket.send(Uint8Array.of(to, 0));
    await until(() => expect(sender.messages).toHaveLength(2));
    slow.socket.resume();
    slow.socket.close();
    await slow.closed;
    expect(received[1]).toBe(3);
    expect(received[2]).toBeGreaterThan(100);
    expect(received[2]).toBeLessThan(15_000);
  });
});

test('failures to listen and to connect say why', async () => {
  const { relay, join } = await start();
  const inUse = { code: 'network-error', message: expect.stringContaining('in use') };
  await expect(startRelay({ port: relay.port })).rejects.toMatchObject(inUse);
  await expect(startRelay({ host: '' })).rejects.toThrow('host must be');
  await expect(join({ room: '' })).rejects.toThrow('room must be');
  await expect(WebSocketTransport.join(() => new WebSocket('nonsense'), { room: 'a' })).rejects.toThrow('No socket');
  await relay.close();
  await expect(join({ room: 'a' })).rejects.toThrow('cannot be reached');
});
