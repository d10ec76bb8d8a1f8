// Whether every state in a replay is one that its game reached from `setup`.
import type { Entry } from '../reader.js';
import type { Simulation } from '../simulation.js';

/**
 * A restore keeps the lineage if it goes to a state that the run has been in. A hash can be forged, so whole snapshots
 * are compared. Only those that a later line claims to restore are kept, and only until that line.
 */
export class Lineage {
  /** Why not every tick so far follows from `setup`. */
  breach: string | undefined;
  /** By the tick and world hash that restores claim: the last such line, and the states reached, by their own hash. */
  private readonly wanted = new Map<string, { lastLine: number; reached: Map<string, Uint8Array> }>();

  /** `entries` must include every restore. */
  constructor(entries: Iterable<Entry>) {
    for (const entry of entries) {
      if (entry.kind === 'restore') this.wanted.set(keyOf(entry), { lastLine: entry.line, reached: new Map() });
    }
  }

  /** Takes each entry once it is played and its claims agree. A rewind can go only to a state that was seen here. */
  see(entry: Entry, simulation: Simulation): void {
    if (entry.kind === 'start' && !entry.fromSetup)
      this.breach = `it starts from a stored state, at tick ${entry.tick}`;
    const wanted = this.breach === undefined && this.wanted.get(keyOf(entry));
    if (!wanted) return;
    const earlier = wanted.reached.get(simulation.hash());
    if (entry.kind !== 'restore') {
      if (!earlier) wanted.reached.set(simulation.hash(), simulation.snapshot());
    } else if (!earlier || !isSameBytes(earlier, simulation.snapshot())) {
      this.breach = `line ${entry.line} restores a state at tick ${entry.tick} that the game had not reached`;
    }
    if (entry.line === wanted.lastLine) this.wanted.delete(keyOf(entry));
  }
}

function keyOf({ tick, hash }: Entry): string {
  return typeof hash === 'string' ? `${tick} ${hash.slice(0, 16)}` : '';
}

function isSameBytes(a: Uint8Array, b: Uint8Array): boolean {
  return a.length === b.length && a.every((byte, index) => byte === b[index]);
}
