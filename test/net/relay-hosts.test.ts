// @module-tag slow
import { setTimeout } from 'node:timers/promises';
import { defineGame } from 'cairn-physics';
import { Host, Session, WebSocketTransport } from 'cairn-physics/net';
import { startRelay } from 'cairn-physics/node';
import { expect, onTestFinished, test, vi } from 'vitest';
import { WebSocket } from 'ws';

const tally = defineGame({
  name: 'tally',
  actions: { add: {}, fail: {} },
  setup: () => ({ count: 0 }),
  update(_world, state, _inputs, { actions }) {
    if (actions.some(({ type }) => type === 'fail')) throw new Error('A fault in the game.');
    state.count += actions.length;
  },
});

async function start(options = {}) {
  const hosts = [];
  const createHost = (seed, transport) => {
    if (seed === 'forbidden') throw new Error('No room has that name.');
    return hosts[hosts.push(new Host(tally, { seed, players: 2, transport, startTimeout: 0 })) - 1];
  };
  const relay = await startRelay({ port: 0, createHost, ...options });
  onTestFinished(() => relay.close());
  const join = (seat) => WebSocketTransport.join(() => new WebSocket(relay.url), seat);
  const sessions = [];
  const until = (check) =>
    vi.waitFor(
      () => {
        for (const session of sessions) session.update(performance.now());
        check();
      },
      { timeout: 60_000, interval: 10 },
    );
  const play = async (room, token?) => {
    const transport = await join({ room, token });
    const session = new Session(tally, {
      seed: room,
      players: 2,
      localPlayer: transport.slot,
      host: 63,
      transport,
      maxRollback: 0,
    });
    sessions.push(session);
    await until(() => expect(session.status).toBe('running'));
    return { transport, session };
  };
  return { relay, hosts, join, play, until };
}

test('each room has a match of its own, which outlasts its last player and the hold on the slot', async () => {
  const { hosts, play, until } = await start({ holdSeconds: 0, emptySeconds: 1000 });
  const [first, other] = [await play('a'), await play('b')];
  first.session.send('add');
  await until(() => expect(first.session.confirmedState.count).toBe(1));
  const leaves = [];
  hosts[0].on('leave', ({ player }) => leaves.push(player));
  first.transport.close();
  const { tick } = hosts[0].simulation;
  // The relay looks for what to free once a second.
  await until(() => expect(hosts[0].simulation.tick).toBeGreaterThan(tick + 90));
  expect(leaves).toEqual([0]);

  const { session } = await play('a', first.transport.token);
  expect([session.confirmedState.count, other.session.confirmedState.count, hosts.length]).toEqual([1, 0, 2]);
  expect(hosts[0].replay().seek(session.confirmedTick, { game: tally }).hash()).toBe(session.confirmedHash);
});

test('a room is freed when it has been empty for its time, and until then counts against the cap', async () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => vi.useRealTimers());
  const { hosts, join } = await start({ maxRooms: 2, emptySeconds: 1000 });
  const [, visitor] = [await join({ room: 'in use' }), await join({ room: 'left' })];
  visitor.close();
  const wait = async (seconds) => {
    await setTimeout(100);
    vi.advanceTimersByTime(1000 * seconds);
    await setTimeout(1100);
  };
  await wait(999);
  await expect(join({ room: 'new' })).rejects.toThrow('no room to spare');
  while (hosts[1].status !== 'closed') await wait(1000);
  await join({ room: 'new' });
  const update = vi.spyOn(hosts[1], 'update');
  await setTimeout(50);
  expect([hosts.map(({ status }) => status === 'closed'), update.mock.calls]).toEqual([[false, true, false], []]);
});

test('a host that is closed ends its room, and so does one whose game throws, but no other', async () => {
  const logged = vi.spyOn(console, 'error').mockImplementation(() => {});
  onTestFinished(() => logged.mockRestore());
  const { relay, hosts, play, until } = await start();
  const [closed, failed, sound] = [await play('a'), await play('b'), await play('c')];
  hosts[0].close();
  await until(() =>
    expect([closed.session.status, closed.transport.error?.message]).toEqual([
      'closed',
      expect.stringMatching(/has ended\.$/),
    ]),
  );
  expect(closed.session.confirmedHash).toBe(hosts[0].simulation.hash());

  failed.session.send('fail');
  await until(() => expect(failed.transport.error?.message).toContain('has ended on an error'));
  expect(logged.mock.calls).toEqual([[expect.any(String), 'b', expect.objectContaining({ code: 'game-error' })]]);

  sound.session.send('add');
  await until(() => expect(sound.session.confirmedState.count).toBe(1));
  await play('a');
  await relay.close();
  expect(hosts.map(({ status }) => status)).toEqual(['closed', 'closed', 'closed', 'closed']);
});

test("no client gets the host's slot, and a room that cannot be made is refused", async () => {
  const { hosts, join } = await start({ maxRooms: 1 });
  await expect(join({ room: 'a', slot: 63 })).rejects.toThrow("Slot 63 is the host's");
  await expect(join({ room: 'forbidden' })).rejects.toThrow('No room has that name.');
  expect(hosts).toEqual([]);
  await Promise.all(Array.from({ length: 63 }, () => join({ room: 'a' })));
  await expect(join({ room: 'a' })).rejects.toThrow('The room is full');

  const careless = await start({ createHost: () => {} });
  await expect(careless.join({ room: 'a' })).rejects.toThrow('The result of createHost must be a Host');
  await expect(start({ createHost: 'tally' })).rejects.toThrow('createHost must be');
  await expect(start({ emptySeconds: -1 })).rejects.toThrow('emptySeconds must be');
});
