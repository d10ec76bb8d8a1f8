// Matchers for vitest. They get all that they need from `this`, so nothing here loads it.

import { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import type {} from 'vitest';
import { CairnError } from '../errors.js';
import { withFile } from '../node/file-error.js';
import type { Game } from '../replay/game.js';
import { type Entry, readEntries } from '../replay/reader.js';
import { Recorder } from '../replay/recorder.js';
import { type Difference, diff, diffPlainData } from '../state/diff.js';
import { SIMULATION_REVISION } from '../state/versions.js';
import { invalid, readComponents, readNumber, type Vec3Like } from '../world/input.js';
import type { ReadonlyWorld } from '../world/world.js';
import { type AnySimulation, checkInvariants, worldOf } from './invariants.js';
import { listDifferences } from './messages.js';
import { type SyncTestOptions, syncTest } from './sync/sync-test.js';
// A module must be in the program before it can be augmented.

/** What `expect.extend(matchers)` adds. */
export interface CairnMatchers {
  /**
   * A `Recorder`, or a replay's bytes, matches a golden replay at every tick. `path` is from the test file. Like a
   * snapshot, the file is written if it is missing, except in CI, and `vitest -u` updates it.
   */
  toMatchReplay(path: string | URL): void;
  /** A game passes `syncTest`. */
  toStayInSync(options?: SyncTestOptions): void;
  /** A world or simulation passes `checkInvariants`. */
  toHoldInvariants(): void;
  /** A world, simulation or snapshot has the same state as another. A failure names the fields. */
  toHaveSameState(other: ReadonlyWorld | AnySimulation | Uint8Array): void;
  /** A vector is within `distance` of another. Default 0.001. */
  toBeNearVector(expected: Vec3Like, distance?: number): void;
}

// These name no type parameters, which differ between vitest's versions. Before 3.2 it reads only `Assertion`.
declare module 'vitest' {
  interface Matchers extends CairnMatchers {}
  interface Assertion extends CairnMatchers {}
}

/** What a matcher gives to vitest. */
type Verdict = {
  /** Whether the expectation holds. */
  readonly pass: boolean;
  /** What to say if the test fails. */
  readonly message: () => string;
};

/** The part of vitest's matcher state that is used. */
interface RunnerState {
  readonly isNot?: boolean;
  readonly testPath?: string;
  readonly task?: { readonly id: string };
  readonly snapshotState?: Partial<Record<GoldenOutcome['status'], { increment?(test: string): void }>> & {
    readonly snapshotUpdateState?: UpdateMode;
    /** Its name up to vitest 4.0. */
    readonly _updateSnapshot?: UpdateMode;
  };
}

function verdict(failure: string | undefined, ifNegated: string): Verdict {
  return { pass: failure === undefined, message: () => failure ?? ifNegated };
}

function snapshotOf(field: string, subject: unknown): Uint8Array {
  if (ArrayBuffer.isView(subject)) return subject as Uint8Array;
  worldOf(field, subject);
  return (subject as AnySimulation).snapshot();
}

/** For vitest: `expect.extend(matchers)`. */
export const matchers: Record<keyof CairnMatchers, (received: unknown, ...expected: unknown[]) => Verdict> = {
  toMatchReplay(received, path) {
    const { isNot, testPath = '.', task, snapshotState } = this as RunnerState;
    if (isNot) throw new CairnError('invalid-argument', 'toMatchReplay cannot be used with .not.');
    const bytes = received instanceof Recorder ? received.toBytes() : received;
    if (!ArrayBuffer.isView(bytes)) throw invalid('The run', received, "a Recorder, or a replay's bytes");
    const given = path instanceof URL ? fileURLToPath(path) : path;
    if (typeof given !== 'string' || !given.endsWith('.cairn'))
      throw invalid('path', given, 'a path that ends in .cairn');
    const mode = snapshotState?.snapshotUpdateState ?? snapshotState?._updateSnapshot ?? 'none';
    const { status, message } = matchGolden(bytes as Uint8Array, resolve(dirname(testPath), given), mode);
    if (task) snapshotState?.[status]?.increment?.(task.id);
    return verdict(message, '');
  },

  toStayInSync(game, options) {
    const { ok, message } = syncTest(game as Game, options as SyncTestOptions | undefined);
    return verdict(ok ? undefined : message, `Expected the game to fail, but ${message}`);
  },

  toHoldInvariants(subject) {
    const world = worldOf('The subject', subject);
    let failure: string | undefined;
    try {
      checkInvariants(world);
    } catch (error) {
      if (!(error instanceof CairnError)) throw error;
      failure = error.message;
    }
    return verdict(failure, 'Expected a broken invariant, but all of them hold.');
  },

  toHaveSameState(received, other) {
    const differences = diff(snapshotOf('The subject', received), snapshotOf('other', other));
    const failure = ['The states differ:', ...listDifferences(differences, 'received', 'expected')].join('\n');
    return verdict(
      differences.length > 0 ? failure : undefined,
      'Expected the states to differ, but they are the same.',
    );
  },

  toBeNearVector(received, expected, distance = 0.001) {
    const [found, wanted] = [readComponents('The subject', received, 3), readComponents('expected', expected, 3)];
    const gap = Math.hypot(...found.map((part, axis) => part - wanted[axis]));
    const account = `[${found.join(', ')}] is ${Number(gap.toPrecision(4))} from [${wanted.join(', ')}]`;
    const isNear = gap <= readNumber('distance', distance, 0);
    return verdict(
      isNear ? undefined : `${account}, which is over ${distance}.`,
      `${account}, which is within ${distance}.`,
    );
  },
};

/** Which golden replays may be written: all that differ, only those that are missing, or none. */
type UpdateMode = 'all' | 'new' | 'none';

interface GoldenOutcome {
  /** The names are those of vitest's counts of snapshots. */
  readonly status: 'matched' | 'added' | 'updated' | 'unmatched';
  readonly message?: string;
}

function matchGolden(run: Uint8Array, path: string, mode: UpdateMode): GoldenOutcome {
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
  const revision = golden.kind === 'start' ? golden.header.simulationRevision : SIMULATION_REVISION;
  if (revision !== SIMULATION_REVISION) {
    return `It was recorded under simulation revision ${revision}, and this release has ${SIMULATION_REVISION}.`;
  }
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
  const [inputs, actions, commands] = ['inputs', 'actions', 'commands'].map((field) => Reflect.get(entry, field));
  return { game, config, tick, inputs, actions, commands, hash, stateHash };
}
