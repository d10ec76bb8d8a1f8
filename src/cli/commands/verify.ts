// `cairn verify`: which replays it takes, and its results for people and for JUnit readers.
import { mkdirSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, join, resolve, sep } from 'node:path';
import type { Command } from 'commander';
import { InvalidArgumentError } from 'commander';
import { CairnError } from '../../errors.js';
import { withFile } from '../../node/file-error.js';
import { readReplay } from '../../node/index.js';
import type { Verification } from '../../replay/index.js';
import { SHOWN_FIELDS, tabulateFields } from '../compare/fields.js';
import { ENGINE_NAMES, findEngines } from '../engines/catalog.js';
import { type Result as EngineResult, verifyOnEngines } from '../engines/pool.js';
import { assertMayWrite } from '../files.js';
import { CHECKED_FLAG, FORCE_FLAG, finish, GAME, integerFrom, JSON_FLAG } from '../flags.js';
import { loadGame } from '../load-game.js';
import {
  alignColumns,
  counted,
  EXIT,
  Progress,
  print,
  printable,
  printError,
  printJson,
  printTable,
  reportInterruption,
  withInterruption,
} from '../terminal.js';

interface VerifyFlags {
  readonly game?: string;
  readonly engines?: string;
  readonly jobs?: number;
  readonly shard?: Shard;
  readonly junit?: string;
  readonly timeout: number;
  readonly allowCutShort?: boolean;
  readonly fromSetup?: boolean;
  readonly checked?: boolean;
  readonly force?: boolean;
  readonly json?: boolean;
}

/** A replay whose ticks agree may still fall short of what the flags demand. */
type Result =
  | EngineResult
  | (Omit<Extract<EngineResult, Verification>, 'status'> & { readonly status: 'cut-short' | 'not-from-setup' });

/** The statuses of a replay that was run, and did not pass. */
const FAILURES: readonly Result['status'][] = ['diverged', 'not-from-setup', 'cut-short'];

/** Each job may be a browser, so a large machine's memory would run out before its cores did. */
const MAX_USUAL_JOBS = 8;

/** Where files fare differently, the first of these that any of them has decides. */
const EXIT_CODES: readonly (readonly [Result['status'], number])[] = [
  ['diverged', EXIT.diverged],
  ['not-from-setup', EXIT.diverged],
  ['cut-short', EXIT.badUsage],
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
    .option('--from-setup', "fail a replay unless every tick follows from the game's setup")
    .option('--allow-cut-short', 'pass a replay that is cut short, if the ticks that it holds agree')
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
  if (flags.fromSetup && game === undefined) {
    throw new CairnError('invalid-argument', '--from-setup needs --game, whose setup it runs.');
  }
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
  const onResult = (found: EngineResult): void => {
    const result = judge(found, flags);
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

function judge(result: EngineResult, { fromSetup, allowCutShort }: VerifyFlags): Result {
  if (result.status !== 'ok') return result;
  const failed = { ...result, ok: false, hash: undefined };
  if (fromSetup && !result.fromSetup) return { ...failed, status: 'not-from-setup' };
  if (allowCutShort || !result.cutShort) return result;
  return { ...failed, status: 'cut-short', message: `${result.message} To accept that, add --allow-cut-short.` };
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

interface Shard {
  /** From 1. */
  readonly index: number;
  readonly count: number;
}

function readShard(text: string): Shard {
  const [, index, count] = (/^(\d{1,6})\/(\d{1,6})$/.exec(text) ?? []).map(Number);
  if (index >= 1 && index <= count) return { index, count };
  throw new InvalidArgumentError('It must be i/n, with i from 1 to n, such as 2/4.');
}

/** Each file once, in the order given. */
function findReplays(paths: readonly string[]): string[] {
  return [...new Map(paths.flatMap(replaysAt).map((file) => [resolve(file), file])).values()];
}

/** Files are dealt out in the order of their names, so the shards add up whatever the system or the arguments' order. */
function takeShard(files: readonly string[], { index, count }: Shard): string[] {
  const nameOf = (file: string): string => resolve(file).replaceAll(sep, '/');
  const sorted = files.map(nameOf).sort();
  const taken = new Set(sorted.filter((_, place) => place % count === index - 1));
  return files.filter((file) => taken.has(nameOf(file)));
}

function replaysAt(path: string): string[] {
  if (!withFile('read', path, () => statSync(path, { throwIfNoEntry: false }))?.isDirectory()) return [path];
  const files = replaysUnder(path);
  // An empty folder must not pass, or a wrong path in CI would check nothing.
  if (files.length === 0) throw new CairnError('file-error', `There are no .cairn files in ${path}.`);
  return files;
}

function replaysUnder(folder: string): string[] {
  return withFile('read', folder, () => readdirSync(folder, { withFileTypes: true }))
    .filter(({ name }) => !name.startsWith('.') && name !== 'node_modules')
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) return replaysUnder(path);
      return /\.cairn(\.gz)?$/i.test(entry.name) ? [path] : [];
    });
}

