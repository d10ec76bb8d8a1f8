import { randomUUID } from 'node:crypto';
import { renameSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Command } from 'commander';
import { entriesOf, lastingSteps } from '../../compare/recording.js';
import { CairnError } from '../../errors.js';
import { withFile } from '../../node/file-error.js';
import { readReplay, recordToFile } from '../../node/index.js';
import { describeGame, type Game, readGame } from '../../replay/game.js';
import type { ReplayHeader } from '../../replay/index.js';
import type { Entry, StartEntry } from '../../replay/reader.js';
import { Rerun } from '../../replay/run/rerun.js';
import { OWN_REVISION } from '../../replay/run/revision.js';
import { explainOtherGame } from '../../replay/run/verify.js';
import { SCENES } from '../../scenes/index.js';
import { SIMULATION_REVISION } from '../../state/versions.js';
import { assertMayWrite } from '../files.js';
import { FORCE_FLAG, finish, GAME, JSON_FLAG, KEYFRAMES_FLAG, PLAIN_FLAG } from '../flags.js';
import { loadGame } from '../load-game.js';
import { counted, EXIT, Progress, print, printJson, repeatUntilInterrupted, reportInterruption } from '../terminal.js';

interface MigrateFlags {
  readonly out: string;
  readonly game?: string;
  readonly keyframes?: number;
  readonly plain?: boolean;
  readonly force?: boolean;
  readonly json?: boolean;
}

export function addMigrateCommand(program: Command): void {
  program
    .command('migrate')
    .description('run a replay again under this revision, into a new file')
    .argument('<file>', 'a replay file')
    .requiredOption('--out <file>', 'the replay file to write')
    .option('--game <game>', `run the inputs through a game's code: ${GAME}`)
    .option(...KEYFRAMES_FLAG)
    .option(...PLAIN_FLAG)
    .option(...FORCE_FLAG)
    .option(...JSON_FLAG)
    .action(async (file, flags) => finish(await migrate(file, flags)));
}

async function migrate(file: string, flags: MigrateFlags): Promise<number> {
  const { out } = flags;
  const replay = readReplay(file);
  const { header, cutShort } = replay;
  assertMayWrite(out, flags.force, [file]);
  withFile('write', out, () => statSync(dirname(out)));
  const game = flags.game === undefined ? builtInGameOf(header) : await loadGame(flags.game);
  const steps = lastingSteps(replay);
  const entries = entriesOf(replay, steps);
  const rerun = startRerun(entries.next().value, game);

  // The new file gets its name only once it is whole.
  const partial = join(dirname(out), `.${randomUUID()}.partial`);
  try {
    const recorder = recordToFile(rerun.subject, partial, {
      gzip: !flags.plain,
      keyframeInterval: flags.keyframes,
      calls: header.calls,
    });
    const count = steps.length - 1;
    const done = await repeatUntilInterrupted(count, new Progress(`Migrating ${file}`, count), () =>
      playAgain(rerun, entries.next().value),
    ).finally(() => recorder.stop());
    if (done < count) return reportInterruption('Nothing was written.', flags.json);
    withFile('write', out, () => renameSync(partial, out));
  } catch (error) {
    if (!(error instanceof CairnError)) throw error;
    throw new CairnError(error.code, error.message.split(partial).join(out), { cause: error.cause });
  } finally {
    rmSync(partial, { force: true });
  }

  const { ticks, hash } = readReplay(out);
  const [from, to] = [header.simulationRevision, SIMULATION_REVISION];
  const undoneTicks = replay.ticks - ticks;
  if (flags.json) {
    printJson({ ok: true, file: out, game: game?.name ?? null, from, to, ticks, undoneTicks, hash, cutShort });
    return EXIT.fine;
  }
  print(`Migrated ${counted(ticks, 'tick')} from revision ${from} to ${to}, into ${out}. Hash ${hash}.`);
  if (game && flags.game === undefined) print(`The inputs were run through the built-in scene ${game.name}.`);
  if (undoneTicks > 0) print(`Left out ${counted(undoneTicks, 'tick')} that restores undid.`);
  if (cutShort) print(`${file} is cut short after tick ${replay.endTick}.`);
  if (header.game && !game) {
    const remedy = `To keep the inputs and state of ${describeGame(header.game)}, add --game.`;
    print(`The logged calls were run, so the new file is of a bare world. ${remedy}`);
  }
  return EXIT.fine;
}

function builtInGameOf(header: ReplayHeader): Required<Game> | undefined {
  const scene = SCENES.get(header.game?.name ?? '');
  return scene && !explainOtherGame(header, readGame(scene)) ? readGame(scene) : undefined;
}

function startRerun(start: StartEntry, game: Required<Game> | undefined): Rerun {
  const { header, fromSetup } = start;
  // A run from `setup` needs no stored state, so any version of the game can take its inputs.
  const recorded = fromSetup && header.game && game ? { ...header.game, version: game.version } : header.game;
  if (game && explainOtherGame({ ...header, game: recorded }, game)) {
    throw new CairnError('other-game', explainOtherGame(header, game) as string);
  }
  return new Rerun(OWN_REVISION, start, game, false);
}

function playAgain(rerun: Rerun, entry: Entry): void {
  const { simulation } = rerun;
  try {
    // A rerun steps a simulation without telling its recorder.
    if (simulation && entry.kind === 'tick') simulation.step((entry.inputs ?? null) as never, entry.actions as never);
    else rerun.play(entry);
  } catch (error) {
    if (!(error instanceof CairnError) || error.code === 'file-error') throw error;
    const message = `Cannot migrate tick ${entry.tick} (line ${entry.line}). ${error.message}`;
    throw new CairnError(error.code, message, { cause: error.cause });
  }
}
