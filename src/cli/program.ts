// The commands and their flags.
import { Command } from 'commander';
import { MAX_PLAYERS } from '../replay/inputs.js';
import { PACKAGE_VERSION } from '../state/versions.js';
import { demo } from './commands/demo.js';
import { addDiffCommand } from './commands/diff.js';
import { addImportCommand } from './commands/import.js';
import { info } from './commands/info.js';
import { addMigrateCommand } from './commands/migrate.js';
import { record } from './commands/record.js';
import { addRelayCommand } from './commands/relay.js';
import { addSyncTestCommand } from './commands/synctest.js';
import { addVerifyCommand } from './commands/verify.js';
import { addViewCommand } from './commands/view.js';
import { CHECKED_FLAG, FORCE_FLAG, finish, GAME, integerFrom, JSON_FLAG, KEYFRAMES_FLAG, PLAIN_FLAG } from './flags.js';
import { printable } from './terminal.js';

const EXIT_CODES = `
Exit codes: 0 fine; 1 diverged; 2 bad usage, or a file that is unreadable or cut short;
3 recorded under a later simulation revision; 130 interrupted.`;

export function createProgram(): Command {
  const program = new Command('cairn')
    .description('Records and verifies runs of cairn-physics.')
    .version(PACKAGE_VERSION)
    .exitOverride()
    .configureOutput({ outputError: (text, write) => write(text.split('\n').map(printable).join('\n')) })
    .showHelpAfterError('Add --help for usage.')
    .addHelpText('after', EXIT_CODES);
  program
    .command('demo')
    .description('record the truck scene, verify it, and show what merging saved')
    .option('--seed <text>', 'the seed of the load', 'demo')
    .option('--out <file>', 'keep the recording in this file')
    .option(...FORCE_FLAG)
    .option(...JSON_FLAG)
    .action((flags) => finish(demo(flags)));
  program
    .command('record')
    .description('record a run that seeded bots play')
    .argument('<game>', GAME)
    .requiredOption('--ticks <count>', 'how many ticks to run', integerFrom(0, 1_000_000_000))
    .requiredOption('--out <file>', 'the replay file to write')
    .option('--seed <text>', 'the seed of the world and the bots')
    .option('--players <count>', 'the number of players (default: 1)', integerFrom(1, MAX_PLAYERS))
    .option('--config <file>', "a JSON file for the game's setup")
    .option(...KEYFRAMES_FLAG)
    .option('--no-calls', 'log inputs and hashes only, so that the file is small and needs its game')
    .option(...PLAIN_FLAG)
    .option(...CHECKED_FLAG)
    .option(...FORCE_FLAG)
    .option(...JSON_FLAG)
    .action(async (game, flags) => finish(await record(game, flags)));
  addVerifyCommand(program);
  program
    .command('info')
    .description('show what a replay holds, without running it')
    .argument('<file>', 'a replay file')
    .option(...JSON_FLAG)
    .action((file, flags) => finish(info(file, flags)));
  addDiffCommand(program);
  addMigrateCommand(program);
  addImportCommand(program);
  addSyncTestCommand(program);
  addRelayCommand(program);
  addViewCommand(program);
  return program;
}
