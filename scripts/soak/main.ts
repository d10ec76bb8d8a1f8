// Runs random scenes at the ends of the documented ranges in the trapping build. Run it as `npm run soak`.
import { Command, InvalidArgumentError } from 'commander';
import { generateScene } from './generate.js';
import { type Library, play } from './play.js';
import type { Scene } from './scene.js';
import { shrink } from './shrink.js';

/** With a budget, a cheap scene goes on for up to this many ticks. */
const MAX_TICKS = 1200;

function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

const options = new Command('soak')
  .option('--seed <number>', 'the first scene; the next ones count up from it', wholeNumber, 1)
  .option('--ticks <count>', 'stops after the scene that reaches this many ticks', wholeNumber, 100_000)
  .option('--budget <ms>', 'gives each scene this much processor time, in place of its own length', wholeNumber)
  .option('--explain <seeds...>', 'cuts these scenes down to what their faults need, and prints them')
  .parse()
  .opts<{ seed: number; ticks: number; budget?: number; explain?: string[] }>();

// Where a kernel cannot be had, a world runs the TypeScript without a word, and then its twin proves nothing.
let kernels = 0;
const host = (globalThis as unknown as { WebAssembly: { Instance: new (...given: unknown[]) => object } }).WebAssembly;
host.Instance = class extends host.Instance {
  constructor(...given: unknown[]) {
    super(...given);
    // The unpacker has no imports.
    if (given.length > 1) kernels++;
  }
};

const library: Library = await import(new URL('../../dist-trapping/index.js', import.meta.url).href);

function sceneOf(seed: string): Scene {
  const scene = generateScene(seed);
  return options.budget === undefined ? scene : { ...scene, ticks: MAX_TICKS };
}

function processorTime(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}

function explain(seed: string): void {
  const scene = sceneOf(seed);
  const { fault, ticks } = play(library, scene);
  if (!fault) {
    console.log(`Scene ${seed} has no fault.`);
    return;
  }
  const { kind } = fault;
  const smallest = shrink(library, shrink(library, { ...scene, ticks: 2 * ticks }, kind), kind);
  console.log(`Scene ${seed}: ${kind}\n${play(library, smallest).fault?.detail}\n${JSON.stringify(smallest)}`);
  process.exitCode = 1;
}

function soak(): void {
  const totals: Record<string, number> = {};
  let [seed, ticks, faults] = [options.seed, 0, 0];
  for (; ticks < options.ticks; seed++) {
    const previousKernels = kernels;
    const end = processorTime() + (options.budget ?? Infinity);
    const outcome = play(library, sceneOf(String(seed)), () => processorTime() > end);
    if (kernels === previousKernels) outcome.fault ??= { kind: 'The twin had no kernel.', detail: '' };
    ticks += outcome.ticks;
    for (const [name, count] of Object.entries(outcome.counts)) totals[name] = (totals[name] ?? 0) + count;
    if (!outcome.fault) continue;
    faults++;
    const flags = `${options.budget === undefined ? '' : `--budget ${options.budget} `}--explain ${seed}`;
    console.log(`Scene ${seed}, tick ${outcome.ticks}: ${outcome.fault.kind}\n  npm run soak -- ${flags}`);
  }
  console.log(`Scenes: ${seed - options.seed}, from seed ${options.seed}. Ticks: ${ticks}. Faults: ${faults}.`);
  console.log(
    Object.entries(totals)
      .map(([name, count]) => `${name}: ${count}`)
      .join(', '),
  );
  if (faults > 0) process.exitCode = 1;
}

if (options.explain) options.explain.forEach(explain);
else soak();
