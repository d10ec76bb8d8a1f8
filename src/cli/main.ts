#!/usr/bin/env node
import { Console } from 'node:console';
import { fileURLToPath } from 'node:url';
import { CommanderError } from 'commander';
import { CairnError } from '../errors.js';
import { finish } from './flags.js';
import { createProgram } from './program.js';
import { EXIT, printError, printJson } from './terminal.js';

/** Never exit code 1, which tells a user's CI of a desync. */
function report(error: unknown): number {
  if (error instanceof CommanderError && error.exitCode === 0) return EXIT.fine;
  const { code, message } = explain(error);
  if (process.argv.includes('--json')) printJson({ ok: false, error: { code, message } });
  if (error instanceof CommanderError) return EXIT.badUsage;
  printError(`cairn: ${message}`);
  if (!(error instanceof CairnError)) framesOf(error).forEach(printError);
  else if (code === 'game-error' && message.includes(' threw: '))
    framesOf(error.cause).filter(isUsersFrame).forEach(printError);
  return EXIT.badUsage;
}

function explain(error: unknown): { code: string; message: string } {
  if (error instanceof CommanderError) return { code: 'bad-usage', message: error.message };
  if (!(error instanceof CairnError)) return { code: 'internal-error', message: String(error) };
  const exists = error.code === 'file-error' && (error.cause as NodeJS.ErrnoException | undefined)?.code === 'EEXIST';
  return { code: error.code, message: exists ? `${error.message} Add --force to overwrite it.` : error.message };
}

function framesOf(error: unknown): string[] {
  return (error instanceof Error ? (error.stack ?? '').split('\n') : []).filter((line) => /^\s+at /.test(line));
}

/** Of a game's exception only its own lines help, so a built-in scene that refuses its config shows none. */
function isUsersFrame(frame: string): boolean {
  const ownFolder = new URL('.', import.meta.url);
  const isOurs = [
    ownFolder.href,
    fileURLToPath(ownFolder),
    'node_modules/commander/',
    'node_modules\\commander\\',
  ].some((place) => frame.includes(place));
  return !isOurs && /:\d+\)?$/.test(frame) && !/[ (]node:/.test(frame);
}

// What a game prints must not end up in the JSON.
if (process.argv.includes('--json')) globalThis.console = new Console(process.stderr);

// A reader such as `head` may close the pipe early. The exit code still tells the outcome.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code === 'EPIPE') return;
  printError(`cairn: Cannot write the output: ${error.message}`);
  finish(EXIT.badUsage);
});

// With a top-level await the build keeps shared code out of this file, so threads and other engines can load it alone.
await createProgram()
  .parseAsync()
  .catch((error) => finish(report(error)));
