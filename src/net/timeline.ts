// Runs the simulation ahead on predicted input, goes back when a prediction was wrong, and confirms what is sure.
import { CairnError } from '../errors.js';
import type { Simulation, SimulationCheckpoint, TickLog } from '../replay/simulation.js';
import type { WorldEvent } from '../world/events.js';
import { mix } from './bits.js';
import { EventLedger } from './event-ledger.js';
import { type InputCodec, isSameRow, type Row } from './input-codec.js';
import { HISTORY, type InputLog } from './input-log.js';
import type { Notify } from './notices.js';
import { Recording } from './recording.js';
import type { Claim } from './status.js';

/** A tick that has been run, and the state after it. */
interface Frame {
  readonly checkpoint: SimulationCheckpoint;
  readonly row: Row;
  readonly log: TickLog;
  readonly events: readonly WorldEvent[];
  readonly hash: string;
  readonly worldHash: string;
  /** As a replay has them: in a tick's line, and in a closing line. */
  readonly stateHash: string;
  readonly closingHash: string;
}

const NO_LOG: TickLog = { commands: [], inputs: [] };
const MOST_SPARES = 16;

export class Timeline {
  readonly simulation: Simulation;
  readonly ledger = new EventLedger();
  readonly recording = new Recording();
  rollbacks = 0;
  rerunTicks = 0;

  private readonly log: InputLog;
  private readonly codec: InputCodec;
  private readonly notify: Notify;
  /** One for each tick from the oldest kept to the present. */
  private frames: Frame[] = [];
  private readonly spares: SimulationCheckpoint[] = [];
  /** For each confirmed tick from `start` on, a digest of all the states up to it. */
  private readonly digests = new Uint32Array(HISTORY);
  private start = 0;
  private lastLog = NO_LOG;
  private readonly isPresent: boolean[];

  constructor(simulation: Simulation, log: InputLog, codec: InputCodec, notify: Notify) {
    this.simulation = simulation;
    this.log = log;
    this.codec = codec;
    this.notify = notify;
    this.isPresent = new Array(simulation.players).fill(false);
    simulation.isLocked = true;
    simulation.observers.add({ stepped: (tickLog) => (this.lastLog = tickLog), restored() {} });
    this.begin(0, 0);
  }

  get tick(): number {
    return this.simulation.tick;
  }

  get confirmed(): number {
    return this.log.played;
  }

  get confirmedHash(): string {
    return this.frameAt(this.confirmed).hash;
  }

  /** Runs the next tick. Gives false if the game threw on predicted input, which the real input may not cause. */
  step(): boolean {
    const row = this.log.rowAt(this.tick + 1);
    try {
      this.unlocked(() => this.simulation.step(row.map((codes) => codes && this.codec.toInput(codes))));
    } catch (error) {
      if (error instanceof CairnError && this.tick >= this.log.known) return false;
      throw error;
    }
    this.capture(row, this.lastLog);
    this.ledger.note(this.tick, this.simulation.world.events);
    return true;
  }

  /** Runs again from the first tick whose inputs have turned out otherwise. */
  correct(): void {
    const present = this.tick;
    let sound = this.confirmed;
    while (sound < present && isSameRow(this.frameAt(sound + 1).row, this.log.rowAt(sound + 1))) sound++;
    if (sound === present) return;
    this.rollbacks++;
    this.goTo(sound);
    this.recycle(this.frames.splice(sound - present));
    while (this.tick < present && this.step()) this.rerunTicks++;
  }

  /** Call it after `correct`. */
  confirm(): void {
    while (this.confirmed < Math.min(this.log.known, this.tick)) {
      const former = this.digests[this.confirmed % HISTORY];
      const tick = ++this.log.played;
      const { row, log, events, hash, worldHash, stateHash } = this.frameAt(tick);
      this.digests[tick % HISTORY] = mix(former, Number.parseInt(hash.slice(0, 8), 16));
      this.recording.addTick({ tick, ...log, hash: worldHash, stateHash });
      this.ledger.settle(tick, events);
      row.forEach((codes, player) => {
        if (this.isPresent[player] === (codes !== null)) return;
        this.isPresent[player] = codes !== null;
        this.notify(codes ? 'join' : 'leave', { player, tick });
      });
    }
  }

  forgetBefore(tick: number): void {
    this.recycle(this.frames.splice(0, Math.min(tick, this.confirmed) - this.frames[0].checkpoint.tick));
  }

  claimAt(tick: number): Claim | undefined {
    const inputs = this.log.digestAt(tick);
    if (inputs === undefined || tick > this.confirmed) return undefined;
    return { tick, inputs, states: this.digests[tick % HISTORY] };
  }

  get claim(): Claim {
    return this.claimAt(this.confirmed) as Claim;
  }

  /** The state at a confirmed tick, if it is still kept. */
  snapshotAt(tick: number): Uint8Array | undefined {
    if (tick > this.confirmed || tick < this.frames[0].checkpoint.tick) return undefined;
    const present = this.tick;
    this.goTo(tick);
    const snapshot = this.simulation.snapshot();
    this.goTo(present);
    return snapshot;
  }

  /** Takes up another peer's state. Of the own confirmed ticks, those up to `shared` stay in the recording. */
  adopt(snapshot: Uint8Array, { inputs, states }: Omit<Claim, 'tick'>, shared: number): void {
    this.unlocked(() => this.simulation.restore(snapshot));
    this.ledger.cancelAll();
    const undone = this.confirmed - Math.max(shared, this.start);
    this.log.startAt(this.tick, inputs);
    this.begin(states, undone);
    this.notify('resync', { tick: this.tick });
  }

  replayBytes(): Uint8Array {
    const { worldHash, closingHash } = this.frameAt(this.confirmed);
    return this.recording.toBytes(this.confirmed, { hash: worldHash, stateHash: closingHash });
  }

  private begin(digest: number, undone: number): void {
    this.start = this.tick;
    this.digests[this.tick % HISTORY] = digest;
    this.frames = [];
    this.capture([], NO_LOG);
    this.recording.startAt(this.simulation, undone);
  }

  private capture(row: Row, log: TickLog): void {
    const { simulation } = this;
    this.frames.push({
      checkpoint: simulation.checkpoint(this.spares.pop()),
      row,
      log,
      events: simulation.world.events,
      hash: simulation.hash(),
      worldHash: simulation.world.hash(),
      stateHash: simulation.stateHash(log.inputs),
      closingHash: simulation.stateHash(),
    });
  }

  private frameAt(tick: number): Frame {
    return this.frames[tick - this.frames[0].checkpoint.tick];
  }

  private goTo(tick: number): void {
    if (tick !== this.tick) this.unlocked(() => this.simulation.restore(this.frameAt(tick).checkpoint));
  }

  private recycle(frames: readonly Frame[]): void {
    for (const { checkpoint } of frames) if (this.spares.length < MOST_SPARES) this.spares.push(checkpoint);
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
