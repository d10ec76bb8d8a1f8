// The recent ticks. A checkpoint is as large as the world, so of the confirmed ticks only the last and a few anchors
// keep theirs. The others are rebuilt from logged commands, which repeats even what game code would not do twice.
import { encodeGameSection, type GameSection } from '../replay/game-section.js';
import type { Simulation, SimulationCheckpoint, TickLog } from '../replay/simulation.js';
import type { WorldEvent } from '../world/events.js';
import { hostOf } from '../world/host.js';
import { World } from '../world/world.js';
import type { Row } from './input-codec.js';

/** A tick that has been run, and the state after it. */
export interface Frame {
  readonly tick: number;
  checkpoint: SimulationCheckpoint | undefined;
  readonly section: GameSection;
  readonly row: Row;
  readonly log: TickLog;
  readonly events: readonly WorldEvent[];
  readonly hash: string;
  readonly worldHash: string;
  /** As a replay has them: in a tick's line, and in a closing line. */
  readonly stateHash: string;
  readonly closingHash: string;
}

const ANCHOR_SPACING = 32;
const MAX_SPARES = 16;

/** One frame for each tick from the oldest kept, which has a checkpoint, to the present. */
export class Frames {
  private readonly frames: Frame[] = [];
  private readonly spares: SimulationCheckpoint[] = [];

  at(tick: number): Frame {
    return this.frames[tick - this.frames[0].tick];
  }

  capture(simulation: Simulation, row: Row, log: TickLog): void {
    const { tick, world } = simulation;
    const checkpoint = simulation.checkpoint(this.spares.pop());
    this.frames.push({
      tick,
      checkpoint,
      section: checkpoint.section,
      row,
      log,
      events: world.events,
      hash: simulation.hash(),
      worldHash: world.hash(),
      stateHash: simulation.stateHash(log.inputs),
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

  /** Takes a snapshot on to a later tick. Gives `undefined` if that does not lead to the state that was there. */
  rebuild(snapshot: Uint8Array, tick: number): Uint8Array | undefined {
    const world = World.fromSnapshot(snapshot);
    const host = hostOf(world);
    while (world.tick < tick) {
      for (const command of this.at(world.tick + 1).log.commands) host.run(command);
      world.step();
      if (world.hash() !== this.at(world.tick).worldHash) return undefined;
    }
    return host.snapshot(encodeGameSection(this.at(tick).section));
  }

  private release(frame: Frame): void {
    if (frame.checkpoint && this.spares.length < MAX_SPARES) this.spares.push(frame.checkpoint);
    frame.checkpoint = undefined;
  }
}
