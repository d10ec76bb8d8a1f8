// Measures what hosted matches cost a Colyseus process, over loopback. Run it as `npm run bench:host`.
// 32 sessions need more than a core, so this process and the server take turns, frame by frame, on a simulated clock.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { cpus } from 'node:os';
import { setImmediate } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Client } from '@colyseus/sdk';
import { ColyseusTransport } from 'cairn-physics/colyseus';
import { Session } from 'cairn-physics/net';
import game from '../../examples/colyseus/game.js';
import { steer } from '../../examples/colyseus/player.js';
import { figure, percent } from '../figures.js';
import type { Sample } from './server.js';

const CLIENTS = 32;
const FRAME_RATE = 60;
const WARM_UP_SECONDS = 10;

const { values } = parseArgs({ options: { seconds: { type: 'string', default: '10' } } });
const seconds = Number(values.seconds);
if (!(seconds >= 1 && seconds <= 3600)) throw new Error('--seconds must be from 1 to 3600.');

async function measure(players: number): Promise<string[]> {
  const server = fork(new URL('server.ts', import.meta.url), [`${players}`]);
  const nextSample = async (): Promise<Sample> => (await once(server, 'message'))[0];
  let sample = await nextSample();
  const client = new Client(`http://127.0.0.1:${sample.port}`);
  const bots = [];
  while (bots.length < CLIENTS) {
    const room = await client.joinOrCreate('shove');
    const transport = await ColyseusTransport.join(room);
    bots.push({ room, session: new Session(game, { ...transport.seat, transport }) });
  }
  const sessions = bots.map(({ session }) => session);

  let now = 0;
  const play = async (time: number): Promise<Sample> => {
    for (let frame = 0; frame < time * FRAME_RATE; frame++) {
      now += 1000 / FRAME_RATE;
      for (const [bot, session] of sessions.entries()) session.update(now, steer(now, bot));
      server.send(now);
      sample = await nextSample();
      await setImmediate();
    }
    return sample;
  };
  const before = await play(WARM_UP_SECONDS);
  let drops = 0;
  for (const session of sessions) session.on('leave', () => drops++);
  const after = await play(seconds);
  if (drops > 0 || sessions.some(({ status }) => status !== 'running')) throw new Error('Not all were playing.');
  await Promise.all(bots.map(({ room }) => room.leave()));
  server.disconnect();
  await once(server, 'exit');

  const rate = (key: keyof Sample): number => (after[key] - before[key]) / seconds;
  const [matches, load] = [CLIENTS / players, rate('cpuSeconds')];
  const figures = [matches / load, rate('bytesOut') / CLIENTS, rate('bytesIn') / CLIENTS, rate('ticks') / matches];
  return [`${players}`, `${matches}`, percent(load), ...figures.map(figure)];
}

const HEADING = ['Players', 'Matches run', 'Of a core', 'Matches a core', 'B/s to a player', 'B/s from one', 'Ticks/s'];
const print = (cells: string[]): void =>
  console.log(`| ${cells.map((cell, column) => cell.padEnd(HEADING[column].length)).join(' | ')} |`);

console.log(`${cpus()[0].model}, Node ${process.versions.node}`);
print(HEADING);
print(HEADING.map((title) => '-'.repeat(title.length)));
for (const players of [2, 8, 32]) print(await measure(players));
