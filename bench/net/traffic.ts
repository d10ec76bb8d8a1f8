import type { Game } from 'cairn-physics';
import { quarry } from '../../src/scenes/quarry.js';
import { type Figure, printRow } from '../mergesplit/report.js';
import { HANDS } from './hands.js';
import { Match, type Setup } from './match.js';

const NETWORKS = {
  '30 ms': { delay: 10, jitter: 10 },
  '100 ms, 5% loss': { delay: 40, jitter: 20, loss: 0.05 },
  '300 ms, 25% loss': { delay: 130, jitter: 40, loss: 0.25 },
};
const MAX_BYTES_A_SECOND = 4000;
const WIDTHS = [18, 8, 8, 9, 14, 8];

export function measureTraffic(rocks: number, seconds: number): Figure[] {
  printRow(['Round trip', 'hands', 'players', 'frames/s', 'B/s to a peer', 'ticks/s', 'rollbacks/s'], WIDTHS);
  const measure = (network: keyof typeof NETWORKS, hands: keyof typeof HANDS, other: Partial<Setup> = {}): number => {
    const setup = { players: 2, frameRate: 60, conditions: NETWORKS[network], hands: HANDS[hands], ...other };
    const match = new Match({ game: quarry as unknown as Game, config: { rocks }, ...setup });
    match.play(seconds);
    const { players, frameRate } = setup;
    const perSecond = (count: number): string => (count / seconds).toFixed(0);
    const stats = match.sessions.map((session) => session.stats);
    const bytes = Math.max(...stats.map(({ bytesSent }) => bytesSent)) / (players - 1);
    const rollbacks = stats.slice(0, 2).map((own) => perSecond(own.rollbacks));
    const counts = [perSecond(bytes), perSecond(match.sessions[0].confirmedTick), rollbacks.join(' and ')];
    printRow([network, hands, `${players}`, `${frameRate}`, ...counts], WIDTHS);
    return bytes / seconds;
  };
  const networks = Object.keys(NETWORKS) as (keyof typeof NETWORKS)[];
  const most = Math.max(
    ...networks.flatMap((network) => [measure(network, 'keys'), measure(network, 'sticks')]),
    measure('300 ms, 25% loss', 'noise'),
    measure('100 ms, 5% loss', 'sticks', { frameRate: 144 }),
    measure('100 ms, 5% loss', 'sticks', { players: 8 }),
  );
  const [measured, target] = [`${most.toFixed(0)} B/s at most`, `under ${MAX_BYTES_A_SECOND} B/s`];
  return [{ name: 'Traffic to each peer', measured, target, passes: most < MAX_BYTES_A_SECOND }];
}
