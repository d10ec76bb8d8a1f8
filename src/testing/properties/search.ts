// Looks for a case in which a property fails, shrinks it, and saves its replay.
import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { CairnError } from '../../errors.js';
import { withFile } from '../../node/file-error.js';
import { Recorder } from '../../replay/recorder.js';
import type { Simulation } from '../../replay/simulation.js';
import { invalid, readInteger } from '../../world/input.js';
import type { ReadonlyWorld } from '../../world/world.js';
import type { Arbitrary } from '../fast-check.js';
import { check, fastCheck } from '../fast-check.js';

/** How `assertGame` and `assertWorld` search. */
export interface SearchOptions {
  /** How many cases to try. Default fast-check's, which is 100. */
  readonly runs?: number;
  /** fast-check's seed: the same one tries the same cases. Default fast-check's, which differs each time. */
  readonly seed?: number;
  /** The most smaller cases to try once one has failed. Default 2,000. */
  readonly maxShrinks?: number;
  /** Where the replay of a failure is saved. Default `cairn-failures`, in the working folder. */
  readonly folder?: string;
}

export const SEARCH_KEYS = ['runs', 'seed', 'maxShrinks', 'folder'];

/** A `CairnError` whose code is `'property-failed'`. Its `cause` is what the property or the game threw, if either did. */
export interface PropertyFailure extends CairnError {
  /** The path of the replay; `undefined` if it could not be saved. */
  readonly file: string | undefined;
  /** The option that finds this failure again. */
  readonly seed: number;
  /** The smallest failing case that was found. */
  readonly counterexample: unknown;
}

export interface Failure {
  /** Such as "at tick 5". */
  readonly when: string;
  /** What was thrown; absent if the property returned false. */
  readonly cause?: unknown;
  /** The case up to that moment, for people. */
  describe(): string[];
}

export interface Trial<Case> {
  /** Starts the file's name. */
  readonly name: string;
  readonly cases: Arbitrary<Case>;
  /** Runs a case until it fails. It passes what it runs to `record`, once that is set up. */
  run(value: Case, record: (subject: ReadonlyWorld | Simulation) => void): Failure | undefined;
}

/** An error in how the search was called, which must not be taken for a counterexample. */
export class Misuse extends CairnError {}

/** Whether a property holds: it may throw, or return false. */
export function holds(result: unknown): boolean {
  if (!(result instanceof Promise)) return result !== false;
  result.catch(() => {});
  throw new Misuse('invalid-argument', 'The property returned a promise, but must not be async.');
}

/** Passes on what is not a failure of the property. */
export function asCause(error: unknown): unknown {
  if (error instanceof Misuse || fastCheck().PreconditionFailure.isFailure(error)) throw error;
  return error;
}

export function search<Case>(trial: Trial<Case>, options: SearchOptions): void {
  const fc = fastCheck();
  const { runs, seed, maxShrinks = 2000, folder = 'cairn-failures' } = options;
  if (typeof folder !== 'string') throw invalid('folder', folder, 'a path');
  const cases = fc.limitShrink(trial.cases, readInteger('maxShrinks', maxShrinks, 0, 1e9));
  let failure: Failure | undefined;
  const property = fc.property(cases, (value) => {
    const found = trial.run(value, () => {});
    failure = found ?? failure;
    return !found;
  });
  const details = check(property, {
    ...(runs === undefined ? {} : { numRuns: readInteger('runs', runs, 1, 1e9) }),
    ...(seed === undefined
      ? {}
      : { seed: readInteger('seed', seed, -Number.MAX_SAFE_INTEGER, Number.MAX_SAFE_INTEGER) }),
  });
  if (!details.failed) return;
  if (!details.counterexample) {
    const counts = `${details.numRuns} cases passed, and fc.pre skipped ${details.numSkips}`;
    throw new CairnError('property-failed', `The search gave up with { seed: ${details.seed} }: ${counts}.`);
  }
  if (!failure || details.errorInstance instanceof Misuse) throw details.errorInstance;

  const [counterexample] = details.counterexample;
  const { file, note } = saveReplay(trial, counterexample, folder);
  const { when, cause } = failure;
  const why = 'cause' in failure ? (cause instanceof Error ? cause.message : String(cause)) : 'It returned false.';
  const found = `It was found in run ${details.numRuns} with { seed: ${details.seed} }, and shrunk ${details.numShrinks} times.`;
  const message = [`The property failed ${when}. ${why}`, ...failure.describe(), found, note].join('\n');
  const error = new CairnError('property-failed', message, { cause });
  throw Object.assign(error, { file, seed: details.seed, counterexample }) satisfies PropertyFailure;
}

/** The file is named by its contents, so no other failure is overwritten. If it cannot be saved, the failure still counts. */
function saveReplay<Case>(trial: Trial<Case>, value: Case, folder: string): { file?: string; note: string } {
  try {
    let recorder: Recorder | undefined;
    const failsAgain = trial.run(value, (subject) => {
      recorder = new Recorder(subject);
    });
    if (!failsAgain) return { note: 'It passed when run again, so no replay was saved. Try syncTest on the game.' };
    if (!recorder) return { note: 'It failed before there was anything to record.' };
    const bytes = recorder.toBytes();
    const digest = createHash('sha256').update(bytes).digest('hex').slice(0, 8);
    const file = join(folder, `${trial.name.replace(/[^\w-]+/g, '_').slice(0, 40)}-${digest}.cairn`);
    withFile('write', file, () => {
      mkdirSync(folder, { recursive: true });
      writeFileSync(file, bytes);
    });
    return { file, note: `Its replay is in ${file}` };
  } catch (error) {
    if (!(error instanceof CairnError)) throw error;
    return { note: `Its replay could not be saved. ${error.message}` };
  }
}
