// Runs random scenes at the ends of the documented ranges in the trapping build. Run it as `npm run soak`.
import { Command, InvalidArgumentError } from 'commander';
import { generateScene } from './generate.js';
import { type Library, play } from './play.js';
import { shrink } from './shrink.js';

function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('It must be a whole number.');
  return Number(text);
}

const options = new Command('soak')
  .option('--seed <number>', 'the first scene; the next ones count up from it', wholeNumber, 1)
  .option('--ticks <count>', 'stops after the scene that reaches this many ticks', wholeNumber, 100_000)
  .option('--explain <seeds...>', 'cuts these scenes down to what their faults need, and prints them')
  .parse()
  .opts<{ seed: number; ticks: number; explain?: string[] }>();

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

function explain(seed: string): void {
  const scene = generateScene(seed);
  const kind = play(library, scene).fault?.kind;
  if (!kind) {
    console.log(`Scene ${seed} has no fault.`);
    return;
  }
  const smallest = shrink(library, shrink(library, scene, kind), kind);
  console.log(`Scene ${seed}: ${kind}\n${play(library, smallest).fault?.detail}\n${JSON.stringify(smallest)}`);
  process.exitCode = 1;
}

function soak(): void {
  const totals: Record<string, number> = {};
  let [seed, ticks, faults] = [options.seed, 0, 0];
  for (; ticks < options.ticks; seed++) {
    const previousKernels = kernels;
    const outcome = play(library, generateScene(String(seed)));
    if (kernels === previousKernels) outcome.fault ??= { kind: 'The twin had no kernel.', detail: '' };
    ticks += outcome.ticks;
    for (const [name, count] of Object.entries(outcome.counts)) totals[name] = (totals[name] ?? 0) + count;
    if (!outcome.fault) continue;
    faults++;
    console.log(`Scene ${seed}, tick ${outcome.ticks}: ${outcome.fault.kind}\n  npm run soak -- --explain ${seed}`);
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
