import assert from 'node:assert/strict';
import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { after, test } from 'node:test';
import { Client } from '@colyseus/sdk';
import { Replay } from 'cairn-physics';
import { ColyseusTransport } from 'cairn-physics/colyseus';
import { Session } from 'cairn-physics/net';
import carball from '../../examples/carball/game.js';
import game from '../../examples/colyseus/game.js';
import { play } from '../../examples/colyseus/player.js';
import { freePort, playOn, unload, until } from './support.js';

const folder = mkdtempSync(join(tmpdir(), 'cairn-colyseus-'));
const children = [];
after(() => {
  for (const child of children) child.kill('SIGKILL');
  rmSync(folder, { recursive: true });
});

function start(command, args, env = {}) {
  const child = spawn(command, args, { env: { ...process.env, ...env }, stdio: ['ignore', 'pipe', 'inherit'] });
  children.push(child);
  const lines = [];
  createInterface(child.stdout).on('line', (line) => lines.push(line));
  return { child, lines, exit: once(child, 'exit').then(([code]) => code) };
}

/** Stands where a load balancer would, so that connections can be cut. */
async function startProxy(port) {
  const sockets = new Set();
  const server = createServer({ noDelay: true }, (near) => {
    const far = connect({ port, host: '127.0.0.1', noDelay: true });
    sockets.add(near);
    near.pipe(far).pipe(near);
    for (const socket of [near, far]) {
      socket.on('error', () => {}).on('close', () => [near, far].map((end) => end.destroy()));
    }
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  return { address: `127.0.0.1:${server.address().port}`, sockets };
}

async function startServer(redisPort) {
  const port = await freePort();
  const proxy = await startProxy(port);
  const run = start(process.execPath, ['--import', 'tsx', 'examples/colyseus/server.ts'], {
    HOST: '127.0.0.1',
    PORT: `${port}`,
    PUBLIC_ADDRESS: proxy.address,
    REDIS_URL: `redis://127.0.0.1:${redisPort}`,
    MATCHES: join(folder, 'matches'),
  });
  await until(() => run.lines.some((line) => line.includes('listening')));
  const saved = () => run.lines.filter((line) => line.startsWith('{"room"')).map((line) => JSON.parse(line));
  return { ...run, proxy, saved, client: new Client(`http://127.0.0.1:${port}`) };
}

test('two processes that share Redis host six matches, through a lost link and a reload', async () => {
  const redisPort = await freePort();
  const redis = start('redis-server', ['--bind', '127.0.0.1', '--port', `${redisPort}`, '--save', '', '--dir', folder]);
  await until(() => redis.lines.some((line) => line.includes('Ready to accept connections')));
  const servers = [await startServer(redisPort), await startServer(redisPort)];
  const publishedRooms = () =>
    spawnSync('redis-cli', ['-p', `${redisPort}`, 'hvals', 'roomcount'], { encoding: 'utf8' })
      .stdout.split('\n')
      .reduce((sum, line) => sum + Number(line.split(',')[0]), 0);

  // The two players of a match ask different processes, so only Redis can bring them together.
  const matches = [];
  for (let count = 0; count < 6; count++) {
    const players = [];
    for (const { client } of servers) players.push(await play(await client.joinOrCreate('shove', { players: 2 })));
    const { roomId, connection } = players[0].room;
    assert.equal(players[1].room.roomId, roomId);
    assert.deepEqual(
      players.map(({ transport }) => transport.seat),
      [0, 1].map((localPlayer) => ({ seed: roomId, players: 2, host: 63, localPlayer })),
    );
    matches.push({ roomId, players, server: servers.find(({ proxy }) => connection.url.includes(proxy.address)) });
    // Colyseus puts a room in the process that has the fewest, by counts that each publishes once a second at most.
    await until(() => publishedRooms() === matches.length);
  }
  const [first, second] = servers.map((server) => matches.filter((match) => match.server === server));
  assert.ok(first.length >= 2 && second.length >= 2, `${first.length} and ${second.length} matches`);
  const everyone = () => matches.flatMap(({ players }) => players);
  await Promise.all(matches.map(({ players }) => playOn(players, 90)));

  // All of the first process's clients lose their sockets, and Colyseus brings them back to their sessions.
  const cutOff = first.flatMap(({ players }) => players);
  const errors = cutOff.map(({ room, transport }) => new Promise((done) => room.onDrop(() => done(transport.error))));
  const returns = cutOff.map(({ room }) => new Promise((done) => room.onReconnect(done)));
  for (const socket of servers[0].proxy.sockets) socket.destroy();
  for (const error of await Promise.all(errors)) assert.equal(error.code, 'network-error');
  await Promise.all(returns);

  // One of the second's reloads, and comes back by way of the other process. Its partner plays on meanwhile.
  const reloaded = second[0];
  const [before, partner] = reloaded.players;
  const notices = [];
  for (const name of ['leave', 'join']) partner.session.on(name, (notice) => notices.push({ name, ...notice }));
  const token = unload(before);
  const left = await until(() => notices.find(({ name, player }) => name === 'leave' && player === 0));
  await playOn([partner], 30);
  reloaded.players[0] = await play(await servers[0].client.reconnect(token));
  assert.equal(reloaded.players[0].transport.seat.localPlayer, 0);
  const back = await until(() =>
    notices.find(({ name, player, tick }) => name === 'join' && player === 0 && tick > left.tick),
  );
  await Promise.all(matches.map(({ players }) => playOn(players, 120)));
  assert.ok(everyone().some(({ session }) => session.stats.rollbacks > 0));

  // The first process's matches end as their players leave, and the second's as it is stopped.
  await Promise.all(cutOff.map(({ room }) => room.leave()));
  await until(() => servers[0].saved().length === first.length);
  for (const { child } of servers) child.kill('SIGTERM');
  assert.deepEqual(await Promise.all(servers.map(({ exit }) => exit)), [0, 0]);
  await until(() => servers[1].saved().length === second.length);
  await until(() => everyone().every(({ transport }) => transport.error?.message.includes('has ended')));

  assert.equal(readdirSync(join(folder, 'matches')).length, 6);
  const args = ['verify', join(folder, 'matches'), '--game', 'examples/colyseus/game.ts', '--from-setup'];
  const verified = spawnSync('node_modules/.bin/cairn', args, { encoding: 'utf8' });
  assert.equal(verified.status, 0, verified.stdout + verified.stderr);
  for (const { roomId, players, server } of matches) {
    const replay = Replay.parse(readFileSync(server.saved().find(({ room }) => room === roomId).file));
    const playback = replay.play({ game });
    const [hashes, inputs] = [new Map(), new Map()];
    while (playback.step()) {
      hashes.set(playback.tick, playback.simulation.hash());
      inputs.set(playback.tick, playback.inputs);
    }
    for (const [player, { session }] of players.entries()) {
      assert.equal(hashes.get(session.confirmedTick), session.confirmedHash);
      // Each was steering again near the end.
      const last = Array.from({ length: 60 }, (_, ago) => inputs.get(session.confirmedTick - ago)[player]?.x);
      assert.ok(new Set(last).size > 2, `${last}`);
    }
    if (roomId !== reloaded.roomId) continue;
    const isPresent = [left.tick - 1, left.tick, back.tick - 1, back.tick].map((tick) => inputs.get(tick)[0] !== null);
    assert.deepEqual(isPresent, [true, false, false, true]);
  }
});

test('the server hosts carball, to a goal and the same hash', async (context) => {
  const env = { HOST: '127.0.0.1', PORT: `${await freePort()}`, REDIS_URL: '' };
  const { lines } = start(process.execPath, ['--import', 'tsx', 'examples/colyseus/server.ts'], env);
  const { listening } = JSON.parse(await until(() => lines.find((line) => line.includes('listening'))));
  const players = [];
  for (const input of [{ throttle: 1, boost: true }, {}]) {
    const room = await new Client(listening).joinOrCreate('carball');
    const transport = await ColyseusTransport.join(room);
    const session = new Session(carball, { ...transport.seat, transport });
    const [goals, hashes] = [[], new Map()];
    const timer = setInterval(() => {
      goals.push(...session.update(performance.now(), input).confirmed.filter(({ type }) => type === 'goal'));
      hashes.set(session.confirmedTick, session.confirmedHash);
    }, 16);
    context.after(() => clearInterval(timer));
    players.push({ room, goals, hashes });
  }
  const [blue, orange] = players;
  const goal = await until(() => orange.goals.find(({ team }) => team === 0));
  const tick = await until(() => [...blue.hashes.keys()].find((at) => at > goal.tick && orange.hashes.has(at)));
  assert.equal(blue.hashes.get(tick), orange.hashes.get(tick));
  assert.deepEqual(
    blue.goals.find((one) => one.tick === goal.tick),
    goal,
  );
  await Promise.all(players.map(({ room }) => room.leave()));
});
