// Says whose fault a divergence is, and finds the fields that differ.
import { CairnError } from '../../errors.js';
import { diffDecoded, type RawDifference } from '../../state/diff.js';
import { decodeSnapshot } from '../../state/snapshot.js';
import type { Game } from '../game.js';
import { atLine, type Entry, holdsSnapshot, snapshotIn } from '../reader.js';
import type { DivergenceCause, Mismatch, Rerun } from './rerun.js';

interface Fields {
  readonly differences: readonly RawDifference[];
  readonly differencesTick: number;
}

/** As against a file that cannot be read. */
export function isTickFailure(error: unknown): error is CairnError {
  return error instanceof CairnError && error.code !== 'invalid-replay' && error.code !== 'unsupported-version';
}

export function blame(cause: DivergenceCause, entry: Entry, game: Game | undefined): string {
  const isSetup = game !== undefined && entry.kind === 'start' && entry.fromSetup;
  if (cause === 'error') return 'It could not be run.';
  if (cause === 'state') return isSetup ? "The game's state differed after its setup." : "The game's state differed.";
  if (cause === 'world' && isSetup) return "The game's calls differed: its setup made another world.";
  if (cause === 'world') return 'The engine differed, given the logged calls.';
  return cause === 'commands' && game ? "The game's calls differed." : 'The file was changed after it was recorded.';
}

/** `seek` trusts keyframes, and the first snapshot where `setup` was run in its place, so they must be true ones. */
export function compareKeyframe(rerun: Rerun, entry: Entry): Mismatch | undefined {
  const isKeyframe = entry.kind === 'tick' || (entry.kind === 'start' && entry.fromSetup && rerun.simulation);
  const differences = isKeyframe ? diffWithSnapshot(rerun, entry) : undefined;
  if (!differences?.length) return undefined;
  return { cause: 'keyframe', detail: "The tick's hashes agree, but its keyframe holds another state.", differences };
}

/** A hash names no field, so for one that differs this plays on to the next keyframe and compares there. */
export function findFields(
  rerun: Rerun,
  diverged: Entry,
  { cause, differences }: Mismatch,
  entries: () => Iterable<Entry>,
): Fields | undefined {
  if (differences) return { differences, differencesTick: diverged.tick };
  if (cause !== 'world' && cause !== 'state') return undefined;
  const target = nextSnapshot(entries(), diverged);
  if (!target) return undefined;
  try {
    for (const entry of entries()) {
      if (entry.line > target.line) break;
      if (entry.line > diverged.line) rerun.play(entry);
    }
    return { differences: diffWithSnapshot(rerun, target) ?? [], differencesTick: target.tick };
  } catch (error) {
    // A run that has gone astray may refuse a later call. The divergence stands, whatever comes after it.
    if (error instanceof CairnError) return undefined;
    throw error;
  }
}

/** A restore takes on the recorded state, and leaves nothing to compare. */
function nextSnapshot(entries: Iterable<Entry>, diverged: Entry): Entry | undefined {
  if (holdsSnapshot(diverged)) return diverged;
  for (const entry of entries) {
    if (entry.line > diverged.line && holdsSnapshot(entry)) return entry.kind === 'tick' ? entry : undefined;
  }
  return undefined;
}

function diffWithSnapshot({ subject }: Rerun, entry: Entry): RawDifference[] | undefined {
  const stored = snapshotIn(entry);
  if (!stored) return undefined;
  const recorded = atLine(entry.line, () => decodeSnapshot(stored));
  const found = decodeSnapshot(subject.snapshot());
  // Played without its game, a replay has no game state to compare.
  return diffDecoded(found.game === '' ? { ...recorded, game: '' } : recorded, found);
}
