// Which lines of a replay must be played to reach a tick.
import { RECENT_STATES } from '../format.js';
import { type Entry, holdsSnapshot } from '../reader.js';

export interface Span {
  /** It holds a snapshot. */
  readonly from: Entry;
  /** The number of the last line to play. */
  readonly to: number;
}

/** A line that restores a state. */
export type Restore = Pick<Entry, 'kind' | 'line' | 'tick'>;

/** Keeps `lasting` to the restores that no later one undoes. Their ticks rise. */
export function addRestore(lasting: Restore[], { kind, line, tick }: Entry): void {
  while ((lasting.at(-1)?.tick ?? -1) >= tick) lasting.pop();
  lasting.push({ kind, line, tick });
}

/** Ends at the line that last reaches `tick` and is not undone later, and starts as near before that as it can. */
export function findSpan(entries: Iterable<Entry>, tick: number, hasRestores: boolean): Span | undefined {
  // For each recent state, the nearest snapshot before it from which every line so far can be played.
  let origins: Entry[] = [];
  let span: Span | undefined;
  for (const entry of entries) {
    if (entry.kind === 'end') break;
    const from = holdsSnapshot(entry) ? entry : origins[origins.length - (entry.kind === 'rewind' ? entry.back : 1)];
    // To play a rewind, one must have started no later than the state that it points at.
    if (entry.kind === 'rewind') origins = origins.map((origin) => (origin.line > from.line ? from : origin));
    if (origins.push(from) > RECENT_STATES) origins.shift();
    if (entry.tick < tick) span = undefined;
    if (entry.tick === tick) span = { from, to: entry.line };
    if (span && !hasRestores) break;
  }
  return span;
}