const KEYFRAME_HINT = 'To see fields at any tick, record or migrate with --keyframes 1.';

/** What happened, and under it the fields that differ. */
function explainResult(result: Result): string[] {
  if (result.status !== 'diverged') {
    return [`${result.status}. ${result.message}${'hash' in result && result.hash ? ` Hash ${result.hash}.` : ''}`];
  }
  const { message, cause, tick, differences, differencesTick, differenceCount = 0 } = result;
  const summary = message.replace('Diverged', 'diverged');
  if (!differences) {
    const isInHash = cause === 'world' || cause === 'state';
    return isInHash ? [summary, `  No keyframe after it can be compared. ${KEYFRAME_HINT}`] : [summary];
  }
  const place = differencesTick === tick ? `At tick ${tick}` : `At the next keyframe, tick ${differencesTick}`;
  if (differenceCount === 0) {
    const meaning = differencesTick === tick ? ' So the logged hash is wrong.' : ` ${KEYFRAME_HINT}`;
    return [summary, `  ${place}, no field differs.${meaning}`];
  }
  const table = tabulateFields(differences.slice(0, SHOWN_FIELDS), differenceCount, ['recorded', 'found']);
  return [summary, `  ${place}:`, ...table];
}

/** A row for each replay, and a column for each engine. */
function tabulateResults(results: readonly Result[], engines: readonly string[]): string[] {
  const rows = new Map<string, string[]>();
  for (const result of results) {
    const row = rows.get(result.file) ?? [result.file];
    row[1 + engines.indexOf(result.engine)] =
      result.status === 'diverged' ? `diverged at ${result.tick}` : result.status;
    rows.set(result.file, row);
  }
  return alignColumns([['replay', ...engines], ...rows.values()]);
}

/** A suite for each engine, and a case for each replay. What could not be run is an error, and not a failure. */
function toJUnit(results: readonly Result[], engines: readonly string[]): string {
  const suites = engines.flatMap((engine) => {
    const own = results.filter((result) => result.engine === engine);
    return [`  <testsuite name="${escapeXml(engine)}" ${totalsOf(own)}>`, ...own.flatMap(testCase), '  </testsuite>'];
  });
  const root = [`<testsuites name="cairn verify" ${totalsOf(results)}>`, ...suites, '</testsuites>'];
  return `<?xml version="1.0" encoding="UTF-8"?>\n${root.join('\n')}\n`;
}

function totalsOf(results: readonly Result[]): string {
  const failures = results.filter(({ status }) => FAILURES.includes(status)).length;
  const errors = results.filter(({ ok }) => !ok).length - failures;
  const seconds = results.reduce((sum, result) => sum + result.seconds, 0);
  return `tests="${results.length}" failures="${failures}" errors="${errors}" time="${seconds.toFixed(3)}"`;
}

function testCase(result: Result): string[] {
  const { file, engine, seconds, status, message } = result;
  const start = `    <testcase name="${escapeXml(file)}" classname="${escapeXml(engine)}" time="${seconds.toFixed(3)}"`;
  if (result.ok) return [`${start}/>`];
  const tag = FAILURES.includes(status) ? 'failure' : 'error';
  const body = explainResult(result).map(escapeXml).join('\n');
  return [
    `${start}>`,
    `      <${tag} type="${status}" message="${escapeXml(message)}">${body}</${tag}>`,
    '    </testcase>',
  ];
}

/** XML can hold neither control characters nor U+FFFE and U+FFFF, even as references. */
function escapeXml(text: string): string {
  return printable(text)
    .replace(/[\ufffe\uffff]/g, '\ufffd')
    .replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}
