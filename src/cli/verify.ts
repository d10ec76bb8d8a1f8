import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname } from 'node:path';
import type { Command } from 'commander';
import { withFile } from '../node/file-error.js';
import { readReplay } from '../node/index.js';
import { ENGINE_NAMES, findEngines } from './engines/find.js';
import { type Result, verifyOnEngines } from './engines/pool.js';
import { CHECKED_FLAG, FORCE_FLAG, finish, GAME, integerFrom, JSON_FLAG } from './flags.js';
import { reportInterruption, withInterruption } from './interruptible.js';
import { loadGame } from './load-game.js';
import { assertMayWrite } from './output-file.js';
import { findReplays, readShard, type Shard, takeShard } from './replay-files.js';
import { counted, EXIT, Progress, print, printError, printJson, printTable } from './terminal.js';
import { explainResult, tabulateResults, toJUnit } from './verify-output.js';

interface VerifyFlags {
  readonly game?: string;
  readonly engines?: string;
  readonly jobs?: number;
  readonly shard?: Shard;
  readonly junit?: string;
  readonly timeout: number;
  readonly checked?: boolean;
  readonly force?: boolean;
  readonly json?: boolean;
}

/** Each job may be a browser, so a large machine's memory would run out before its cores did. */
const MAX_USUAL_JOBS = 8;

/** Where files fare differently, the first of these that any of them has decides. */
const EXIT_CODES: readonly (readonly [Result['status'], number])[] = [
  ['diverged', EXIT.diverged],
  ['unreadable', EXIT.badUsage],
  ['engine-failed', EXIT.badUsage],
  ['other-game', EXIT.badUsage],
  ['other-revision', EXIT.otherRevision],
];

export function addVerifyCommand(program: Command): void {
  program
    .command('verify')
    .description('run replays again and compare every tick')
    .argument('<paths...>', 'replay files, or folders to search for *.cairn')
    .option('--game <game>', `run the inputs through a game's code: ${GAME}`)
    .option('--engines <list>', `with commas: ${ENGINE_NAMES}, NAME=PROGRAM, or installed (default: node)`)
    .option('--jobs <count>', `replays at a time (default: one a core, up to ${MAX_USUAL_JOBS})`, integerFrom(1, 256))
    .option('--shard <i/n>', 'take only the ith of n parts of the replays', readShard)
    .option('--junit <file>', 'also write the results as JUnit XML')
    .option('--timeout <seconds>', 'give up on an engine that is silent for this long', integerFrom(1, 86_400), 300)
    .option(...CHECKED_FLAG)
    .option(...FORCE_FLAG)
    .option(...JSON_FLAG)
    .action(async (paths, flags) => finish(await verify(paths, flags)));
}

async function verify(paths: readonly string[], flags: VerifyFlags): Promise<number> {
  const { game, shard, junit, timeout, checked = false, force, json } = flags;
  const { jobs = Math.min(availableParallelism(), MAX_USUAL_JOBS) } = flags;
  const engines = findEngines(flags.engines ?? 'node');
  const names = engines.map(({ name }) => name);
  // A game that does not load is one error, and not one for each replay.
  if (game !== undefined) await loadGame(game);
  const found = findReplays(paths);
  const files = shard ? takeShard(found, shard) : found;
  if (junit !== undefined) assertMayWrite(junit, force, found);

  const results: Result[] = [];
  const progress = new Progress('Verifying', process.stderr.isTTY ? engines.length * countTicks(files) : undefined);
  const hasTable = flags.engines !== undefined;
  const onProgress = (ticks: number): void => progress.show(ticks);
  const onResult = (result: Result): void => {
    results.push(result);
    progress.clear();
    if (!json && (!hasTable || !result.ok || ('cutShort' in result && result.cutShort))) printResult(result, hasTable);
  };
  const settings = { game, checked, jobs, timeout, onProgress, onResult };
  const versions = await withInterruption((signal) => verifyOnEngines(engines, files, { ...settings, signal }));
  progress.clear();
  const runs = engines.length * files.length;
  if (results.length < runs) return reportInterruption(`${results.length} of ${counted(runs, 'run')} had ended.`, json);

  if (junit !== undefined) writeReport(junit, toJUnit(results, names), force);
  const failed = new Set(results.filter(({ ok }) => !ok).map(({ file }) => file));
  if (json) {
    printJson({
      ok: failed.size === 0,
      engines: names.map((name) => ({ name, version: versions.get(name) })),
      results,
    });
  } else {
    if (hasTable && files.length > 0) printEngineTable(results, names, versions);
    const where = hasTable ? ` on ${counted(engines.length, 'engine')}` : '';
    const share = shard ? ` Shard ${shard.index}/${shard.count} takes ${files.length} of ${found.length}.` : '';
    const summary = `${files.length - failed.size} of ${files.length} replays are ok${where}.${share}`;
    if (files.length > 1 || hasTable || shard) print(summary);
  }
  return EXIT_CODES.find(([status]) => results.some((result) => result.status === status))?.[1] ?? EXIT.fine;
}

/** For the progress line alone. A file that cannot be read is reported when its turn comes, and a pipe is read once. */
function countTicks(files: readonly string[]): number {
  const ticksOf = (file: string): number => {
    try {
      return statSync(file).isFile() ? readReplay(file).ticks : Number.NaN;
    } catch {
      return 0;
    }
  };
  return files.reduce((sum, file) => sum + ticksOf(file), 0);
}

function printResult(result: Result, namesEngine: boolean): void {
  const [summary, ...details] = explainResult(result);
  const write = result.status === 'unreadable' || result.status === 'engine-failed' ? printError : print;
  write(`${result.file}${namesEngine ? ` on ${result.engine}` : ''}: ${summary}`);
  for (const line of details) write(line);
}

function printEngineTable(results: readonly Result[], names: string[], versions: Map<string, string>): void {
  if (results.some(({ ok }) => !ok)) print('');
  for (const line of tabulateResults(results, names)) print(line);
  print('');
  printTable(names.map((name) => [name, versions.get(name) ?? 'did not start']));
  print('');
}

function writeReport(path: string, text: string, force: boolean | undefined): void {
  withFile('write', path, () => {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { flag: force ? 'w' : 'wx' });
  });
}
