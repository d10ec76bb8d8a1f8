// Finds where two replays, or snapshots, part ways.
import { CairnError } from '../errors.js';
import { isSameStateHash } from '../replay/format.js';
import type { Entry } from '../replay/reader.js';
import { isKnownRevision } from '../replay/run/revision.js';
import { diffDecoded, diffPlainData, type RawDifference } from '../state/diff.js';
import type { Snapshot } from '../state/snapshot.js';
import { alike, causesThatDiffer, diffCauses, diffFields, isNotRevision, isState, type Part } from './differences.js';
import type { Played, Recording, State } from './recording.js';

export interface Comparison {
  readonly status: 'same' | 'different' | 'other-revision';
  /** The first that differs. */
  readonly tick?: number;
  readonly parts?: readonly Part[];
  /** At `tick`. */
  readonly differences: readonly RawDifference[];
  /** Where the fields that differ at `tick` cannot be had, those at the next keyframe. */
  readonly keyframe?: { readonly tick: number; readonly differences: readonly RawDifference[] };
  readonly notes: readonly string[];
}

function tickOf({ tables }: Snapshot): number | undefined {
  const world = tables.find(({ name }) => name === 'world');
  return world?.values[world.columns.findIndex(({ name }) => name === 'tick')];
}

export function compareSnapshots(a: Snapshot, b: Snapshot, notes: readonly string[] = []): Comparison {
  const tick = tickOf(a) === tickOf(b) ? tickOf(a) : undefined;
  const isOfTwo = a.revision !== b.revision;
  if (isOfTwo && ![a.revision, b.revision].every(isKnownRevision)) {
    return { status: 'other-revision', tick, differences: diffDecoded(a, b), notes };
  }
  const differences = diffDecoded(a, b).filter(isNotRevision);
  const allNotes = isOfTwo ? [...notes, noteRevisions(a.revision, b.revision)] : notes;
  if (differences.length === 0) return { status: 'same', differences, notes: allNotes };
  return { status: 'different', tick, differences, notes: allNotes };
}

function noteRevisions(a: number, b: number): string {
  return `They are of simulation revisions ${a} and ${b}, so only what users can see is compared.`;
}

/** Compares a snapshot with the replay at the same tick. */
export function compareWithSnapshot(recording: Recording, snapshot: Snapshot, isSnapshotFirst: boolean): Comparison {
  const tick = tickOf(snapshot) ?? -1;
  const state = recording.stateAt(tick);
  if (!state) {
    throw new CairnError(
      'out-of-range',
      `The snapshot is of tick ${tick}, which ${recording.file} cannot be played to.`,
    );
  }
  const [ours, theirs] = alike(state.snapshot, snapshot);
  const notes = doubtsAbout(recording, state, tick);
  if (snapshot.game !== '' && theirs.game === '') notes.push("The game's state is not compared. That needs --game.");
  return isSnapshotFirst ? compareSnapshots(theirs, ours, notes) : compareSnapshots(ours, theirs, notes);
}

/** With `sought`, it passes over the ticks that differ only in other parts. */
export function compareRecordings(a: Recording, b: Recording, sought?: Part): Comparison {
  const isFound = (parts: readonly Part[]): boolean => (sought ? parts.includes(sought) : parts.length > 0);
  const notes = compareHeaders(a, b);
  const [revisionA, revisionB] = [a, b].map(({ replay }) => replay.header.simulationRevision);
  if (revisionA === revisionB) {
    return compareTicks(a, b, pairEntries(a.entries(), b.entries()), notes, (entries) => {
      const parts = partsThatDiffer(...entries);
      return isFound(parts) ? explain([a, b], entries, parts, notes) : undefined;
    });
  }
  if (!a.canRun || !b.canRun) return compareKeyframes(a, b, notes);
  // The hashes of two revisions tell nothing, so each replay is run on its own engine.
  notes.push(noteRevisions(revisionA, revisionB));
  const progress = a.startProgress('Running both', Math.min(a.replay.endTick, b.replay.endTick));
  try {
    return compareTicks(a, b, pairEntries(a.run(), b.run()), notes, (entries) => {
      progress.show(entries[0].tick);
      const found = compareRuns([a, b], entries, notes);
      return isFound(found.parts) ? found : undefined;
    });
  } finally {
    progress.clear();
  }
}

function compareTicks<Line extends Entry>(
  a: Recording,
  b: Recording,
  pairs: Iterable<[Line, Line]>,
  notes: string[],
  findDifference: (pair: [Line, Line]) => Comparison | undefined,
): Comparison {
  let agreed: { first: number; last: number } | undefined;
  for (const pair of pairs) {
    const found = findDifference(pair);
    if (found) return found;
    agreed = { first: agreed?.first ?? pair[0].tick, last: pair[0].tick };
  }
  const ranges = [a, b].map(({ file, steps }) => `${file} runs from tick ${steps[0].tick} to ${steps.at(-1)?.tick}`);
  if (!agreed) {
    throw new CairnError('invalid-argument', `The replays have no tick in common: ${ranges.join(', and ')}.`);
  }
  notes.push(`Ticks ${agreed.first} to ${agreed.last} agree.`);
  const isWhole = a.steps[0].tick === b.steps[0].tick && a.replay.endTick === b.replay.endTick;
  return { status: 'same', differences: [], notes: isWhole ? notes : [...notes, `${ranges.join(', and ')}.`] };
}

