import type { Source } from './source.js';

/** Bytes of keyframes. Past either limit every other one is dropped. */
const [BUDGET, MAX_KEYFRAMES] = [192 * 0x10_0000, 256];
/** What a checkpoint takes for each body: from 3.6 kB for a box on the ground to 12 kB in a solid block of them. */
const BODY_BYTES = 6000;
const FIRST_SPACING = 16;
/** One for each kind of work that takes turns with the world. */
const MAX_BOOKMARKS = 3;

interface Saved {
  readonly index: number;
  readonly edition: number;
  readonly checkpoint: unknown;
}

/** Moves a source to any index, one tick at a time, from the nearest checkpoint. */
export class Runner {
  /** Where the world is. */
  index = 0;
  /** The last index, up to that one, at which the layout may have changed. */
  edition = 0;
  private readonly source: Source;
  private keyframes: Saved[];
  private spacing = FIRST_SPACING;
  /** Where the world was lately taken from, oldest first, so that work that was put aside loses no ticks. */
  private readonly bookmarks: Saved[] = [];

  constructor(source: Source) {
    this.source = source;
    this.keyframes = [this.save()];
  }

  /** Runs one tick or restores one checkpoint. */
  moveToward(target: number): void {
    const nearest = [...this.keyframes, ...this.bookmarks].reduce((best, saved) =>
      saved.index <= target && saved.index > best.index ? saved : best,
    );
    if (this.index > target || this.index < nearest.index) this.jumpTo(nearest);
    else if (this.index < target) this.step();
  }

  private jumpTo(saved: Saved): void {
    const { bookmarks } = this;
    const spare = bookmarks.length < MAX_BOOKMARKS ? -1 : bookmarks.findIndex((bookmark) => bookmark !== saved);
    const reused = spare < 0 ? undefined : bookmarks.splice(spare, 1)[0].checkpoint;
    bookmarks.push(this.save(reused));
    this.restore(saved);
  }

  private save(reused?: unknown): Saved {
    return { index: this.index, edition: this.edition, checkpoint: this.source.checkpoint(reused) };
  }

  private restore({ index, edition, checkpoint }: Saved): void {
    this.source.restore(checkpoint);
    [this.index, this.edition] = [index, edition];
  }

  private step(): void {
    const index = this.index + 1;
    try {
      if (this.source.advanceTo(index)) this.edition = index;
    } catch (error) {
      // Some of the tick's calls may have been made.
      this.restore(this.keyframes[0]);
      throw error;
    }
    this.index = index;
    if (index % this.spacing === 0 && index > this.keyframes[this.keyframes.length - 1].index) this.addKeyframe();
  }

  private addKeyframe(): void {
    this.keyframes.push(this.save());
    const bytes = BODY_BYTES * this.source.world.bodies().length;
    if (this.keyframes.length <= Math.max(2, Math.min(BUDGET / bytes, MAX_KEYFRAMES))) return;
    this.spacing *= 2;
    this.keyframes = this.keyframes.filter(({ index }) => index % this.spacing === 0);
  }
}
