import assert from 'node:assert/strict';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { after, mock, test } from 'node:test';
import { matchMaker, Room, Server } from '@colyseus/core';
import { Client } from '@colyseus/sdk';
import { WebSocketTransport } from '@colyseus/ws-transport';
import { defineGame } from 'cairn-physics';
import { ColyseusTransport, hostRoom } from 'cairn-physics/colyseus';
import { Session } from 'cairn-physics/net';
import { freePort, playOn, unload, until } from './support.js';

const folder = mkdtempSync(join(tmpdir(), 'cairn-colyseus-'));
process.env.MATCHES = join(folder, 'matches');
const { Match } = await import('../../examples/colyseus/room.js');

const game = defineGame({
  name: 'tally',
  input: { add: 'button' },
  actions: { say: { text: { maxLength: 20 } } },
  setup: () => ({ tally: 0, said: [] }),
  update(world, state, inputs, { config, actions, emit }) {
    if (world.tick === config?.failAt) throw new Error('The game has a bug.');
    for (const { add } of inputs) state.tally += Number(add);
    for (const { player, text } of actions) state.said.push(`${player}: ${text}`);
    if (actions.length > 0) emit({ type: 'spoke' });
  },
});

const quiet = Object.fromEntries(['debug', 'error', 'info', 'trace', 'warn'].map((level) => [level, () => {}]));
const server = new Server({
  transport: new WebSocketTransport(),
  greet: false,
  gracefullyShutdown: false,
  logger: quiet,
});
class Tally extends hostRoom(Room, game, (sent) => sent) {
  seen = [];
  onGameEvent({ type }) {
    this.seen.push(type);
  }
}
const caught = [];
server.define('tally', Tally);
server.define(
  'careful',
  class extends Tally {
    onUncaughtException(error) {
      caught.push(error.message);
    }
  },
);
server.define('plain', class extends Room {});
server.define(
  'named',
  class extends Match {
    onDispose() {
      Object.defineProperty(this, 'roomId', { value: '../escaped' });
      return super.onDispose();
    }
  },
);
const port = await freePort();
await server.listen(port, '127.0.0.1');
const client = new Client(`http://127.0.0.1:${port}`);
after(async () => {
  await server.gracefullyShutdown(false);
  rmSync(folder, { recursive: true });
});

async function play(joining, ownGame = game, input = { add: true }) {
  const room = await joining;
  const transport = await ColyseusTransport.join(room);
  const session = new Session(ownGame, { ...transport.seat, transport });
  const timer = setInterval(() => session.update(performance.now(), input), 16);
  room.onLeave(() => clearInterval(timer));
  return { room, transport, session, hosted: matchMaker.getLocalRoomById(room.roomId) };
}

const leave = (...players) => Promise.all(players.map(({ room }) => room.leave()));

test("players and a spectator get the room's seed and config, and an action reaches them once", async () => {
  const config = { z: 1, a: { 2: 'ü', b: [null] } };
  const first = await play(client.create('tally', { players: 2, spectators: 1, seed: 's', config }));
  const another = () => play(client.joinById(first.room.roomId));
  const all = [first, await another(), await another()];
  await assert.rejects(another(), /locked/);
  assert.equal(
    JSON.stringify(all[2].transport.seat),
    JSON.stringify({ seed: 's', players: 2, config, host: 63, spectator: 2 }),
  );
  assert.deepEqual(first.hosted.clients.map((one) => first.hosted.slotOf(one)).join(), '0,1,2');
  await playOn(all, 30);
  all[1].session.send('say', { text: 'hello' });
  await until(() => all.every(({ session }) => session.confirmedState.said.length > 0));
  await playOn(all, 30);
  for (const { session } of all) assert.deepEqual(session.confirmedState.said, ['1: hello']);
  assert.deepEqual(first.hosted.seen, ['spoke']);
  await leave(...all);
});

