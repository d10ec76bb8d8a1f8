// Runs the simulation ahead on predicted input, rolls back when a prediction was wrong, and confirms what is sure.

import { CairnError } from '../../errors.js';
import { encodeGameSection, type GameSection } from '../../replay/game-section.js';
import type { Simulation, SimulationCheckpoint, TickLog } from '../../replay/simulation.js';
import type { Snapshot } from '../../state/snapshot.js';
import { hostOf } from '../../world/host.js';
import type { ReadonlyWorld } from '../../world/world.js';
import type { Notify } from '../notices.js';
import { mix } from '../protocol/bit-stream.js';
import type { InputRow } from '../protocol/input-codec.js';
import { type InputCodec, isSameRow } from '../protocol/input-codec.js';
import type { Checksums } from '../protocol/status.js';
import { Baseline } from './baseline.js';
import { EventLedger } from './event-ledger.js';
import { HISTORY, type InputLog } from './input-log.js';
import { type Excerpt, Recording } from './recording.js';

/** A tick that has been run, and the state after it. */
export interface Frame {
  readonly tick: number;
  checkpoint: SimulationCheckpoint | undefined;
  readonly section: GameSection;
  readonly row: InputRow;
  readonly log: TickLog;
  readonly events: Simulation['events'];
  readonly hash: string;
  readonly worldHash: string;
  /** As a replay has them: in a tick's line, and in a closing line. */
  readonly stateHash: string;
  readonly closingHash: string;
}

const ANCHOR_SPACING = 32;
const MAX_SPARES = 16;

/**
 * One frame for each tick from the oldest kept, which has a checkpoint, to the present.
 * A checkpoint of a busy world is as large as that, so of the confirmed ticks only the last and a few anchors
 * keep theirs. The others are rebuilt from logged commands, which repeats even what game code would not do twice.
 */
class FrameHistory {
  private readonly frames: Frame[] = [];
  private readonly spares: SimulationCheckpoint[] = [];

  at(tick: number): Frame {
    return this.frames[tick - this.frames[0].tick];
  }

  capture(simulation: Simulation, row: InputRow, log: TickLog): void {
    const { tick, world } = simulation;
    const checkpoint = simulation.checkpoint(this.spares.pop());
    this.frames.push({
      tick,
      checkpoint,
      section: checkpoint.section,
      row,
      log,
      events: simulation.events,
      hash: simulation.hash(),
      worldHash: world.hash(),
      stateHash: simulation.stateHash(log.inputs, log.actions),
      closingHash: simulation.stateHash(),
    });
  }

  /** No rollback will go to this tick any more. */
  retire(tick: number): void {
    if (tick % ANCHOR_SPACING !== 0 && tick !== this.frames[0].tick) this.release(this.at(tick));
  }

  dropAfter(tick: number): void {
    for (const frame of this.frames.splice(tick + 1 - this.frames[0].tick)) this.release(frame);
  }

  /** Keeps what it takes to rebuild `tick` and all after it. */
  dropBefore(tick: number): void {
    const anchor = tick - (tick % ANCHOR_SPACING);
    for (const frame of this.frames.splice(0, anchor - this.frames[0].tick)) this.release(frame);
  }

  /** The last tick up to `tick` that has a checkpoint. */
  anchorOf(tick: number): number | undefined {
    let anchor = tick;
    while (this.at(anchor) && !this.at(anchor).checkpoint) anchor--;
    return this.at(anchor)?.tick;
  }

  /**
   * Takes a world that is being visited on to a later tick, unseen by its observers. Another world would cost as much as
   * its terrain. Gives `undefined` if that does not lead to the state that was there.
   */
  rebuild(world: ReadonlyWorld, tick: number): Snapshot | undefined {
    const host = hostOf(world);
    const [observers, access] = [[...host.observers], host.access];
    host.observers.clear();
    host.access = 'all';
    try {
      while (world.tick < tick) {
        for (const command of this.at(world.tick + 1).log.commands) host.run(command);
        host.step();
        if (world.hash() !== this.at(world.tick).worldHash) return undefined;
      }
      return host.core.stored(encodeGameSection(this.at(tick).section));
    } finally {
      host.access = access;
      for (const observer of observers) host.observers.add(observer);
    }
  }

  private release(frame: Frame): void {
    if (frame.checkpoint && this.spares.length < MAX_SPARES) this.spares.push(frame.checkpoint);
    frame.checkpoint = undefined;
  }
}

const NO_LOG: TickLog = { commands: [], inputs: [] };

export class Timeline {
  readonly simulation: Simulation;
  readonly ledger = new EventLedger();
  readonly recording: Recording;
  readonly baseline: Baseline;
  rollbacks = 0;
  rerunTicks = 0;
  /** Gives the row of a tick that is not final yet. */
  guess: (tick: number) => InputRow = (tick) => this.log.rowAt(tick);
  /** By slot, at the confirmed tick. */
  readonly isPresent: boolean[];

  private readonly log: InputLog;
  private readonly codec: InputCodec;
  private readonly notify: Notify;
  private frames = new FrameHistory();
  /** For each confirmed tick from `start` on, a digest of all the states up to it. */
  private readonly digests = new Uint32Array(HISTORY);
  private rebuilt: { tick: number; state: Snapshot | undefined } | undefined;
  private lastLog = NO_LOG;

