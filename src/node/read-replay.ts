import { closeSync, fstatSync, openSync, readSync, realpathSync, type Stats, statSync } from 'node:fs';
import { CairnError } from '../errors.js';
import { MAX_TEXT_BYTES, textTooLarge } from '../replay/format.js';
import { Replay } from '../replay/replay.js';
import { withFile } from './file-error.js';
import { readPipe } from './read-whole.js';

const CHUNK_LENGTH = 0x1_0000;

/**
 * Opens a replay file of any length in flat memory. `verify`, `seek` and `play` read the file again, so it must stay in
 * place. Of a file that is still being recorded, the replay holds what was there when it was opened.
 */
export function readReplay(path: string | URL): Replay {
  const opened = withFile('read', path, () => statSync(path));
  // A pipe can be read only once.
  if (opened.isFIFO()) return Replay.parse(readPipe(path));
  if (!opened.isFile()) {
    const kind = opened.isDirectory() ? 'a folder' : 'not a regular file';
    throw new CairnError('file-error', `Cannot read ${String(path)}: it is ${kind}.`);
  }
  if (opened.size > MAX_TEXT_BYTES) throw textTooLarge();
  const realPath = withFile('read', path, () => realpathSync(path));
  return Replay.open(() => readChunks(realPath, opened));
}

/** The file is open only while a chunk is read, since a playback may be dropped at any tick. */
function* readChunks(path: string, opened: Stats): Generator<Uint8Array> {
  for (let position = 0; position < opened.size; ) {
    const chunk = readChunk(path, opened, position);
    position += chunk.length;
    yield chunk;
  }
}

function readChunk(path: string, opened: Stats, position: number): Uint8Array {
  const file = withFile('read', path, () => openSync(path, 'r'));
  try {
    if (fstatSync(file).ino !== opened.ino) throw changed(path);
    const chunk = new Uint8Array(Math.min(CHUNK_LENGTH, opened.size - position));
    const length = withFile('read', path, () => readSync(file, chunk, 0, chunk.length, position));
    if (length === 0) throw changed(path);
    return chunk.subarray(0, length);
  } finally {
    closeSync(file);
  }
}

function changed(path: string): CairnError {
  return new CairnError('file-error', `Cannot read ${path}: it has been replaced since it was opened.`);
}