function compareHeaders(a: Recording, b: Recording): string[] {
  const [headerA, headerB] = [a, b].map(({ replay: { header } }) => ({ ...header.game, config: header.config }));
  const found: RawDifference[] = [];
  diffPlainData('', headerA, headerB, found);
  const keys = new Set(found.map(({ path }) => path.split(/[.[]/)[0] || 'config'));
  if (!a.replay.header.game !== !b.replay.header.game) return ['One is of a bare world, so only worlds are compared.'];
  return keys.size === 0 ? [] : [`The matches differ in their ${[...keys].join(', ')}.`];
}

/** The lines of the ticks that both have. Closing lines pair only with each other. */
function* pairEntries<Line extends Entry>(a: Generator<Line>, b: Generator<Line>): Generator<[Line, Line]> {
  const placeOf = ({ tick, kind }: Entry): number => tick + (kind === 'end' ? 0.5 : 0);
  try {
    for (let [nextA, nextB] = [a.next(), b.next()]; !nextA.done && !nextB.done; ) {
      const order = placeOf(nextA.value) - placeOf(nextB.value);
      if (order === 0) yield [nextA.value, nextB.value];
      if (order <= 0) nextA = a.next();
      if (order >= 0) nextB = b.next();
    }
  } finally {
    for (const entries of [a, b]) entries.return(undefined);
  }
}

function partsThatDiffer(a: Entry, b: Entry): Part[] {
  const parts: Part[] = causesThatDiffer(a, b);
  // A tick's state hash covers its inputs and actions, so it tells of the state only where those agree.
  const tellsOfState =
    a.stateHash !== undefined &&
    b.stateHash !== undefined &&
    !parts.includes('inputs') &&
    !parts.includes('actions') &&
    (a.kind === 'tick') === (b.kind === 'tick');
  if (a.hash !== b.hash) parts.push('world');
  if (tellsOfState && !isSameStateHash(a.stateHash, b.stateHash)) parts.push('state');
  return parts;
}

/** As `partsThatDiffer` and `explain`, but by fields in place of hashes. */
function compareRuns(
  recordings: Recording[],
  [a, b]: [Played, Played],
  notes: string[],
): Comparison & { readonly parts: Part[] } {
  const { tick } = a;
  const parts: Part[] = causesThatDiffer(a, b);
  const found = { status: 'different', tick, parts, differences: diffCauses(a, b) } as const;
  const failure = a.failure ?? b.failure;
  if (failure && parts.length === 0) throw failure;
  if (failure) return { ...found, notes: [...notes, failure.message] };
  const states = [a.state(), b.state()];
  const fields = diffFields(states[0].snapshot, states[1].snapshot);
  if (!fields.every(isState)) parts.push('world');
  if (fields.some(isState)) parts.push('state');
  const doubts = recordings.flatMap((recording, side) => doubtsAbout(recording, states[side], tick));
  return { ...found, differences: [...found.differences, ...fields], notes: [...notes, ...doubts] };
}

function explain(recordings: Recording[], entries: Entry[], parts: Part[], notes: string[]): Comparison {
  const { tick, kind } = entries[0];
  const logged = diffCauses(entries[0], entries[1]);
  const fields = fieldsAt(recordings, tick, notes, kind === 'end') ?? [];
  const found = { status: 'different', tick, parts, differences: [...logged, ...fields], notes } as const;
  const lacksWorld = parts.includes('world') && fields.every(isState);
  const lacksState = parts.includes('state') && !fields.some(isState);
  if (!lacksWorld && !lacksState) return found;

  const [ticksA, ticksB] = recordings.map((recording) => recording.storedTicks().filter((stored) => stored > tick));
  // Where only one has a keyframe, the other is run to it.
  const later = ticksA.find((stored) => ticksB.includes(stored)) ?? ticksB[0] ?? ticksA[0];
  const differences = later === undefined ? undefined : fieldsAt(recordings, later, notes);
  if (differences?.length) return { ...found, keyframe: { tick: later, differences } };
  notes.push(`To see the fields, ${lacksState ? 'add --game, or ' : ''}record with more keyframes (--keyframes).`);
  return found;
}

/** A replay of a later revision cannot be run, so this compares what users can see, where that one has it stored. */
function compareKeyframes(a: Recording, b: Recording, notes: string[]): Comparison {
  const revisions = [a, b].map(({ replay }) => replay.header.simulationRevision).join(' and ');
  notes.push(`They are of simulation revisions ${revisions}, so they are compared only at keyframes.`);
  for (const tick of [...new Set([...a.storedTicks(), ...b.storedTicks()])].sort((x, y) => x - y)) {
    const differences = fieldsAt([a, b], tick, notes);
    if (differences?.length) return { status: 'other-revision', tick, differences, notes };
  }
  return { status: 'other-revision', differences: [], notes };
}

function fieldsAt(recordings: Recording[], tick: number, notes: string[], atEnd = false): RawDifference[] | undefined {
  const a = recordings[0].stateAt(tick, atEnd);
  const b = a && recordings[1].stateAt(tick, atEnd);
  if (!a || !b) return undefined;
  notes.push(...doubtsAbout(recordings[0], a, tick), ...doubtsAbout(recordings[1], b, tick));
  return diffFields(a.snapshot, b.snapshot);
}

function doubtsAbout({ file }: Recording, { isRecorded }: State, tick: number): string[] {
  if (isRecorded) return [];
  return [`${file} does not give its logged hash at tick ${tick} here, so its fields are not the recorded ones.`];
}
