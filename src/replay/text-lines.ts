// Splits bytes into lines, whatever an editor has done to their ends.
import { strFromU8 } from 'fflate';
import { CairnError } from '../errors.js';
import { lineTooLong, MAX_LINE_LENGTH, MAX_TEXT_BYTES, textTooLarge } from './format.js';
import { joinBytes } from './gzip.js';
import { asUtf8 } from './utf16.js';

const LINE_FEED = 10;
const CARRIAGE_RETURN = 13;
/** Bytes of blank lines that are allowed: to begin with, and for each line that is not blank. */
const [FIRST_BLANKS, BLANKS_A_LINE] = [0x1_0000, 256];

export interface TextLine {
  /** From 1, as an editor counts. */
  readonly number: number;
  readonly text: string;
}

/** The lines that are not blank, trimmed. */
export function* readTextLines(chunks: Iterable<Uint8Array>): Generator<TextLine> {
  const decode = createDecoder();
  let number = 0;
  let blanksLeft = FIRST_BLANKS;
  for (const bytes of splitLines(asUtf8(chunks))) {
    number++;
    // `trim` takes a byte-order mark too.
    const text = decode(bytes).trim();
    blanksLeft += text === '' ? -(bytes.length + 1) : BLANKS_A_LINE;
    if (blanksLeft < 0)
      throw new CairnError('limit-exceeded', `The replay has too much blank space by line ${number}.`);
    if (text !== '') yield { number, text };
  }
}

/** The TextDecoder that fflate keeps is set to stream, and in Node that takes several times the memory. */
function createDecoder(): (bytes: Uint8Array) => string {
  const decoder = typeof TextDecoder === 'undefined' ? undefined : new TextDecoder();
  return decoder ? (bytes) => decoder.decode(bytes) : decodeInBareShell;
}

function decodeInBareShell(bytes: Uint8Array): string {
  try {
    return strFromU8(bytes);
  } catch {
    // fflate throws on a character cut in two.
    return '\ufffd';
  }
}

function* splitLines(chunks: Iterable<Uint8Array>): Generator<Uint8Array> {
  let pieces: Uint8Array[] = [];
  let lineLength = 0;
  let total = 0;
  let previous = 0;
  for (const chunk of chunks) {
    total += chunk.length;
    if (total > MAX_TEXT_BYTES) throw textTooLarge();
    for (let start = 0; start < chunk.length; ) {
      const end = findLineEnd(chunk, start);
      lineLength += end - start;
      if (lineLength > MAX_LINE_LENGTH) throw lineTooLong();
      if (end > start) pieces.push(chunk.subarray(start, end));
      if (end === chunk.length) break;
      const completesCrLf = lineLength === 0 && previous === CARRIAGE_RETURN && chunk[end] === LINE_FEED;
      if (!completesCrLf) yield pieces.length === 1 ? pieces[0] : joinBytes(pieces.splice(0));
      previous = chunk[end];
      pieces = [];
      lineLength = 0;
      start = end + 1;
    }
  }
  if (lineLength > 0) yield joinBytes(pieces.splice(0));
}

function findLineEnd(bytes: Uint8Array, start: number): number {
  let at = start;
  while (at < bytes.length && bytes[at] !== LINE_FEED && bytes[at] !== CARRIAGE_RETURN) at++;
  return at;
}
