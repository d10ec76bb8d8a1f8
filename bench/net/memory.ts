import { crates } from '../../test/net/crates.js';
import { bytesInUse } from '../heap.js';
import { printRow } from '../mergesplit/report.js';
import { HANDS } from './hands.js';
import { Match } from './match.js';

const SAMPLES = 6;
const WIDTHS = [8, 10, 15];

/** Two sessions of a small game that merges and splits all the time. The first sample comes once the session's own history has filled. */
export function measureMemory(minutes: number): void {
  const conditions = { delay: 25, jitter: 20, loss: 0.05 };
  const match = new Match({ game: crates, players: 2, frameRate: 60, conditions, hands: HANDS.keys });
  console.log();
  printRow(['Minutes', 'ticks', 'recordings MB', 'all else MB'], WIDTHS);
  for (let index = 0; index < SAMPLES; index++) {
    match.play((60 * minutes) / SAMPLES);
    const recorded = match.sessions.reduce((sum, { stats }) => sum + stats.recordedBytes, 0) / 1e6;
    const other = bytesInUse() / 1e6 - recorded;
    const time = ((minutes * (index + 1)) / SAMPLES).toFixed(0);
    printRow([time, `${match.sessions[0].confirmedTick}`, recorded.toFixed(2), other.toFixed(2)], WIDTHS);
  }
}
