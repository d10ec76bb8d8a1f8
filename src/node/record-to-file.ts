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

/** The sinks that hold unwritten lines. One listener serves them all, since Node warns of more than ten. */
const unflushed = new Set<FileSink>();

function flushAll(): void {
  for (const sink of unflushed) sink.flushQuietly();
}

/**
 * Records to a file as the run goes, in flat memory, until `stop()` is called on the result. A process that is
 * killed loses at most the last second. If a write fails, the recording stops and the step that found it out throws a `'file-error'`.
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
    else if (!this.timer) this.scheduleFlush();
  }

  close(): void {
    this.cancelFlush();
    try {
      if (this.failure) return;
      this.packer.end();
      this.writePacked();
    } finally {
      withFile('write', this.path, () => closeSync(this.file));
    }
  }

  flushQuietly(): void {
    try {
      this.flush();
    } catch {
      // There is no caller to tell, so the next write reports it.
    }
  }

  /** `exit` follows an uncaught error and `process.exit()`, neither of which waits for a timer. */
  private scheduleFlush(): void {
    this.timer = setTimeout(() => this.flushQuietly(), FLUSH_MILLISECONDS);
    if (unflushed.size === 0) process.on('exit', flushAll);
    unflushed.add(this);
  }

  private cancelFlush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    unflushed.delete(this);
    if (unflushed.size === 0) process.off('exit', flushAll);
  }

  private flush(): void {
    this.cancelFlush();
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
