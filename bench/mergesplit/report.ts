import { mean, percent } from '../figures.js';
import type { Sample } from './run.js';

export interface Figure {
  readonly name: string;
  readonly measured: string;
}

export function meanOf(samples: readonly Sample[], key: 'step' | 'tick' | 'merged'): number {
  return mean(samples.map((sample) => sample[key]));
}

export function printRow(cells: readonly string[], widths: readonly number[]): void {
  console.log(cells.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  '));
}

const WIDTHS = [22, 6, 8, 8, 7];

export function printHeading(): void {
  printRow(['Means over the seeds', 'ticks', 'step ms', 'tick ms', 'merged', 'splits a run'], WIDTHS);
}

/** `runs` has the samples of each seed. */
export function printRuns(name: string, runs: readonly (readonly Sample[])[]): void {
  const samples = runs.flat();
  const counts = new Map<string, number>();
  for (const reason of samples.flatMap(({ splits }) => splits)) counts.set(reason, (counts.get(reason) ?? 0) + 1);
  const perRun = (total: number): string => (total / runs.length).toFixed(0);
  const splits = [...counts].sort().map(([reason, count]) => `${reason} ${perRun(count)}`);
  const times = [meanOf(samples, 'step').toFixed(3), meanOf(samples, 'tick').toFixed(3)];
  printRow([name, perRun(samples.length), ...times, percent(meanOf(samples, 'merged')), splits.join(', ')], WIDTHS);
}

export function printFigures(figures: readonly Figure[]): void {
  const width = Math.max(...figures.map(({ name }) => name.length));
  console.log();
  for (const { name, measured } of figures) printRow([name, measured], [width]);
}
