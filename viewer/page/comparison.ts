import { isSameStateHash } from '../../src/replay/format.js';
import { type Frame, POSE_WIDTH } from '../protocol.js';
import type { History } from './history.js';

/**
 * What differs: the worlds as they are run here; or only the world hashes that the files claim; or only the hashes of
 * the game's state and inputs.
 */
export type DifferenceKind = 'world' | 'claim' | 'state';

/** Looks through the ticks that two replays share, as their workers run them. Indices are those of `a`. */
export class Comparison {
  first: { readonly index: number; readonly kind: DifferenceKind } | undefined;
  /** Where the worlds first differ. It may come after `first`. */
  firstInWorld: number | undefined;
  /** How many shared ticks have been compared. */
  compared = 0;
  private next = 0;
  private readonly a: History;
  private readonly b: History;

  constructor(a: History, b: History) {
    this.a = a;
    this.b = b;
  }

  get isDone(): boolean {
    return this.firstInWorld !== undefined || this.next > this.a.lastIndex;
  }

  /** The index in `b` of the same tick, if it has that tick. */
  counterpart(index: number): number | undefined {
    const tick = this.a.tickAt(index);
    const other = this.b.indexOf(tick);
    return this.b.tickAt(other) === tick && other <= this.b.lastIndex ? other : undefined;
  }

  /** The first index from `from` on at which both files hold the state that their recorders had. */
  sharedKeyframe(from: number): number | undefined {
    const isShared = (index: number): boolean =>
      this.b.outline.logged?.[this.counterpart(index) ?? -1]?.hasKeyframe === true;
    const found = this.a.outline.logged?.findIndex(({ hasKeyframe }, at) => hasKeyframe && at >= from && isShared(at));
    return found === -1 ? undefined : found;
  }

  /** Goes on as far as both have been run. */
  update(): void {
    for (; !this.isDone && this.next < this.a.marks.length; this.next++) {
      const [index, other] = [this.next, this.counterpart(this.next)];
      if (other === undefined) continue;
      if (other >= this.b.marks.length) return;
      this.compared++;
      const kind = this.kindAt(index, other);
      if (kind) this.first ??= { index, kind };
      if (kind === 'world') this.firstInWorld = index;
    }
  }

  private kindAt(index: number, other: number): DifferenceKind | undefined {
    const { a, b } = this;
    if (a.marks[index].hash !== b.marks[other].hash) return 'world';
    const [ours, theirs] = [a.outline.logged?.[index], b.outline.logged?.[other]];
    if (!ours || !theirs || a.outline.revision !== b.outline.revision) return undefined;
    if (ours.hash !== theirs.hash) return 'claim';
    // The recording of a bare world has no state to differ in.
    return ours.stateHash && theirs.stateHash && !isSameStateHash(ours.stateHash, theirs.stateHash)
      ? 'state'
      : undefined;
  }
}

/** The ids of the bodies that are placed differently, or that only one frame has. */
export function bodiesApart(a: Frame, b: Frame): Set<number> {
  const ids = new Set(b.layout.bodies.map(({ id }) => id));
  a.layout.bodies.forEach(({ id }, slot) => {
    const other = b.layout.slots.get(id);
    let isSame = other !== undefined;
    for (let at = 0; isSame && at < POSE_WIDTH; at++) {
      isSame = a.poses[POSE_WIDTH * slot + at] === b.poses[POSE_WIDTH * (other as number) + at];
    }
    if (isSame) ids.delete(id);
    else ids.add(id);
  });
  return ids;
}
