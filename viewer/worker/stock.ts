import type { SentFrame } from '../protocol.js';

/** Bytes of frames that the page holds. */
const BUDGET = 256 * 0x10_0000;
/** Rough sizes of the objects around the arrays. */
const [FRAME_BYTES, PART_BYTES] = [1000, 500];
const MAX_AHEAD = 300;

/** Which frames the page holds. The worker keeps this list, so that it never makes one that is on its way. */
export class Stock {
  private readonly held = new Map<number, { readonly bytes: number; readonly hasContacts: boolean }>();
  private readonly budget: number;
  private bytes = 0;
  private largest = FRAME_BYTES;

  constructor(budget = BUDGET) {
    this.budget = budget;
  }

  /** How many frames on each side of the playhead are worth their room. They are never dropped. */
  get reach(): number {
    return Math.max(1, Math.min(Math.floor(this.budget / 4 / this.largest), MAX_AHEAD));
  }

  get hasRoom(): boolean {
    return this.bytes < this.budget / 2;
  }

  has(index: number, withContacts: boolean): boolean {
    const frame = this.held.get(index);
    return frame !== undefined && (frame.hasContacts || !withContacts);
  }

  /** Gives the indices of the frames to drop for it: those farthest from the playhead. */
  add({ index, layout, poses, motions, roots, awake, contacts }: SentFrame, playhead: number): number[] {
    const arrays = [poses, motions, roots, awake, contacts].reduce((sum, array) => sum + (array?.byteLength ?? 0), 0);
    const bytes = FRAME_BYTES + arrays + PART_BYTES * (layout?.parts.length ?? 0);
    this.largest = Math.max(this.largest, bytes);
    this.bytes += bytes - (this.held.get(index)?.bytes ?? 0);
    this.held.set(index, { bytes, hasContacts: contacts !== undefined });
    if (this.bytes <= this.budget) return [];
    const distance = (other: number): number => Math.abs(other - playhead);
    const dropped: number[] = [];
    for (const [other, frame] of [...this.held].sort(([a], [b]) => distance(b) - distance(a))) {
      if (this.bytes <= 0.75 * this.budget || distance(other) <= this.reach) break;
      this.held.delete(other);
      this.bytes -= frame.bytes;
      dropped.push(other);
    }
    return dropped;
  }
}
