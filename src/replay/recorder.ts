import { CairnError } from '../errors.js';
import type { Command } from '../world/commands.js';
import { hostOf, type WorldObserver } from '../world/host.js';
import { invalid, readBoolean, readInteger, readOptions } from '../world/input.js';
import { type ReadonlyWorld, World } from '../world/world.js';
import { Encoder } from './encoding/encoder.js';
import { decodeRecords, encodeRecord, encodeRecords, type Fields } from './encoding/records.js';
import { withoutCalls } from './encoding/rewriter.js';
import { RECENT_STATES } from './format.js';
import { pack } from './gzip.js';
import { isRecord } from './plain-data.js';
import type { TickLog } from './simulation.js';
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
   * Ticks between keyframes: stored states that make `seek` fast and let a failed `verify` show fields. 0 writes none.
   * Default 600, or as many times that as keeps them under 1 KiB a tick, and without calls under 4 bytes a tick.
   */
  readonly keyframeInterval?: number;
  /** Whether to log the calls made to the world. Without them a replay is small, but needs its game. Default true. */
  readonly calls?: boolean;
}

/** Records a world or a simulation from its present tick on, restores included. */
export class Recorder {
  readonly #source: ReadonlyWorld | Simulation;
  readonly #world: ReadonlyWorld;
  readonly #simulation: Simulation | undefined;
  readonly #sink: ReplaySink | undefined;
  readonly #lines: string[] = [];
  readonly #encoder: Encoder;
  readonly #isIntervalGiven: boolean;
  /** Absent if it logs the calls. */
  readonly #dropCalls: ((record: Fields) => Fields) | undefined;
  /** A bare world's commands since its last step. */
  #commands: Command[] = [];
  /** The hashes of the last states since a restore line with a snapshot, oldest first. A rerun keeps the states. */
  #recent: string[] = [];
  /** Absent once stopped. */
  #detach: (() => void) | undefined;

  /** Starts from a snapshot of the present tick. */
  constructor(source: ReadonlyWorld | Simulation, options: RecorderOptions = {}) {
    const { sink, ...others } = readOptions('options', options, ['sink', 'keyframeInterval', 'calls']);
    const { keyframeInterval, calls } = readRecorderOptions(source, others);
    if (sink !== undefined && !(isRecord(sink) && typeof sink.write === 'function')) {
      throw invalid('sink', sink, 'an object with a write method');
    }
    this.#sink = options.sink;
    this.#encoder = new Encoder(source, keyframeInterval);
    this.#isIntervalGiven = keyframeInterval !== undefined;
    this.#dropCalls = calls ? undefined : withoutCalls(this.#isIntervalGiven);
    this.#source = source;
    this.#simulation = source instanceof Simulation ? source : undefined;
    this.#world = source instanceof Simulation ? source.world : source;
    const header = this.#encoder.header();
    this.#detach = this.#simulation ? this.#observeSimulation(this.#simulation) : this.#observeWorld();
    this.#write(() => header);
  }

  /** The replay so far, as a whole file. Recording goes on. */
  toBytes(
    options: {
      /** Whether to gzip the file. Default true. */
      readonly gzip?: boolean;
      /** Whether to keep the calls. Without them the file is small, but needs its game. Default: as it was recorded. */
      readonly calls?: boolean;
    } = {},
  ): Uint8Array {
    const hasCalls = !this.#dropCalls;
    const given = readOptions('options', options, ['gzip', 'calls']);
    const { gzip = true, calls: wanted = hasCalls } = given;
    const calls = readCalls(this.#source, wanted);
    if (this.#sink) throw new CairnError('invalid-argument', 'This recorder gave its lines to a sink, and holds none.');
    if (calls && !hasCalls)
      throw new CairnError('invalid-argument', 'This recorder was made with calls: false, and holds none.');
    const closing = this.#detach ? [this.#closingRecord()] : [];
    const lines =
      calls === hasCalls
        ? [...this.#lines, ...encodeRecords([closing])]
        : encodeRecords([decodeRecords(this.#lines), closing], withoutCalls(this.#isIntervalGiven));
    return pack(lines, readBoolean('gzip', gzip));
  }

  /** Ends the recording with its closing line. Later calls do nothing. */
  stop(): void {
    if (!this.#detach) return;
    const closing = this.#closingRecord();
    this.#write(() => closing);
    this.#close();
  }

  #observeSimulation(simulation: Simulation): () => void {
    const observer: SimulationObserver = {
      stepped: ({ commands, ...given }) => this.#writeTick(commands, given),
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

  #closingRecord(): Fields {
    this.#simulation?.assertIdle('recording');
    const record = this.#encoder.closing(this.#world.tick, this.#encoder.hashes(), this.#commands);
    return this.#dropCalls ? { ...record, commands: undefined } : record;
  }

  #writeTick(commands: readonly Command[], given: Omit<Partial<TickLog>, 'commands'> = {}): void {
    const encoder = this.#encoder;
    const logged = this.#dropCalls ? [] : commands;
    this.#write(() => encoder.tick({ tick: this.#world.tick, commands: logged, ...given, ...encoder.hashes(given) }));
    if (this.#recent.length > 0) this.#remember();
  }

  /** Rollback restores many times a second, so a recent state is pointed at instead of written out. */
  #writeRestore(): void {
    this.#commands = [];
    const index = this.#recent.lastIndexOf(this.#source.hash());
    if (index >= 0) {
      this.#write(() => ({ restore: this.#world.tick, ...this.#encoder.hashes(), back: this.#recent.length - index }));
    } else {
      this.#write(() => this.#encoder.restore());
      this.#recent = [];
    }
    this.#remember();
  }

  #remember(): void {
    if (this.#recent.push(this.#source.hash()) > RECENT_STATES) this.#recent.shift();
  }

  #write(makeRecord: () => Fields): void {
    try {
      const record = makeRecord();
      for (const line of encodeRecord(this.#dropCalls?.(record) ?? record)) {
        if (this.#sink) this.#sink.write(line);
        else this.#lines.push(line);
      }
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

/** Checks the source, and the options that any recorder takes. */
export function readRecorderOptions(
  source: unknown,
  { keyframeInterval: interval, calls = true }: Fields,
): { keyframeInterval: number | undefined; calls: boolean } {
  if (!(source instanceof World || source instanceof Simulation))
    throw invalid('source', source, 'a World or a Simulation');
  return {
    keyframeInterval:
      interval === undefined ? undefined : readInteger('keyframeInterval', interval, 0, Number.MAX_SAFE_INTEGER),
    calls: readCalls(source, calls),
  };
}

function readCalls(source: unknown, value: unknown): boolean {
  if (readBoolean('calls', value) || source instanceof Simulation) return value as boolean;
  const reason = 'A bare world has no game to make its calls again, so its replay must hold them.';
  throw new CairnError('invalid-argument', `calls: false needs the recorder of a Simulation. ${reason}`);
}
