// Measures the calls that build and change a world. Run it as `npm run bench:edits`.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { Argument, Command } from 'commander';
import { build } from 'rolldown';
import { figure, percentile } from '../figures.js';
import { wholeNumber } from '../peers/options.js';
import { toMarkdown } from '../peers/report/format.js';
import { SIZES } from './growth.js';
import type { MeasureName } from './run.js';

/** Each part's heading, and the measures that give its rows. */
const PARTS = {
  creating: { heading: ['Creating, in a new process', 'ms'], measures: ['equal', 'uneven'] },
  scripts: { heading: ['Between steps, in a new process', 'Mean µs', 'Median µs'], measures: ['truck', 'small'] },
  warm: { heading: ['In a loop, once compiled', 'µs', 'Bytes of garbage'], measures: ['warm'] },
  growth: {
    heading: ['On a floor of tiles with a crate merged on each', ...SIZES.map((size) => `µs with ${figure(size)}`)],
    measures: ['growth'],
  },
} satisfies Record<string, { heading: string[]; measures: MeasureName[] }>;
type PartName = keyof typeof PARTS;

const command = new Command('bench:edits')
  .addArgument(new Argument('[parts...]').choices(Object.keys(PARTS)).default(Object.keys(PARTS), 'all'))
  .option('--repeat <count>', 'runs each measure this many times, and takes the median', wholeNumber, 1)
  .parse();
const { repeat } = command.opts<{ repeat: number }>();

const pathOf = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url));

function rowsOf(measure: string): string[][] {
  const runs: Record<string, number[]>[] = Array.from({ length: repeat }, () =>
    JSON.parse(execFileSync(process.execPath, [pathOf('dist/run.js'), measure], { encoding: 'utf8' })),
  );
  const medianOf = (name: string, column: number): number =>
    percentile(
      runs.map((run) => run[name][column]),
      0.5,
    );
  return Object.entries(runs[0]).map(([name, cells]) => [name, ...cells.map((_, at) => figure(medianOf(name, at)))]);
}

// As plain JavaScript, so that no loader sits in a timed process.
await build({
  input: pathOf('run.ts'),
  platform: 'node',
  external: [/^node:/, 'cairn-physics'],
  tsconfig: false,
  output: { dir: pathOf('dist'), paths: { 'cairn-physics': '../../../dist/index.js' } },
});
for (const part of command.processedArgs[0] as PartName[]) {
  const { heading, measures } = PARTS[part];
  console.log(`\n${toMarkdown([heading, ...measures.flatMap(rowsOf)])}`);
}
