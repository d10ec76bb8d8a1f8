// Measures what merging saves and what it changes, in the built package. Run it as `npm run bench:mergesplit`.
import { Command, InvalidArgumentError, Option } from 'commander';
import { measureDrops, measureFidelity } from './cargo.js';
import { measureBlade, measureHaul, measureQuarry, measureTractor } from './machines.js';
import { printFigures, printHeading } from './report.js';
import type { Settings } from './run.js';
import { measureOverhead, measureSteady, measureWreck } from './worlds.js';

const PARTS = {
  blade: measureBlade,
  haul: measureHaul,
  tractor: measureTractor,
  quarry: measureQuarry,
  drops: measureDrops,
  fidelity: measureFidelity,
  steady: measureSteady,
  overhead: measureOverhead,
  wreck: measureWreck,
};
type Part = keyof typeof PARTS;

function positive(text: string): number {
  if (!(Number(text) > 0)) throw new InvalidArgumentError('It must be a number above 0.');
  return Number(text);
}

const options = new Command('bench:mergesplit')
  .option('--seeds <count>', 'how many piles to take the mean of', positive, 2)
  .addOption(new Option('--only <parts...>', 'what to measure').choices(Object.keys(PARTS)))
  .option('--scale <share>', 'scales the numbers of bodies, for a quick look', positive, 1)
  .option('--ticks <count>', 'cuts the drives short, for a quick look', positive)
  .parse()
  .opts<{ seeds: number; only?: Part[]; scale: number; ticks?: number }>();

const settings: Settings = {
  seeds: Array.from({ length: Math.ceil(options.seeds) }, (_, index) => `bench ${index + 1}`),
  count: (usual) => Math.ceil(usual * options.scale),
  mostTicks: options.ticks ?? Number.POSITIVE_INFINITY,
};

printHeading();
printFigures((options.only ?? (Object.keys(PARTS) as Part[])).flatMap((part) => PARTS[part](settings)));
console.log(`\nTook ${(performance.now() / 1000).toFixed(0)} s.`);
