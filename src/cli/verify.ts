import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { CairnError } from '../errors.js';
import { withFile } from '../node/file-error.js';
import { readReplay } from '../node/index.js';
import type { Game, Replay, Verification, VerifyOptions } from '../replay/index.js';
import { loadGame } from './load-game.js';
import { EXIT, Progress, print, printError, printJson } from './terminal.js';

export interface VerifyFlags {
  readonly game?: string;
  readonly checked?: boolean;
  readonly json?: boolean;
}

type Result = { readonly file: string } & (
  | (Verification & { readonly hash?: string })
  | { readonly ok: false; readonly status: 'unreadable'; readonly code: string; readonly message: string }
);

/** Where files fare differently, the first of these that any of them has decides. */
const EXIT_CODES: readonly (readonly [Result['status'], number])[] = [
  ['diverged', EXIT.diverged],
  ['unreadable', EXIT.badUsage],
  ['other-game', EXIT.badUsage],
  ['other-revision', EXIT.otherRevision],
];

export async function verify(paths: readonly string[], flags: VerifyFlags): Promise<number> {
  const game = flags.game === undefined ? undefined : await loadGame(flags.game);
  const results: Result[] = [];
  for (const file of new Set(paths.flatMap(replaysAt))) {
    const result = verifyFile(file, game, flags.checked);
    results.push(result);
    if (!flags.json) printResult(result);
  }
  const passed = results.filter(({ ok }) => ok).length;
  if (flags.json) printJson({ ok: passed === results.length, results });
  else if (results.length > 1) print(`${passed} of ${results.length} replays are ok.`);
  return EXIT_CODES.find(([status]) => results.some((result) => result.status === status))?.[1] ?? EXIT.fine;
}

export function verifyWithProgress(label: string, replay: Replay, options: VerifyOptions): Verification {
  const progress = new Progress(label, replay.ticks);
  try {
    return replay.verify({ ...options, onProgress: (ticks) => progress.show(ticks) });
  } finally {
    progress.clear();
  }
}

function verifyFile(file: string, game: Game | undefined, checked: boolean | undefined): Result {
  try {
    const replay = readReplay(file);
    const verification = verifyWithProgress(`Verifying ${file}`, replay, { game, checked });
    return { file, ...verification, hash: verification.ok ? replay.hash : undefined };
  } catch (error) {
    if (!(error instanceof CairnError)) throw error;
    return { file, ok: false, status: 'unreadable', code: error.code, message: error.message };
  }
}

function printResult(result: Result): void {
  const line = `${result.file}: ${result.status}. ${result.message}`;
  if (result.status === 'unreadable') printError(line);
  else if (result.status === 'diverged') print(`${result.file}: ${result.message.replace('Diverged', 'diverged')}`);
  else print(result.hash ? `${line} Hash ${result.hash}.` : line);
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
