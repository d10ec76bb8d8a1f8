// Measures what a player feels more than a mean: the first step, the slowest ticks, memory, and the cost of a game's own
// state and math. Run it as `npm run bench:spikes`.
import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { Argument, Command } from 'commander';
import { build } from 'rolldown';
import { figure } from '../figures.js';
import { toMarkdown } from '../peers/report/format.js';
import { gzippedSizeOf } from '../peers/size.js';
import type { MeasureName } from './run.js';

const PARTS = {
  start: ['Starting, in a new process', 'ms'],
  memory: ['With 10,000 static boxes', 'MB'],
  saving: ['Over a ring of checkpoints', 'Save µs', 'Restore µs', 'Hash µs', 'Bytes of garbage a save'],
  ticks: ['Ticks, each with a checkpoint and a hash', 'Median ms', '99th percentile', 'Slowest'],
  state: ["A game's state", 'kB', 'µs a tick', 'Times a JSON round trip'],
  math: ['`math`', 'ns', 'ns in three.js or `Math`'],
} satisfies Record<MeasureName, string[]>;

const command = new Command('bench:spikes')
  .addArgument(new Argument('[parts...]').choices(Object.keys(PARTS)).default(Object.keys(PARTS), 'all'))
  .parse();

const pathOf = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url));

// As plain JavaScript, so that no loader sits in a timed process.
await build({
  input: pathOf('run.ts'),
  platform: 'node',
  external: [/^node:/, /^cairn-physics/, 'three'],
  tsconfig: false,
  output: { dir: pathOf('dist') },
});
for (const part of command.processedArgs[0] as MeasureName[]) {
  const output = execFileSync(process.execPath, [pathOf('dist/run.js'), part], { encoding: 'utf8' });
  const rows = Object.entries<number[]>(JSON.parse(output)).map(([name, cells]) => [name, ...cells.map(figure)]);
  console.log(`\n${toMarkdown([PARTS[part], ...rows])}`);
  if (part === 'start') console.log(`\nThe core, minified and gzipped: ${figure(gzippedSizeOf('cairn') / 1000)} kB`);
}
