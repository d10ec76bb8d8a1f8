import { closeSync, openSync, writeFileSync } from 'node:fs';
import { joinBytes, Packer } from '../replay/gzip.js';
import { Recorder, type RecorderOptions, type ReplaySink, readRecorderOptions } from '../replay/recorder.js';
import type { Simulation } from '../replay/simulation.js';
import { readBoolean, readOptions } from '../world/input.js';
import type { ReadonlyWorld } from '../world/world.js';
import { withFile } from './file-error.js';

/** Options of `recordToFile`. */
export interface RecordToFileOptions extends Pick<RecorderOptions, 'keyframeInterval' | 'calls'> {
  /** Whether to gzip the file. Default true. */
  readonly gzip?: boolean;
  /** Whether a file that exists may be replaced. Default false. */
  readonly overwrite?: boolean;
}

const FLUSH_MILLISECONDS = 500;

/**
 * Records to a file as the run goes, in flat memory, until `stop()` is called on the result. A crash loses at most
 * the last second. If a write fails, the recording stops and the step that found it out throws a `'file-error'`.
 */
export function recordToFile(
  source: ReadonlyWorld | Simulation,
  path: string | URL,
  options: RecordToFileOptions = {},
): Recorder {
  const given = readOptions('options', options, ['gzip', 'overwrite', 'keyframeInterval', 'calls']);
  const { gzip = true, overwrite = false } = given;
  return new Recorder(source, {
    // Checked before the file is opened.
    ...readRecorderOptions(source, given),
    sink: new FileSink(path, readBoolean('gzip', gzip), readBoolean('overwrite', overwrite)),
  });
}

class FileSink implements ReplaySink {
  private readonly path: string | URL;
  private readonly file: number;
  private readonly packer: Packer;
  private readonly packed: Uint8Array[] = [];
  private flushedAt = Number.NEGATIVE_INFINITY;
  private timer: NodeJS.Timeout | undefined;
  private failure: unknown;

  constructor(path: string | URL, gzip: boolean, overwrite: boolean) {
    this.path = path;
    this.file = withFile('write', path, () => openSync(path, overwrite ? 'w' : 'wx'));
    this.packer = new Packer(gzip, (bytes) => this.packed.push(bytes));
  }

  write(line: string): void {
    if (this.failure) throw this.failure;
    this.packer.write(line);
    // The clock serves a loop that never yields, and the timer a game that pauses or ends without `stop`.
    if (performance.now() - this.flushedAt >= FLUSH_MILLISECONDS) this.flush();
    else this.timer ??= setTimeout(() => this.flushFromTimer(), FLUSH_MILLISECONDS);
  }

  close(): void {
    clearTimeout(this.timer);
    try {
      if (this.failure) return;
      this.packer.end();
      this.writePacked();
    } finally {
      withFile('write', this.path, () => closeSync(this.file));
    }
  }

  private flushFromTimer(): void {
    try {
      this.flush();
    } catch {
      // A timer has no caller to tell, so the next write reports it.
    }
  }

  private flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.flushedAt = performance.now();
    this.packer.flush();
    this.writePacked();
  }

  private writePacked(): void {
    try {
      withFile('write', this.path, () => writeFileSync(this.file, joinBytes(this.packed.splice(0))));
    } catch (error) {
      this.failure = error;
      throw error;
    }
  }
}