test('the last player can reload, and nobody takes the seat meanwhile', async () => {
  const before = await play(client.create('tally', { players: 1 }));
  await playOn([before], 30);
  const token = unload(before);
  await until(() => before.hosted.clients.length === 0);
  await assert.rejects(client.joinById(before.room.roomId), /locked/);
  const back = await play(client.reconnect(token));
  const { tally } = before.hosted.host.simulation.state;
  await until(() => back.session.confirmedState.tally > tally + 10);
  await leave(back);
});

test('a seat is freed when its time is up, and a kick does not pass to the newcomer', async () => {
  const first = await play(client.create('tally', { players: 2, holdSeconds: 0.1 }));
  const second = await play(client.joinById(first.room.roomId));
  await playOn([first, second], 10);
  first.hosted.host.kick(0);
  unload(first);
  await until(() => !first.hosted.locked);
  const joins = [];
  second.session.on('join', ({ player }) => joins.push(player));
  const newcomer = await play(client.joinById(first.room.roomId));
  assert.equal(newcomer.transport.seat.localPlayer, 0);
  await until(() => joins.includes(0));
  await leave(second, newcomer);
});

test('a client that sends rubbish is ignored, one that floods is cut off, and the other plays on', async () => {
  const calm = await play(client.create('tally', { players: 2, startTimeout: 0 }));
  const room = await client.joinById(calm.room.roomId);
  const transport = await ColyseusTransport.join(room);
  for (const length of [0, 1, 50, 1200, 3000]) room.sendBytes('cairn', new Uint8Array(length).fill(length));
  // Under this name Colyseus hands any value to the listener for bytes.
  for (const message of [undefined, null, 'text']) room.send('_$bcairn', message);
  await playOn([calm], 30);
  assert.equal(transport.error, undefined);
  for (let count = 0; count < 10_000; count++) room.sendBytes('cairn', Uint8Array.of(count));
  await until(() => calm.hosted.clients.length === 1);
  await playOn([calm], 30);
  await leave(calm);
});

test('a game that throws ends its own match alone, is reported, and leaves a replay', async () => {
  const logged = mock.method(console, 'error', () => {});
  const sound = await play(client.create('tally', { players: 1 }));
  for (const name of ['tally', 'careful']) {
    const room = await client.create(name, { players: 1, startTimeout: 0, config: { failAt: 30 } });
    const { host } = matchMaker.getLocalRoomById(room.roomId);
    assert.equal(await new Promise((done) => room.onLeave(done)), 4002);
    assert.match(host.replay().verify({ game }).message, /30 ticks agree/);
  }
  const printed = logged.mock.calls.map((call) => call.arguments.at(-1).message);
  for (const messages of [printed, caught]) assert.match(messages.join('\n'), /^.*The game has a bug\.$/);
  logged.mock.restore();
  await playOn([sound], 10);
  await leave(sound);
});

test('bad options and the wrong kind of room are refused with the cause', async () => {
  for (const players of [0, 33, '2', null])
    await assert.rejects(client.create('named', { players }), /players must be/);
  await assert.rejects(client.create('tally', { players: 32, spectators: 32 }), /spectators must be/);
  assert.throws(() => hostRoom(Server, game, { players: 2 }), /Room must be/);
  assert.throws(() => hostRoom(Room, game, { player: 2 }), /player/);
  await assert.rejects(ColyseusTransport.join(client), /room must be/);
  await assert.rejects(ColyseusTransport.join(await client.create('plain')), /made by hostRoom/);
});

test("the example's file is not named by the room", async () => {
  const { default: shove } = await import('../../examples/colyseus/game.js');
  const player = await play(client.create('named', { players: 1 }), shove, {});
  await playOn([player], 10);
  await leave(player);
  await until(() => readdirSync(folder, { recursive: true }).some((name) => name.endsWith('.cairn')));
  assert.match(readdirSync(folder, { recursive: true }).join(), /^matches,matches.[\da-f-]{36}\.cairn$/);
});
