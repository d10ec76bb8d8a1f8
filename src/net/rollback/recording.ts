// The replay of the confirmed ticks. It is packed block by block, as gzip members, which joined are one file.
import { gunzipSync, strFromU8 } from 'fflate';
import { encodeLine, type Hashes, type WrittenLine } from '../../replay/format.js';
import { joinBytes, pack } from '../../replay/gzip.js';
import { Recorder } from '../../replay/recorder.js';
import type { Simulation } from '../../replay/simulation.js';
import { toBase64 } from '../../state/base64.js';

/** Characters. Packing this much takes a small part of a frame. */
const BLOCK_LENGTH = 0x1_0000;

export class Recording {
  private blocks: Uint8Array[] = [];
  private packedLength = 0;
  private lines: string[] = [];
  private textLength = 0;
  private ticks = 0;

  /** Bytes held. */
  get size(): number {
    return this.packedLength + this.textLength;
  }

  /** Goes on from the simulation as it is, after taking back the last `undone` ticks. */
  startAt(simulation: Simulation, undone: number): void {
    this.ticks -= undone;
    if (this.ticks > 0) {
      this.dropLines(undone);
      const hashes = { hash: simulation.world.hash(), stateHash: simulation.stateHash() };
      this.write(encodeLine({ restore: simulation.tick, ...hashes, snapshot: toBase64(simulation.snapshot()) }));
      return;
    }
    [this.blocks, this.lines, this.packedLength, this.textLength] = [[], [], 0, 0];
    const lines: string[] = [];
    new Recorder(simulation, { sink: { write: (line) => lines.push(line) } }).stop();
    this.write(lines[0]);
  }

  addTick(line: WrittenLine): void {
    this.write(encodeLine(line));
    this.ticks++;
  }

  toBytes(end: number, hashes: Hashes): Uint8Array {
    return joinBytes([...this.blocks, packBlock([...this.lines, encodeLine({ end, commands: [], ...hashes })])]);
  }

  private write(line: string): void {
    this.lines.push(line);
    this.textLength += line.length;
    if (this.textLength < BLOCK_LENGTH) return;
    const block = packBlock(this.lines.splice(0));
    this.blocks.push(block);
    this.packedLength += block.length;
    this.textLength = 0;
  }

  private dropLines(count: number): void {
    let left = count;
    while (left > this.lines.length) {
      left -= this.lines.length;
      const block = this.blocks.pop() as Uint8Array;
      this.packedLength -= block.length;
      this.lines = strFromU8(gunzipSync(block)).match(/.*\n/g) ?? [];
    }
    this.lines.length -= left;
    this.textLength = this.lines.reduce((sum, line) => sum + line.length, 0);
  }
}

function packBlock(lines: readonly string[]): Uint8Array {
  return pack([lines.join('')], true);
}