  constructor(simulation: Simulation, log: InputLog, codec: InputCodec, notify: Notify) {
    this.simulation = simulation;
    this.recording = new Recording(simulation);
    this.baseline = new Baseline(simulation);
    this.log = log;
    this.codec = codec;
    this.notify = notify;
    this.isPresent = new Array(simulation.players).fill(false);
    simulation.isLocked = true;
    simulation.observers.add({ stepped: (tickLog) => (this.lastLog = tickLog), restored() {} });
    this.begin(0);
  }

  get tick(): number {
    return this.simulation.tick;
  }

  get confirmed(): number {
    return this.log.played;
  }

  get confirmedHash(): string {
    return this.frames.at(this.confirmed).hash;
  }

  /** As JSON. */
  get confirmedState(): string {
    return this.frames.at(this.confirmed).section.state;
  }

  /** Runs the next tick. Gives false if the game threw on predicted input, which the real input may not cause. */
  step(): boolean {
    const row = this.rowAt(this.tick + 1);
    const inputs = row.map((move) => move && this.codec.toInput(move.codes));
    try {
      this.unlocked(() => this.simulation.step(inputs, this.codec.actionsOf(row)));
    } catch (error) {
      if (error instanceof CairnError && this.tick >= this.log.final) return false;
      throw error;
    }
    this.frames.capture(this.simulation, row, this.lastLog);
    this.ledger.note(this.tick, this.simulation.events);
    return true;
  }

  /** Runs again from the first tick whose inputs have turned out otherwise, and takes back the ticks after `limit`. */
  correct(limit = this.tick): void {
    const present = Math.min(this.tick, limit);
    let sound = this.confirmed;
    while (sound < present && isSameRow(this.frames.at(sound + 1).row, this.rowAt(sound + 1))) sound++;
    if (sound === this.tick) return;
    this.rollbacks++;
    this.goTo(sound);
    this.frames.dropAfter(sound);
    while (this.tick < present && this.step()) this.rerunTicks++;
  }

  /** Call it after `correct`. It stops, and gives false, before a tick whose digest of states `isRight` denies. */
  confirm(isRight?: (tick: number, digest: number) => boolean): boolean {
    while (this.confirmed < Math.min(this.log.final, this.tick)) {
      const tick = this.confirmed + 1;
      const { row, log, events, hash, worldHash, stateHash } = this.frames.at(tick);
      const digest = mix(this.digests[this.confirmed % HISTORY], Number.parseInt(hash.slice(0, 8), 16));
      if (isRight && !isRight(tick, digest)) return false;
      this.frames.retire(this.log.played++);
      this.digests[tick % HISTORY] = digest;
      this.recording.addTick({ tick, ...log, hash: worldHash, stateHash }, (read) => this.visit(tick, read));
      this.ledger.settle(tick, events);
      row.forEach((move, player) => {
        if (this.isPresent[player] === (move !== null)) return;
        this.isPresent[player] = move !== null;
        this.notify(move ? 'join' : 'leave', { player, tick });
      });
    }
    return true;
  }

  forgetBefore(tick: number): void {
    this.frames.dropBefore(Math.min(tick, this.confirmed));
  }

  checksumsAt(tick: number): Checksums | undefined {
    const inputs = this.log.digestAt(tick);
    if (inputs === undefined || tick > this.confirmed) return undefined;
    return { tick, inputs, states: this.digests[tick % HISTORY] };
  }

  get checksums(): Checksums {
    return this.checksumsAt(this.confirmed) as Checksums;
  }

  /** The state at a tick that has been run on its final inputs, if it is still kept. */
  stateAt(tick: number): Snapshot | undefined {
    const anchor = tick <= this.log.final ? this.frames.anchorOf(tick) : undefined;
    if (anchor === undefined) return undefined;
    if (this.rebuilt?.tick !== tick)
      this.rebuilt = { tick, state: this.visit(anchor, () => this.frames.rebuild(this.simulation.world, tick)) };
    return this.rebuilt.state;
  }

  /** Takes up another peer's state, which follows from the own confirmed ticks. */
  adopt(snapshot: Uint8Array, { inputs, states }: Omit<Checksums, 'tick'>): void {
    this.unlocked(() => this.simulation.restore(snapshot));
    this.ledger.cancelAll();
    this.log.startAt(this.tick, inputs);
    this.begin(states);
    this.notify('resync', { tick: this.tick });
  }

  replayBytes(extract: Excerpt): Uint8Array {
    const { worldHash, closingHash } = this.frames.at(this.confirmed);
    return this.recording.toBytes(this.confirmed, { hash: worldHash, stateHash: closingHash }, extract);
  }

  private rowAt(tick: number): InputRow {
    return tick <= this.log.final ? this.log.rowAt(tick) : this.guess(tick);
  }

  private begin(digest: number): void {
    this.rebuilt = undefined;
    this.digests[this.tick % HISTORY] = digest;
    this.frames = new FrameHistory();
    this.frames.capture(this.simulation, [], NO_LOG);
    this.recording.startOver();
  }

  /** Reads the simulation at a tick that has a checkpoint, and comes back. */
  private visit<Result>(tick: number, read: () => Result): Result {
    const [other, present] = [tick, this.tick].map((at) => this.frames.at(at).checkpoint as SimulationCheckpoint);
    return this.simulation.visit(other, present, read);
  }

  private goTo(tick: number): void {
    if (tick !== this.tick)
      this.unlocked(() => this.simulation.restore(this.frames.at(tick).checkpoint as SimulationCheckpoint));
  }

  private unlocked(run: () => void): void {
    this.simulation.isLocked = false;
    try {
      run();
    } finally {
      this.simulation.isLocked = true;
    }
  }
}
