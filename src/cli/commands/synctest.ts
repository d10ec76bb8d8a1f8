import type { Command } from 'commander';
import { MAX_PLAYERS } from '../../replay/inputs.js';
import { CallWatch } from '../../testing/sync/call-watch.js';
import { DEFAULT_TICKS, MAX_TICKS, runSyncTest } from '../../testing/sync/sync-test.js';
import { readConfig } from '../files.js';
import { CHECKED_FLAG, finish, GAME, integerFrom, JSON_FLAG } from '../flags.js';
import { loadGame } from '../load-game.js';
import { EXIT, Progress, print, printJson } from '../terminal.js';

interface SyncTestFlags {
  readonly ticks: number;
  readonly seed?: string;
  readonly players?: number;
  readonly config?: string;
  readonly allow?: string[];
  readonly checked?: boolean;
  readonly json?: boolean;
}

export function addSyncTestCommand(program: Command): void {
  program
    .command('synctest')
    .description('look for what would desync a game: state kept outside it, random numbers, clocks, inexact math')
    .argument('<game>', GAME)
    .option('--ticks <count>', 'how many ticks to run', integerFrom(1, MAX_TICKS), DEFAULT_TICKS)
    .option('--seed <text>', 'the seed of the world and the bots')
    .option('--players <count>', 'the number of players (default: 1)', integerFrom(1, MAX_PLAYERS))
    .option('--config <file>', "a JSON file for the game's setup")
    .option('--allow <names>', 'functions that the game may call, with commas between', (text) => text.split(','))
    .option(...CHECKED_FLAG)
    .option(...JSON_FLAG)
    .action(async (game, flags) => finish(await syncTestGame(game, flags)));
}

async function syncTestGame(gameName: string, { json, config: file, ...options }: SyncTestFlags): Promise<number> {
  const config = file === undefined ? undefined : readConfig(file);
  const progress = new Progress(`Testing ${gameName}`, options.ticks);
  // Opened before the game loads, so that a module which keeps `Math.sin` in a constant keeps the trap.
  const watch = new CallWatch();
  try {
    const game = await watch.load(() => loadGame(gameName));
    const result = runSyncTest(game, { ...options, config, onProgress: (ticks) => progress.show(ticks) }, watch);
    progress.clear();
    if (json) printJson({ game: game.name, ...result });
    else for (const line of result.message.split('\n')) print(line);
    return result.ok ? EXIT.fine : EXIT.diverged;
  } finally {
    watch.close();
    progress.clear();
  }
}
