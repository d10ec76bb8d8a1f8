// Measures the built package beside other engines. Run it as `npm run bench`.
import { spawnSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { cpus } from 'node:os';
import { Command, Option } from 'commander';
import { ENGINE_NAMES, ENGINES } from './engines.js';
import { capOption, shortOption, wholeNumber } from './options.js';
import { buildRuns, installPeers, pathOf, versionOf } from './prepare.js';
import { drawChart } from './report/chart.js';
import { toMarkdown } from './report/format.js';
import { fillPage } from './report/page.js';
import { speedTable, tablesOf } from './report/tables.js';
import { PARTS, Results, type Settings } from './results.js';
import { SCENE_NAMES } from './scenes/index.js';

const PRINT_RUNTIME = `const { bun, node } = process.versions; console.log(bun ? 'Bun ' + bun : 'Node ' + node)`;

const command: Command = new Command('bench')
  .addOption(new Option('--engines <names...>').choices(ENGINE_NAMES).default(ENGINE_NAMES, 'all'))
  .addOption(new Option('--scenes <names...>').choices(SCENE_NAMES).default(SCENE_NAMES, 'all'))
  .addOption(new Option('--parts <names...>').choices(PARTS).default(PARTS, 'all'))
  .option('--repeat <count>', 'runs what is timed this many times, and takes the median', wholeNumber, 1)
  .addOption(new Option('--runtime <program>', 'such as bun, or another node').default(process.execPath, 'this Node'))
  .addOption(shortOption)
  .addOption(capOption)
  .addOption(
    new Option('--write [page]', 'puts the tables in a page, and a chart beside it').preset('docs/performance.md'),
  )
  .option('--build-only', 'only builds bench/peers/dist/run.js')
  .addHelpText('after', '\nTo profile one scene:\n  node --cpu-prof bench/peers/dist/run.js cairn pile')
  .parse();
const settings = command.opts<Settings & { write?: string; buildOnly?: boolean }>();

function nameRuntime(): string {
  const { status, stdout } = spawnSync(settings.runtime, ['-e', PRINT_RUNTIME], { encoding: 'utf8' });
  if (status !== 0) command.error(`error: cannot start the runtime '${settings.runtime}'.`);
  return stdout.trim();
}

function describeSetup(runtime: string): string {
  const { engines, repeat, short } = settings;
  return [
    `- Engines: ${engines
      .filter((engine) => engine !== 'fallback')
      .map((engine) => `${ENGINES[engine].label} ${versionOf(engine)}`)
      .join(', ')}.`,
    `- Machine: ${runtime} on ${process.platform} ${process.arch}, ${cpus()[0]?.model.trim()}.`,
    `- Times: ${repeat === 1 ? 'one run' : `the median of ${repeat} runs`}.`,
    ...(short ? [`- Cut short to ${short} steps.`] : []),
  ].join('\n');
}

function report(results: Results, runtime: string): void {
  const tables = Object.entries({ ...tablesOf(results), speed: speedTable(results) });
  const sections = new Map([['setup', describeSetup(runtime)]]);
  for (const [name, table] of tables) if (table.length > 1) sections.set(name, toMarkdown(table));
  if (sections.size === 1) command.error('error: none of these parts is measured on these scenes and engines.');
  console.log(`\n${[...sections.values()].join('\n\n')}\n\nTook ${(performance.now() / 1000).toFixed(0)} s.`);
  if (settings.write === undefined) return;
  fillPage(settings.write, sections);
  const chart = drawChart(results);
  if (chart) writeFileSync(settings.write.replace(/\.md$/, '.svg'), chart);
}

if (settings.write !== undefined && !(settings.write.endsWith('.md') && existsSync(settings.write)))
  command.error(`error: --write needs a .md page that exists, which '${settings.write}' is not.`);
if (!existsSync(pathOf('../../dist/index.js'))) command.error('error: there is no dist/index.js. Run: npm run build');
const runtime = nameRuntime();
installPeers(settings.engines);
await buildRuns();
// A frozen run would outlive a signal, which skips the handlers of `exit`.
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => process.exit(1));
if (!settings.buildOnly) report(await new Results().measure(settings), runtime);
