import type { Game } from 'cairn-physics';
import { quarry } from '../../src/scenes/quarry.js';
import { printRow } from '../mergesplit/report.js';
import { HANDS } from './hands.js';
import { Match, type Setup } from './match.js';

const NETWORKS = {
  '30 ms': { delay: 10, jitter: 10 },
  '100 ms, 5% loss': { delay: 40, jitter: 20, loss: 0.05 },
  '300 ms, 25% loss': { delay: 130, jitter: 40, loss: 0.25 },
};
/** Seconds in which the players find each other. */
const WARM_UP = 3;
const WIDTHS = [18, 8, 8, 9, 14, 8, 12];

export function measureTraffic(rocks: number, seconds: number): void {
  printRow(
    ['Round trip', 'hands', 'players', 'frames/s', 'B/s to a peer', 'ticks/s', 'unconfirmed', 'rollbacks/s'],
    WIDTHS,
  );
  const measure = (network: keyof typeof NETWORKS, hands: keyof typeof HANDS, other: Partial<Setup> = {}): void => {
    const setup = { players: 2, frameRate: 60, conditions: NETWORKS[network], hands: HANDS[hands], ...other };
    const match = new Match({ game: quarry as unknown as Game, config: { rocks }, ...setup });
    match.play(WARM_UP);
    const [first] = match.sessions;
    const [before, start] = [match.sessions.map(({ stats }) => stats), first.confirmedTick];
    let unconfirmed = 0;
    match.play(seconds, () => (unconfirmed += first.simulation.tick - first.confirmedTick));
    const { players, frameRate } = setup;
    const perSecond = (count: number): string => (count / seconds).toFixed(0);
    const gain = (key: 'bytesSent' | 'rollbacks'): number[] =>
      match.sessions.map(({ stats }, player) => stats[key] - before[player][key]);
    const counts = [
      perSecond(Math.max(...gain('bytesSent')) / (players - 1)),
      perSecond(first.confirmedTick - start),
      perSecond(unconfirmed / frameRate),
      gain('rollbacks').slice(0, 2).map(perSecond).join(' and '),
    ];
    printRow([network, hands, `${players}`, `${frameRate}`, ...counts], WIDTHS);
  };
  for (const network of Object.keys(NETWORKS) as (keyof typeof NETWORKS)[]) {
    measure(network, 'keys');
    measure(network, 'sticks');
  }
  measure('300 ms, 25% loss', 'noise');
  measure('100 ms, 5% loss', 'sticks', { frameRate: 144 });
  measure('100 ms, 5% loss', 'sticks', { players: 8 });
}
