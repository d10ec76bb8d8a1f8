// What a host holds for one player: the inputs and actions that have come, and whether the player is in the match.
import { bytesIn, firstBatch, type InputCodec, MAX_ACTIONS_A_MOVE, type Move } from '../protocol/input-codec.js';
import { NEVER, TokenBucket } from '../protocol/link.js';
import type { GuestPart, TimedAction } from '../protocol/status.js';
import { Controls } from '../rollback/controls.js';

/** Ticks ahead of the host for which inputs and actions are held. No honest player is that far ahead. */
const MAX_AHEAD = 1024;
const MAX_WAITING_ACTIONS = 256;
/** Bytes of actions that a player gets into the match each second, since they go to all, and what each counts besides its own. */
const [ACTION_RATE, ACTION_COST] = [4000, 4];

export class Seat {
  isPresent = false;
  /** The last tick for which input has come. */
  lastInput = 0;
  /** How many actions have come. */
  actionCount = 0;
  private readonly codec: InputCodec;
  private controls: Controls;
  private readonly early = new Map<number, Move>();
  private readonly actions: TimedAction[] = [];
  private readonly allowance = new TokenBucket(ACTION_RATE, 3 * ACTION_RATE);
  /** When input last came, and the tick from which the player takes part if absent. */
  private fedAt = NEVER;
  private joinsAt = 0;

  constructor(codec: InputCodec) {
    this.codec = codec;
    this.controls = new Controls(codec);
  }

  /** Has the player in the match from its first tick, for which no input can have come. */
  open(now: number): void {
    this.fedAt = now;
  }

  /** An input that is late counts from the next tick, a press with the values that it came with. */
  take({ inputs, actions }: GuestPart, tick: number, now: number): void {
    for (const [index, move] of inputs?.items.entries() ?? []) {
      const at = (inputs?.first ?? 0) + index;
      if (at <= this.lastInput || at > tick + MAX_AHEAD) continue;
      if (!this.isPresent && this.early.size === 0) this.joinsAt = at;
      if (at > tick) this.early.set(at, move);
      else this.controls.set(move.codes);
      this.lastInput = at;
      this.fedAt = now;
    }
    if (!actions || actions.first > this.actionCount) return;
    for (const action of actions.items.slice(this.actionCount - actions.first)) {
      if (this.actions.length >= MAX_WAITING_ACTIONS || action.tick > tick + MAX_AHEAD) return;
      this.actions.push(action);
      this.actionCount++;
    }
  }

  /** Lets go of the controls of a session that has ended. Its actions still happen. */
  release(): void {
    this.controls = new Controls(this.codec);
    this.early.clear();
    this.lastInput = 0;
  }

  vacate(): void {
    this.release();
    this.fedAt = NEVER;
  }

  /** Also takes back the actions that have not happened. */
  evict(): void {
    this.vacate();
    this.actionCount -= this.actions.splice(0).length;
  }

  /** The player's move in a tick. Input that has not come is taken to be the last that has. */
  play(tick: number, now: number, timeout: number, mayAct: boolean): Move | null {
    const move = this.early.get(tick);
    if (move) this.controls.set(move.codes);
    this.early.delete(tick);
    const isFed = this.fedAt !== NEVER && now - this.fedAt <= timeout;
    const isDue = this.actions.length > 0 && (this.isPresent || this.actions[0].tick <= tick);
    this.isPresent = isDue || (isFed && (this.isPresent || tick >= this.joinsAt));
    if (!this.isPresent) return null;
    return { codes: this.controls.take(), actions: mayAct && this.allowance.isLeft(now) ? this.takeActions(tick) : [] };
  }

  private takeActions(tick: number): Uint8Array[] {
    const next = this.actions.slice(0, MAX_ACTIONS_A_MOVE);
    const early = next.findIndex((action) => action.tick > tick);
    const batch = firstBatch((early < 0 ? next : next.slice(0, early)).map(({ bytes }) => bytes));
    this.actions.splice(0, batch.length);
    this.allowance.spend(bytesIn(batch) + ACTION_COST * batch.length);
    return batch;
  }
}
