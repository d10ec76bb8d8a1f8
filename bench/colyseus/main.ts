// Measures what hosted matches cost a Colyseus process, in real time and on loopback. Run it as `npm run bench:host`.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { cpus } from 'node:os';
import { setTimeout } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Client } from '@colyseus/sdk';
import { play } from '../../examples/colyseus/player.js';
import { figure, percent } from '../figures.js';
import type { Sample } from './server.js';

/** All run in this process, which one core must carry. */
const CLIENTS = 32;
const WARM_UP_SECONDS = 10;
const LEAST_TICK_RATE = 58;

const { values } = parseArgs({ options: { seconds: { type: 'string', default: '20' } } });
const seconds = Number(values.seconds);
if (!(seconds >= 1 && seconds <= 3600)) throw new Error('--seconds must be from 1 to 3600.');

async function measure(players: number): Promise<string[]> {
  const server = fork(new URL('server.ts', import.meta.url), [`${players}`]);
  const nextSample = async (): Promise<Sample> => (await once(server, 'message'))[0];
  const client = new Client(`http://127.0.0.1:${(await nextSample()).port}`);
  const bots: Awaited<ReturnType<typeof play>>[] = [];
  while (bots.length < CLIENTS) bots.push(await play(await client.joinOrCreate('shove')));

  const sampleAfter = async (wait: number): Promise<Sample & { confirmed: number[] }> => {
    await setTimeout(1000 * wait);
    server.send('sample');
    return { ...(await nextSample()), confirmed: bots.map(({ session }) => session.confirmedTick) };
  };
  const before = await sampleAfter(WARM_UP_SECONDS);
  let drops = 0;
  for (const { session } of bots) session.on('leave', () => drops++);
  const after = await sampleAfter(seconds);
  const rate = (key: keyof Sample): number => (after[key] - before[key]) / (after.seconds - before.seconds);
  const slowest = Math.min(...after.confirmed.map((tick, bot) => tick - before.confirmed[bot]));
  const slowestRate = slowest / (after.seconds - before.seconds);
  if (drops > 0 || slowestRate < LEAST_TICK_RATE || bots.some(({ session }) => session.status !== 'running')) {
    console.error(`Not all kept up in matches of ${players}, so that row is void. Is the machine busy?`);
    process.exitCode = 1;
  }
  await Promise.all(bots.map(({ room }) => room.leave()));
  server.disconnect();
  await once(server, 'exit');

  const matches = CLIENTS / players;
  const figures = [matches / rate('cpuSeconds'), rate('bytesOut') / CLIENTS, rate('bytesIn') / CLIENTS];
  return [
    `${players}`,
    `${matches}`,
    percent(rate('cpuSeconds')),
    ...[...figures, rate('ticks') / matches].map(figure),
  ];
}

const HEADING = ['Players', 'Matches run', 'Of a core', 'Matches a core', 'B/s to a player', 'B/s from one', 'Ticks/s'];
const print = (cells: string[]): void =>
  console.log(`| ${cells.map((cell, column) => cell.padEnd(HEADING[column].length)).join(' | ')} |`);

console.log(`${cpus()[0].model}, Node ${process.versions.node}`);
print(HEADING);
print(HEADING.map((title) => '-'.repeat(title.length)));
for (const players of [2, 8, 32]) print(await measure(players));
