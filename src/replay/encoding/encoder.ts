// Makes the records of a world or a simulation, for a recorder or a session.
import { CairnError } from '../../errors.js';
import { FORMAT_VERSION, PACKAGE_VERSION, SIMULATION_REVISION } from '../../state/versions.js';
import type { Command } from '../../world/commands.js';
import { hostOf } from '../../world/host.js';
import type { ReadonlyWorld } from '../../world/world.js';
import type { Hashes, ReplayHeader } from '../format.js';
import { Simulation, type TickLog } from '../simulation.js';
import type { Definition, Dictionary } from './dictionary.js';
import type { Fields } from './records.js';
import { defineShape, shapeName } from './shapes.js';
import { StateWriter, withShapeNames } from './state-writer.js';

const USUAL_KEYFRAME_INTERVAL = 600;
const MAX_KEYFRAME_BYTES_A_TICK = 1024;
/** Over how many ticks before a keyframe its resting part is written. */
const LEAD_TICKS = 256;

export interface TickRecord extends Hashes, Partial<TickLog> {
  readonly tick: number;
  readonly commands: readonly Command[];
}

/** Calls `read` while the source stands at the tick that is being recorded. */
export type Visit = (read: () => void) => void;

export class Encoder {
  private readonly world: ReadonlyWorld;
  private readonly simulation: Simulation | undefined;
  private readonly writer: StateWriter;
  private readonly isIntervalGiven: boolean;
  private interval: number;
  /** The writer's `writtenLength` after the last state. */
  private lengthAtState = 0;

  constructor(source: ReadonlyWorld | Simulation, keyframeInterval?: number) {
    this.simulation = source instanceof Simulation ? source : undefined;
    this.world = source instanceof Simulation ? source.world : source;
    this.writer = new StateWriter(hostOf(this.world));
    this.isIntervalGiven = keyframeInterval !== undefined;
    this.interval = keyframeInterval ?? USUAL_KEYFRAME_INTERVAL;
  }

  /** What the records so far have defined. */
  get dictionary(): Dictionary {
    return this.writer.dictionary;
  }

  hashes({ inputs, actions }: Partial<TickLog> = {}): Hashes {
    return { hash: this.world.hash(), stateHash: this.simulation?.stateHash(inputs, actions) };
  }

  header(): Fields {
    const { simulation, world } = this;
    return {
      cairn: 'replay',
      formatVersion: FORMAT_VERSION,
      simulationRevision: SIMULATION_REVISION,
      packageVersion: PACKAGE_VERSION,
      tickRate: world.tickRate,
      game: simulation ? describeMatch(simulation) : null,
      config: simulation?.config,
      start: world.tick,
      fromSetup: simulation && simulation.hash() === simulation.hashAfterSetup,
      ...this.hashes(),
      snapshot: this.state(),
      define: this.writer.take(),
    };
  }

  /** Keyframes go by the world's tick, so that the recordings of two peers have theirs at the same ticks. */
  tick(record: TickRecord, visit: Visit = (read) => read()): Fields {
    const { writer, interval } = this;
    writer.sweepShapes();
    const commands = writer.nameShapes(record.commands);
    const ticksLeft = interval > 0 ? (interval - (record.tick % interval)) % interval : Number.POSITIVE_INFINITY;
    let keyframe: object | undefined;
    if (ticksLeft === 0) {
      visit(() => {
        keyframe = this.keyframe();
      });
    } else if (ticksLeft <= LEAD_TICKS) writer.writeAhead(ticksLeft);
    return { ...record, commands, keyframe, define: writer.take() };
  }

  restore(): Fields {
    this.writer.sweepShapes();
    return { restore: this.world.tick, ...this.hashes(), snapshot: this.state(), define: this.writer.take() };
  }

  /** It changes nothing, since recording may go on in its place. */
  closing(end: number, hashes: Hashes, given: readonly Command[] = []): Fields {
    const shapes = new Map<string, Definition>();
    const commands = withShapeNames(given, ({ digest, data }) => {
      const name = shapeName(digest);
      if (!this.dictionary.current.has(name) && !shapes.has(name))
        shapes.set(name, defineShape(name, data as Float64Array));
      return name;
    });
    return { end, commands, ...hashes, define: [...shapes.values()] };
  }

  /** A replay is whole without its keyframes, so a world that has outgrown a snapshot goes on with none. */
  private keyframe(): object | undefined {
    const { lengthAtState } = this;
    try {
      return this.state();
    } catch (error) {
      if (error instanceof CairnError && error.code === 'limit-exceeded' && !this.dictionary.isOverfull)
        return undefined;
      throw error;
    } finally {
      this.lengthAtState = this.writer.writtenLength;
      const stretch = (this.lengthAtState - lengthAtState) / (USUAL_KEYFRAME_INTERVAL * MAX_KEYFRAME_BYTES_A_TICK);
      if (!this.isIntervalGiven) this.interval = USUAL_KEYFRAME_INTERVAL * Math.max(1, Math.ceil(stretch));
    }
  }

  private state(): object {
    const checksum = this.writer.writeState(this.simulation?.gameText() ?? '');
    this.lengthAtState = this.writer.writtenLength;
    return { checksum };
  }
}

function describeMatch({ game: { name, version, input, actions }, players, seed }: Simulation): ReplayHeader['game'] {
  return { name, version, input, actions: Object.keys(actions).length > 0 ? actions : undefined, players, seed };
}
