// Runs a source by the clock, and tells listeners what happened. It knows nothing of React.
import { CairnError, type Playback, type ReadonlyWorld, type Simulation, type World } from '../index.js';
import type { Session, SessionEvent } from '../net/index.js';

/** What a provider can run: a world, a simulation, a playback or a session, of any game. */
export type GameSource =
  | World
  | Pick<Simulation, 'world' | 'players' | 'tick'>
  | Pick<Playback, 'world' | 'step'>
  | (Pick<Session, 'alpha' | 'confirmedTick'> & Record<'simulation', Record<'world', ReadonlyWorld>>);

/** When a session's event is heard. Those of other sources are `'seen'` and `'confirmed'` at once. */
export type EventStage = 'seen' | 'confirmed' | 'cancelled';

/** How a source is run. A session keeps its own time, so it takes only `input`. */
export interface LoopOptions {
  /** Gives the controls of a session's local player, or of a simulation's player 0. Default neutral. */
  readonly input?: () => object;
  /** Runs one tick, in place of the source's own `step`: to push a world's bodies, or to give more inputs or actions. */
  readonly step?: () => void;
  /** Seconds of the game for each real one. 0 pauses it. Default 1. */
  readonly speed?: number;
  /** Called once, when a playback has ended. */
  readonly onEnd?: () => void;
}

export type Listener = (event: SessionEvent, stage: EventStage) => void;

/** ms. After a longer gap the game slows down, so that one slow frame does not cause the next. */
const MAX_FRAME = 250;

export class Loop {
  readonly source: GameSource;
  readonly session: Session | undefined;
  readonly simulation: Simulation | undefined;
  readonly eventListeners = new Set<Listener>();
  readonly frameListeners = new Set<() => void>();
  options: LoopOptions = {};
  /** How far time has gone toward the next tick. */
  alpha = 0;
  /** ms: of the last frame, if the loop is running. */
  time: number | undefined;
  private readonly world: ReadonlyWorld;
  private hasEnded = false;

  constructor(source: GameSource) {
    const given = (source ?? {}) as Partial<Session & Playback>;
    const isSession = 'confirmedTick' in given;
    if (!isSession && typeof given.step !== 'function')
      throw new CairnError('invalid-argument', 'source must be a world, a simulation, a playback or a session.');
    this.source = source;
    this.session = isSession ? (source as Session) : undefined;
    this.simulation = 'players' in source ? (source as Simulation) : given.simulation;
    this.world = this.simulation?.world ?? given.world ?? (source as World);
  }

  advance(now: number): void {
    const elapsed = Math.min(now - (this.time ?? now), MAX_FRAME);
    this.time = now;
    if (this.session) {
      const { events, confirmed, cancelled } = this.session.update(now, this.options.input?.());
      this.tell(events, 'seen');
      this.tell(cancelled, 'cancelled');
      this.tell(confirmed, 'confirmed');
    } else if (!this.hasEnded) this.runTicks(elapsed);
    for (const listener of this.frameListeners) listener();
  }

  private runTicks(elapsed: number): void {
    let due = this.alpha + (elapsed / 1000) * (this.options.speed ?? 1) * this.world.tickRate;
    for (; due >= 1; due--) {
      if (this.step() === false) {
        this.hasEnded = true;
        this.alpha = 1;
        this.options.onEnd?.();
        return;
      }
      if (this.eventListeners.size === 0) continue;
      const events = (this.simulation ?? this.world).events.map((event) => ({ ...event, tick: this.world.tick }));
      this.tell(events, 'seen');
      this.tell(events, 'confirmed');
    }
    this.alpha = due;
  }

  private step(): unknown {
    const { source, simulation, options } = this;
    if (options.step) return void options.step();
    if (source !== simulation || !options.input) return (source as Playback).step();
    const inputs = Array.from({ length: simulation.players }, (_, player) => (player === 0 && options.input?.()) || {});
    return simulation.step(inputs);
  }

  private tell(events: readonly SessionEvent[], stage: EventStage): void {
    for (const event of events) for (const listener of this.eventListeners) listener(event, stage);
  }
}
