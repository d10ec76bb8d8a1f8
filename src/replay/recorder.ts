import { CairnError } from '../errors.js';
import { toBase64 } from '../state/base64.js';
import { FORMAT_VERSION, PACKAGE_VERSION, SIMULATION_REVISION } from '../state/versions.js';
import type { Command } from '../world/commands.js';
import { hostOf, type WorldObserver } from '../world/host.js';
import { invalid, readBoolean, readInteger, readOptions } from '../world/input.js';
import { type ReadonlyWorld, World } from '../world/world.js';
import { encodeLine, type Hashes, RECENT_STATES, type ReplayHeader, type WrittenLine } from './format.js';
import { pack } from './gzip.js';
import type { TickInputs } from './inputs.js';
import { isRecord } from './plain-data.js';
import { Simulation, type SimulationObserver } from './simulation.js';

/** Takes a recording as it is made. The lines, joined, are a replay file. */
export interface ReplaySink {
  /** Takes one line, with its newline. If it throws, the recording stops. */
  write(line: string): void;
  /** Called once, when the recording stops. */
  close?(): void;
}

/** Options of a `Recorder`. */
export interface RecorderOptions {
  /** Where to send each line, so that the recorder keeps none. Default: keep them, for `toBytes`. */
  readonly sink?: ReplaySink;
  /**
   * Ticks between keyframes: snapshots that make `seek` fast and let a failed `verify` show fields. 0 writes none.
   * Default 600, or as many times that as keeps a large world's keyframes under 1 KiB a tick.
   */
  readonly keyframeInterval?: number;
}

const USUAL_KEYFRAME_INTERVAL = 600;
const MAX_KEYFRAME_BYTES_A_TICK = 1024;

/** Records a world or a simulation from its present tick on, restores included. */
export class Recorder {
  readonly #source: ReadonlyWorld | Simulation;
  readonly #world: ReadonlyWorld;
  readonly #simulation: Simulation | undefined;
  readonly #sink: ReplaySink | undefined;
  readonly #lines: string[] = [];
  readonly #keyframeInterval: number | undefined;
  /** Of the last snapshot written, in base64. */
  #snapshotLength = 0;
  /** A bare world's commands since its last step. */
  #commands: Command[] = [];
  /** The hashes of the last states since a restore line with a snapshot, oldest first. Playback keeps the states. */
  #recent: string[] = [];
  /** Absent once stopped. */
  #detach: (() => void) | undefined;

  /** Starts from a snapshot of the present tick. */
  constructor(source: ReadonlyWorld | Simulation, options: RecorderOptions = {}) {
    assertRecordable(source);
    const { sink, keyframeInterval } = readOptions('options', options, ['sink', 'keyframeInterval']);
    if (sink !== undefined && !(isRecord(sink) && typeof sink.write === 'function')) {
      throw invalid('sink', sink, 'an object with a write method');
    }
    this.#sink = options.sink;
    this.#keyframeInterval = readKeyframeInterval(keyframeInterval);
    this.#source = source;
    this.#simulation = source instanceof Simulation ? source : undefined;
    this.#world = source instanceof Simulation ? source.world : source;
    const header = this.#headerLine();
    this.#detach = this.#simulation ? this.#observeSimulation(this.#simulation) : this.#observeWorld();
    this.#write(header);
  }

