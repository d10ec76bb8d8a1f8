// Compares a run with a golden replay, and writes that as a test runner writes its snapshots.
import { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { CairnError } from '../errors.js';
import { withFile } from '../node/file-error.js';
import { type Entry, readEntries } from '../replay/reader.js';
import { explainOtherRevision } from '../replay/verify.js';
import { type Difference, diff, diffPlainData } from '../state/diff.js';
import { listDifferences } from './messages.js';

/** Which golden replays may be written: all that differ, only those that are missing, or none. */
export type UpdateMode = 'all' | 'new' | 'none';

export interface GoldenOutcome {
  /** The names are those of vitest's counts of snapshots. */
  readonly status: 'matched' | 'added' | 'updated' | 'unmatched';
  readonly message?: string;
}

export function matchGolden(run: Uint8Array, path: string, mode: UpdateMode): GoldenOutcome {
  // A run that is not a whole replay must not become the golden one.
  const entries = [...readEntries([run])];
  if (entries.at(-1)?.kind !== 'end') throw new CairnError('invalid-replay', "The run's replay is cut short.");
  if (!withFile('read', path, () => statSync(path, { throwIfNoEntry: false }))) {
    if (mode !== 'none') return write(path, run, 'added');
    const advice = 'None is written in CI: run the test on your own machine, and commit the file.';
    return { status: 'unmatched', message: `There is no golden replay ${path}. ${advice}` };
  }
  const mismatch = explainMismatch(
    withFile('read', path, () => readFileSync(path)),
    entries,
  );
  if (!mismatch) return { status: 'matched' };
  if (mode === 'all') return write(path, run, 'updated');
  const advice = 'If the change is meant, run vitest -u.';
  return { status: 'unmatched', message: `The run does not match ${path}.\n${mismatch}\n${advice}` };
}

function write(path: string, bytes: Uint8Array, status: GoldenOutcome['status']): GoldenOutcome {
  const draft = `${path}.${process.pid}.tmp`;
  withFile('write', path, () => {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(draft, bytes);
    renameSync(draft, path);
  });
  return { status };
}

function explainMismatch(golden: Uint8Array, run: readonly Entry[]): string | undefined {
  let index = 0;
  try {
    for (const entry of readEntries([golden])) {
      const mismatch = compare(entry, run[index++]);
      if (mismatch) return mismatch;
    }
  } catch (error) {
    if (error instanceof CairnError) return error.message;
    throw error;
  }
  return index < run.length ? 'The golden replay is cut short.' : undefined;
}

function compare(golden: Entry, run: Entry): string | undefined {
  const otherRevision = golden.kind === 'start' && explainOtherRevision(golden.header);
  if (otherRevision) return otherRevision;
  if (golden.kind !== run.kind && golden.kind === 'end')
    return `The run goes on after its end, at tick ${golden.tick}.`;
  if (golden.kind !== run.kind && run.kind === 'end') return `The run ends early, at tick ${run.tick}.`;
  const differences: Difference[] = [];
  diffPlainData('', claimsOf(golden), claimsOf(run), differences);
  if (differences.length === 0) return undefined;
  const fields = golden.kind === 'start' && run.kind === 'start' ? diff(golden.snapshot, run.snapshot) : [];
  const lines = listDifferences([...fields, ...differences], 'in the golden replay', 'in the run');
  return [`It first differs at tick ${run.tick}:`, ...lines].join('\n');
}

/** What happened, causes first. How it was written down (the release, keyframes, gzip) is left out. */
function claimsOf(entry: Entry): object {
  const { tick, hash, stateHash } = entry;
  const { game, config } = entry.kind === 'start' ? entry.header : { game: undefined, config: undefined };
  const [inputs, commands] = ['inputs', 'commands'].map((field) => Reflect.get(entry, field));
  return { game, config, tick, inputs, commands, hash, stateHash };
}
