import { closeSync, openSync, readSync, statSync } from 'node:fs';
import type { Command } from 'commander';
import { type Comparison, compareRecordings, compareSnapshots, compareWithSnapshot } from '../../compare/compare.js';
import { bodiesIn, PART_NAMES, stateFirst } from '../../compare/differences.js';
import { Recording } from '../../compare/recording.js';
import { CairnError } from '../../errors.js';
import { withFile } from '../../node/file-error.js';
import { readReplay } from '../../node/index.js';
import { readPipe, readWhole } from '../../node/read-whole.js';
import type { Game } from '../../replay/index.js';
import { explainOtherGame } from '../../replay/run/verify.js';
import { openReplay } from '../../revisions/index.js';
import type { RawDifference } from '../../state/diff.js';
import { decodeSnapshot, isSnapshot, MAX_SNAPSHOT_BYTES, type Snapshot } from '../../state/snapshot.js';
import { describeBodies, SHOWN_FIELDS, tabulateFields } from '../compare/fields.js';
import { finish, GAME, JSON_FLAG } from '../flags.js';
import { gameFor } from '../game-for.js';
import { loadGame } from '../load-game.js';
import { EXIT, Progress, print, printJson } from '../terminal.js';

interface DiffFlags {
  readonly game?: string;
  readonly all?: boolean;
  readonly json?: boolean;
}

const HEAD_LENGTH = 8;
const EXIT_CODES = { same: EXIT.fine, different: EXIT.diverged, 'other-revision': EXIT.otherRevision };

export function addDiffCommand(program: Command): void {
  program
    .command('diff')
    .description('show the first tick at which two replays or snapshots differ, and the fields')
    .argument('<a>', 'a replay or a snapshot')
    .argument('<b>', 'another')
    .option('--game <game>', `also work out the game's state: ${GAME}`)
    .option('--all', `show every field, not the first ${SHOWN_FIELDS}`)
    .option(...JSON_FLAG)
    .action(async (a, b, flags) => finish(await diff(a, b, flags)));
}

async function diff(fileA: string, fileB: string, flags: DiffFlags): Promise<number> {
  const game = flags.game === undefined ? undefined : await loadGame(flags.game);
  const comparison = compare(await open(fileA, game), await open(fileB, game));
  const { status, differences, keyframe, notes } = comparison;
  if (flags.json) {
    const bodies = bodiesIn(keyframe ? [...differences, ...keyframe.differences] : differences);
    printJson({ ok: status === 'same', a: fileA, b: fileB, ...comparison, bodies });
    return EXIT_CODES[status];
  }
  print(headline(fileA, fileB, comparison));
  printFields(differences, flags);
  if (keyframe) print(`At the next keyframe, tick ${keyframe.tick}:`);
  if (keyframe) printFields(keyframe.differences, flags);
  for (const note of notes) print(note);
  return EXIT_CODES[status];
}

function compare(a: Recording | Snapshot, b: Recording | Snapshot): Comparison {
  if (a instanceof Recording)
    return b instanceof Recording ? compareRecordings(a, b) : compareWithSnapshot(a, b, false);
  return b instanceof Recording ? compareWithSnapshot(b, a, true) : compareSnapshots(a, b);
}

/** The content tells a snapshot from a replay. */
async function open(file: string, given: Required<Game> | undefined): Promise<Recording | Snapshot> {
  try {
    const whole = readUnlessReplay(file);
    if (whole && isSnapshot(whole)) return decodeSnapshot(whole);
    const replay = await openReplay(whole ?? readReplay(file));
    const game = given && gameFor(replay, given);
    const otherGame = game && replay.header.game && explainOtherGame(replay.header, game);
    if (otherGame) throw new CairnError('other-game', otherGame);
    return new Recording(
      file,
      replay,
      replay.header.game ? game : undefined,
      (label, total) => new Progress(label, total),
    );
  } catch (error) {
    if (!(error instanceof CairnError) || error.code === 'file-error') throw error;
    throw new CairnError(error.code, `${file}: ${error.message}`);
  }
}

/** A replay file is read piece by piece. A pipe can be read only once, whatever it holds. */
function readUnlessReplay(path: string): Uint8Array | undefined {
  if (withFile('read', path, () => statSync(path)).isFIFO()) return readPipe(path);
  const isStored = isSnapshot(withFile('read', path, () => readHead(path)));
  return isStored ? readWhole('The snapshot', path, MAX_SNAPSHOT_BYTES) : undefined;
}

function readHead(path: string): Uint8Array {
  const head = new Uint8Array(HEAD_LENGTH);
  const file = openSync(path, 'r');
  try {
    readSync(file, head);
  } finally {
    closeSync(file);
  }
  return head;
}

function headline(fileA: string, fileB: string, { status, tick, parts, differences }: Comparison): string {
  if (status === 'same') return `${fileA} and ${fileB} do not differ.`;
  const files = `${fileA} (a) and ${fileB} (b)`;
  if (parts) {
    const names = new Intl.ListFormat('en-GB').format(parts.map((part) => PART_NAMES[part]));
    return `${files} first differ at tick ${tick}, in ${names}.`;
  }
  if (differences.length === 0) return `${files} agree wherever they can be compared.`;
  return tick === undefined ? `${files} differ.` : `${files} differ at tick ${tick}.`;
}

function printFields(differences: readonly RawDifference[], { all }: DiffFlags): void {
  if (differences.length === 0) return;
  const bodies = bodiesIn(differences);
  if (bodies.length > 0) print(describeBodies(bodies));
  const shown = stateFirst(differences).slice(0, all ? undefined : SHOWN_FIELDS);
  for (const line of tabulateFields(shown, differences.length, ['a', 'b'])) print(line);
}
