// What a player does, on its way from frames to ticks.
import { CairnError } from '../../errors.js';
import { type Codes, firstBatch, type InputCodec, MAX_ACTIONS_A_MOVE } from '../protocol/input-codec.js';
import type { TimedAction } from '../protocol/status.js';

const MAX_KEPT_PRESSES = 3;
const MAX_UNSETTLED_ACTIONS = 4096;

/** The latest input, and before it each that pressed a button and has not had a tick. So a click keeps its aim. */
export class Controls {
  private readonly codec: InputCodec;
  private readonly presses: Codes[] = [];
  private held: Codes;

  constructor(codec: InputCodec) {
    this.codec = codec;
    this.held = codec.neutral;
  }

  set(codes: Codes): void {
    const { codec, presses } = this;
    if (codec.hasPress(codes, this.held))
      presses.push(presses.length < MAX_KEPT_PRESSES ? codes : codec.withButtons(presses.pop() as Codes, codes));
    this.held = codes;
  }

  /** The input of the next tick. */
  take(): Codes {
    return this.presses.shift() ?? this.held;
  }

  forgetPresses(): void {
    this.presses.length = 0;
  }
}

/**
 * The local player's actions that are in no final row yet. Rows have a slot's actions in the order sent, so their count
 * says which are done, even across a snapshot.
 */
export class Outbox {
  /** How many actions the slot has had before the first here. An earlier session may have sent some. */
  first: number | undefined;
  /** Those that have been given a tick. The others follow them. */
  readonly timed: TimedAction[] = [];
  private readonly waiting: Uint8Array[] = [];

  add(bytes: Uint8Array): void {
    if (this.timed.length + this.waiting.length >= MAX_UNSETTLED_ACTIONS) {
      throw new CairnError(
        'limit-exceeded',
        `${MAX_UNSETTLED_ACTIONS} actions are waiting for a tick, which is the most.`,
      );
    }
    this.waiting.push(bytes);
  }

  /** Gives a tick to as many as a move takes. */
  schedule(tick: number): Uint8Array[] {
    const batch = firstBatch(this.waiting.slice(0, MAX_ACTIONS_A_MOVE));
    for (const bytes of this.waiting.splice(0, batch.length)) this.timed.push({ tick, bytes });
    return batch;
  }

  /** The ticks that were given are void. */
  unschedule(): void {
    this.waiting.unshift(...this.timed.splice(0).map(({ bytes }) => bytes));
  }

  /** Lets go of those that are among the slot's first `count`. */
  settle(count: number): void {
    if (this.first === undefined || count <= this.first) return;
    const done = count - this.first;
    this.waiting.splice(0, done - this.timed.splice(0, done).length);
    this.first = count;
  }
}
