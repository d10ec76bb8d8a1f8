// What each subject of a download holds.
import { CairnError } from '../../errors.js';
import { joinBytes } from '../../replay/gzip.js';
import { encodeSnapshot, type Snapshot } from '../../state/snapshot.js';
import type { DownloadRequest } from '../protocol/status.js';
import { HISTORY } from './input-log.js';
import type { Timeline } from './timeline.js';

const WORD_LENGTH = 4;

/**
 * A state is its difference from the baseline. A start is the digests of inputs and of states, and then the state at the
 * last confirmed tick. Digests run back from the tick asked for.
 */
export function prepareDownload(timeline: Timeline, { subject, tick }: DownloadRequest): Uint8Array | undefined {
  if (subject === 'digests') return packWords(digestsBackFrom(timeline, tick));
  const state = timeline.stateAt(subject === 'state' ? tick : timeline.confirmed);
  const packed = state && timeline.baseline.pack(state);
  const { inputs, states } = timeline.checksums;
  return packed && subject === 'start' ? joinBytes([packWords([inputs, states]), packed]) : packed;
}

/** Gives false, and changes nothing, if the bytes are no start of this match at `tick`. */
export function adoptStart(timeline: Timeline, tick: number, bytes: Uint8Array): boolean {
  const [inputs, states] = readWords(bytes, 2);
  try {
    const state = timeline.baseline.unpack(bytes.subarray(2 * WORD_LENGTH));
    if (tickOf(state) !== tick) return false;
    timeline.adopt(encodeSnapshot(state), { inputs, states });
    return true;
  } catch (error) {
    if (error instanceof CairnError) return false;
    throw error;
  }
}

function tickOf({ tables }: Snapshot): number | undefined {
  const world = tables.find(({ name }) => name === 'world');
  return world?.values[world.columns.findIndex(({ name }) => name === 'tick')];
}

/** Takes a peer's digests back from a tick that differs. Each covers all states before, so the differing are a run. */
export function findFirstDifference(timeline: Timeline, tick: number, bytes: Uint8Array): number {
  const [ours, theirs] = [digestsBackFrom(timeline, tick), readWords(bytes, HISTORY)];
  let back = 1;
  while (back < Math.min(ours.length, theirs.length) && ours[back] !== theirs[back]) back++;
  return tick - back + 1;
}

function digestsBackFrom(timeline: Timeline, tick: number): number[] {
  const digests: number[] = [];
  for (let checksums = timeline.checksumsAt(tick); checksums; checksums = timeline.checksumsAt(checksums.tick - 1))
    digests.push(checksums.states);
  return digests;
}

function packWords(words: readonly number[]): Uint8Array {
  const view = new DataView(new ArrayBuffer(words.length * WORD_LENGTH));
  for (const [index, word] of words.entries()) view.setUint32(index * WORD_LENGTH, word, true);
  return new Uint8Array(view.buffer);
}

function readWords(bytes: Uint8Array, most: number): number[] {
  const view = new DataView(bytes.buffer, bytes.byteOffset);
  const length = Math.min(Math.floor(bytes.length / WORD_LENGTH), most);
  return Array.from({ length }, (_, index) => view.getUint32(index * WORD_LENGTH, true));
}