  /** The replay so far, as a whole file. Recording goes on. */
  toBytes(
    options: {
      /** Whether to gzip the file. Default true. */
      readonly gzip?: boolean;
    } = {},
  ): Uint8Array {
    const { gzip = true } = readOptions('options', options, ['gzip']);
    if (this.#sink) throw new CairnError('invalid-argument', 'This recorder gave its lines to a sink, and holds none.');
    const closing = this.#detach ? [encodeLine(this.#closingLine())] : [];
    return pack([...this.#lines, ...closing], readBoolean('gzip', gzip));
  }

  /** Ends the recording with its closing line. Later calls do nothing. */
  stop(): void {
    if (!this.#detach) return;
    this.#write(this.#closingLine());
    this.#close();
  }

  #observeSimulation(simulation: Simulation): () => void {
    const observer: SimulationObserver = {
      stepped: ({ commands, inputs }) => this.#writeTick(commands, inputs),
      restored: () => this.#writeRestore(),
    };
    simulation.observers.add(observer);
    return () => simulation.observers.delete(observer);
  }

  #observeWorld(): () => void {
    const { observers } = hostOf(this.#world);
    const observer: WorldObserver = {
      command: (command) => this.#commands.push(command),
      stepped: () => this.#writeTick(this.#commands.splice(0)),
      restored: () => this.#writeRestore(),
    };
    observers.add(observer);
    return () => observers.delete(observer);
  }

  #headerLine(): WrittenLine {
    const simulation = this.#simulation;
    return {
      cairn: 'replay',
      formatVersion: FORMAT_VERSION,
      simulationRevision: SIMULATION_REVISION,
      packageVersion: PACKAGE_VERSION,
      tickRate: this.#world.tickRate,
      game: simulation ? describeMatch(simulation) : null,
      config: simulation?.config,
      start: this.#world.tick,
      fromSetup: simulation && simulation.hash() === simulation.hashAfterSetup,
      ...this.#hashes(),
      snapshot: this.#snapshot(),
    };
  }

  #closingLine(): WrittenLine {
    this.#simulation?.assertIdle('recording');
    return { end: this.#world.tick, commands: this.#commands, ...this.#hashes() };
  }

  #writeTick(commands: readonly Command[], inputs?: TickInputs): void {
    const keyframe = this.#isKeyframeDue() ? this.#snapshot() : undefined;
    this.#write({ tick: this.#world.tick, commands, inputs, ...this.#hashes(inputs), keyframe });
    if (this.#recent.length > 0) this.#remember();
  }

  /** It goes by the world's tick, so that the recordings of two peers have their keyframes at the same ticks. */
  #isKeyframeDue(): boolean {
    const stretch = Math.ceil(this.#snapshotLength / (USUAL_KEYFRAME_INTERVAL * MAX_KEYFRAME_BYTES_A_TICK));
    const interval = this.#keyframeInterval ?? USUAL_KEYFRAME_INTERVAL * stretch;
    return interval > 0 && this.#world.tick % interval === 0;
  }

  #snapshot(): string {
    const text = toBase64(this.#source.snapshot());
    this.#snapshotLength = text.length;
    return text;
  }

  /** Rollback restores many times a second, so a recent state is pointed at instead of written out. */
  #writeRestore(): void {
    this.#commands = [];
    const line = { restore: this.#world.tick, ...this.#hashes() };
    const index = this.#recent.lastIndexOf(this.#source.hash());
    if (index >= 0) {
      this.#write({ ...line, back: this.#recent.length - index });
    } else {
      this.#write({ ...line, snapshot: this.#snapshot() });
      this.#recent = [];
    }
    this.#remember();
  }

  #remember(): void {
    if (this.#recent.push(this.#source.hash()) > RECENT_STATES) this.#recent.shift();
  }

  #hashes(inputs?: TickInputs): Hashes {
    return { hash: this.#world.hash(), stateHash: this.#simulation?.stateHash(inputs) };
  }

  #write(line: WrittenLine): void {
    try {
      if (this.#sink) this.#sink.write(encodeLine(line));
      else this.#lines.push(encodeLine(line));
    } catch (error) {
      // Going on would leave a gap. What was written stays a replay that is cut short.
      this.#close();
      throw error;
    }
  }

  #close(): void {
    if (!this.#detach) return;
    this.#detach();
    this.#detach = undefined;
    this.#sink?.close?.();
  }
}

export function readKeyframeInterval(value: unknown): number | undefined {
  return value === undefined ? undefined : readInteger('keyframeInterval', value, 0, Number.MAX_SAFE_INTEGER);
}

export function assertRecordable(source: unknown): void {
  if (source instanceof World || source instanceof Simulation) return;
  throw invalid('source', source, 'a World or a Simulation');
}

function describeMatch({ game: { name, version, input }, players, seed }: Simulation): ReplayHeader['game'] {
  return { name, version, input, players, seed };
}
