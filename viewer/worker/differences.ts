// Two replays: where they first differ, and all that differs at any one tick.
import { type Comparison, compareRecordings } from '../../src/compare/compare.js';
import { bodiesIn, diffCauses, diffFields, stateFirst } from '../../src/compare/differences.js';
import type { Recording } from '../../src/compare/recording.js';
import type { Difference } from '../../src/index.js';
import { decodeSnapshot } from '../../src/state/snapshot.js';
import type { Differences, Report, Specimen, Verdict } from '../protocol.js';

/** Of each list. */
const MAX_FIELDS = 100;

/** Reports what `cairn diff` does. If the worlds agree there, it looks on for where they part. */
export function judge(a: Recording, b: Recording, send: (report: Report) => void): void {
  const verdictOf = ({ tick, parts = [], keyframe, notes }: Comparison): Verdict => ({
    tick,
    parts,
    notes: keyframe ? [...notes, `The fields show at the next keyframe, tick ${keyframe.tick}.`] : notes,
  });
  const verdict = verdictOf(compareRecordings(a, b));
  const looksOn = verdict.tick !== undefined && !verdict.parts.includes('world');
  send({ type: 'judged', verdict, isFinal: !looksOn });
  if (!looksOn) return;
  const worldTick = compareRecordings(a, b, 'world').tick;
  send({ type: 'judged', verdict: { ...verdict, worldTick }, isFinal: true });
}

function diffSnapshots(a: Uint8Array | undefined, b: Uint8Array | undefined): Difference[] {
  return a && b ? stateFirst(diffFields(decodeSnapshot(a), decodeSnapshot(b))) : [];
}

export function compareSpecimens(a: Specimen, b: Specimen): Differences {
  const run = diffSnapshots(a.snapshot, b.snapshot);
  const stored = a.keyframe || b.keyframe ? diffSnapshots(a.keyframe ?? a.snapshot, b.keyframe ?? b.snapshot) : [];
  const keyOf = ({ path, a, b }: Difference): string => JSON.stringify([path, a, b]);
  const listed = new Set(stored.length > 0 ? run.map(keyOf) : []);
  const lists = {
    causes: a.line && b.line ? diffCauses(a.line, b.line) : [],
    run,
    stored: stored.filter((field) => !listed.has(keyOf(field))),
    closing: a.closing && b.closing ? diffCauses(a.closing, b.closing) : [],
  };
  return {
    lists: (Object.keys(lists) as (keyof typeof lists)[])
      .map((kind) => ({ kind, fields: lists[kind].slice(0, MAX_FIELDS), count: lists[kind].length }))
      .filter(({ count }) => count > 0),
    bodies: bodiesIn([...run, ...stored]),
    areRun: a.snapshot !== undefined && b.snapshot !== undefined,
  };
}
