// Matchers for vitest. They get all that they need from `this`, so nothing here loads it.
import { dirname, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
// A module must be in the program before it can be augmented.
import type {} from 'vitest';
import { CairnError } from '../errors.js';
import type { Game } from '../replay/game.js';
import { Recorder } from '../replay/recorder.js';
import { diff } from '../state/diff.js';
import { invalid, readComponents, readNumber, type Vec3Like } from '../world/input.js';
import type { ReadonlyWorld } from '../world/world.js';
import { type GoldenOutcome, matchGolden, type UpdateMode } from './golden.js';
import { type AnySimulation, checkInvariants, worldOf } from './invariants.js';
import { listDifferences } from './messages.js';
import { type SyncTestOptions, syncTest } from './sync-test.js';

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

declare module 'vitest' {
  // biome-ignore lint/suspicious/noExplicitAny: it must repeat vitest's own declaration
  interface Matchers<T = any> extends CairnMatchers {}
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
    /** Its name in vitest 4.0. */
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
