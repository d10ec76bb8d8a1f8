// The replay of the confirmed ticks. It is packed block by block, as gzip members, which joined are one file.
import { gunzipSync, strFromU8 } from 'fflate';
import { CairnError } from '../../errors.js';
import { applyDefinition, type Definition } from '../../replay/encoding/dictionary.js';
import { Encoder, type TickRecord, type Visit } from '../../replay/encoding/encoder.js';
import { assembleSnapshot } from '../../replay/encoding/pages.js';
import { decodeRecords, encodeRecord, encodeRecords, type Fields } from '../../replay/encoding/records.js';
import { Rewriter, withoutCalls } from '../../replay/encoding/rewriter.js';
import type { Hashes } from '../../replay/format.js';
import { joinBytes, pack } from '../../replay/gzip.js';
import { Simulation } from '../../replay/simulation.js';

/** Characters. Packing this much takes a small part of a frame. */
const BLOCK_LENGTH = 0x8000;

/** Lines, of which all but the latest are kept packed. */
class PackedLines {
  count = 0;
  private readonly blocks: { bytes: Uint8Array; count: number }[] = [];
  private packedLength = 0;
  private lines: string[] = [];
  private textLength = 0;

  /** Bytes held. */
  get size(): number {
    return this.packedLength + this.textLength;
  }

  push(line: string): void {
    this.count++;
    this.lines.push(line);
    this.textLength += line.length;
    if (this.textLength < BLOCK_LENGTH) return;
    const block = { count: this.lines.length, bytes: packBlock(this.lines.splice(0)) };
    this.blocks.push(block);
    this.packedLength += block.bytes.length;
    this.textLength = 0;
  }

  /** The lines after the first `skipped`, at the cost of those alone. */
  *after(skipped: number): Generator<string> {
    let [block, start] = [this.blocks.length, this.count - this.lines.length];
    while (start > skipped) start -= this.blocks[--block].count;
    for (; block <= this.blocks.length; block++) {
      const lines = block < this.blocks.length ? unpackBlock(this.blocks[block].bytes) : this.lines;
      yield* lines.slice(Math.max(0, skipped - start));
      start += lines.length;
    }
  }

  toBytes(closing: readonly string[]): Uint8Array {
    return joinBytes([...this.blocks.map(({ bytes }) => bytes), packBlock([...this.lines, ...closing])]);
  }
}

function packBlock(lines: readonly string[]): Uint8Array {
  return pack([lines.join('')], true);
}

function unpackBlock(bytes: Uint8Array): string[] {
  const lines = strFromU8(gunzipSync(bytes)).split('\n');
  return lines.slice(0, -1).map((line) => `${line}\n`);
}

/** A record that holds a state, from which the recording can be read on. */
interface Mark {
  /** How many ticks, and how many lines, the recording has up to it. */
  readonly ticks: number;
  readonly lines: number;
  readonly isKeyframe: boolean;
  readonly checksum: string;
  readonly definitions: () => Map<string, Definition>;
}

/** What part of a recording to give. */
export interface Excerpt {
  readonly lastTicks: number;
  readonly calls: boolean;
}

export class Recording {
  private readonly simulation: Simulation;
  private encoder: Encoder;
  private lines = new PackedLines();
  private marks: Mark[] = [];
  private ticks = 0;

  constructor(simulation: Simulation) {
    this.simulation = simulation;
    this.encoder = new Encoder(simulation);
  }

  /** Bytes held. */
  get size(): number {
    return this.lines.size + this.encoder.dictionary.size;
  }

  /** Goes on from the simulation as it is. */
  startOver(): void {
    if (this.ticks > 0) {
      this.write(this.encoder.restore());
      return;
    }
    [this.encoder, this.lines, this.marks] = [new Encoder(this.simulation), new PackedLines(), []];
    this.write(this.encoder.header());
  }

  addTick(record: TickRecord, visit: Visit): void {
    this.ticks++;
    this.write(this.encoder.tick(record, visit));
  }

  toBytes(end: number, hashes: Hashes, { lastTicks, calls }: Excerpt): Uint8Array {
    const closing = this.encoder.closing(end, hashes);
    const isWhole = lastTicks >= this.ticks;
    if (isWhole && calls) return this.lines.toBytes(encodeRecord(closing));
    const records = isWhole ? decodeRecords(this.lines.after(0)) : this.recordsAfter(this.ticks - lastTicks);
    const rewrite = calls ? undefined : withoutCalls(false);
    return pack(encodeRecords([records, [closing]], rewrite), true);
  }

  private write(record: Fields): void {
    for (const line of encodeRecord(record)) this.lines.push(line);
    const state = (record.snapshot ?? record.keyframe) as { checksum: string } | undefined;
    if (!state) return;
    const { ticks, marks } = this;
    const definitions = this.encoder.dictionary.view();
    marks.push({ ticks, lines: this.lines.count, isKeyframe: !record.snapshot, checksum: state.checksum, definitions });
    // Older keyframes are kept ever further apart: never more so than they are old.
    for (let index = marks.length - 2; index > 0; index--) {
      const [before, after] = [marks[index - 1].ticks, marks[index + 1].ticks];
      if (marks[index].isKeyframe && after - before <= ticks - after) marks.splice(index, 1);
    }
  }

  /** A header for the state after the first `skipped` ticks, and the records that follow it. */
  private *recordsAfter(skipped: number): Generator<Fields> {
    const mark = this.marks.filter(({ ticks }) => ticks <= skipped).pop() as Mark;
    const definitions = mark.definitions();
    const snapshot = assembleSnapshot(definitions, mark.checksum);
    const { game, seed, players, config } = this.simulation;
    const simulation = new Simulation(game, { seed, players, config });
    simulation.restore(snapshot);

    let records = decodeRecords(this.lines.after(mark.lines));
    const lead = Array.from({ length: skipped - mark.ticks }, () => records.next().value as Fields);
    if (lead.every((record) => repeats(simulation, record))) {
      for (const { define } of lead) applyAll(definitions, define);
    } else {
      // The game is not deterministic. A replay from the stored state shows where.
      simulation.restore(snapshot);
      records = decodeRecords(this.lines.after(mark.lines));
    }
    const encoder = new Encoder(simulation);
    yield encoder.header();
    const rewriter = new Rewriter(definitions, encoder.dictionary.current);
    for (const record of records) yield rewriter.rewrite(record);
  }
}

function applyAll(definitions: Map<string, Definition>, define: unknown = []): void {
  for (const definition of define as Definition[]) applyDefinition(definitions, definition);
}

/** Runs a recorded tick, and says whether it came out as recorded. */
function repeats(simulation: Simulation, { inputs, actions, hash, stateHash }: Fields): boolean {
  try {
    const log = simulation.advance(inputs, actions);
    return simulation.world.hash() === hash && simulation.stateHash(log.inputs, log.actions) === stateHash;
  } catch (error) {
    if (error instanceof CairnError) return false;
    throw error;
  }
}
