// Splits bytes into lines, whatever an editor has done to their ends.
import { strFromU8 } from 'fflate';
import { CairnError } from '../errors.js';
import { damagedReplay, LONGEST_LINE, lineTooLong } from './format.js';
import { joinBytes } from './gzip.js';

const LINE_FEED = 10;
const CARRIAGE_RETURN = 13;
const LARGEST_TEXT = 8 * 0x4000_0000;
const MOST_BLANK_LINES = 10_000;

export interface TextLine {
  /** From 1, as an editor counts. */
  readonly number: number;
  readonly text: string;
}

/** The lines that are not blank, trimmed. */
export function* readTextLines(chunks: Iterable<Uint8Array>): Generator<TextLine> {
  let number = 0;
  let blanks = 0;
  for (const bytes of splitLines(chunks)) {
    number++;
    if (number === 1 && isUtf16(bytes)) throw damagedReplay('it is UTF-16 text, and must be saved as UTF-8');
    // `trim` takes a byte-order mark too.
    const text = decode(bytes).trim();
    if (text !== '') yield { number, text };
    else if (++blanks > MOST_BLANK_LINES + 2 * (number - blanks)) {
      throw new CairnError('limit-exceeded', `The replay has too many blank lines by line ${number}.`);
    }
  }
}

function isUtf16([first, second]: Uint8Array): boolean {
  const hasMark = (first === 0xff && second === 0xfe) || (first === 0xfe && second === 0xff);
  return hasMark || (first === 0x7b && second === 0) || (first === 0 && second === 0x7b);
}

function decode(bytes: Uint8Array): string {
  try {
    return strFromU8(bytes);
  } catch {
    // Without a TextDecoder, fflate throws on a character cut in two.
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
    if (total > LARGEST_TEXT) {
      throw new CairnError('limit-exceeded', `A replay may unpack to at most ${LARGEST_TEXT / 0x4000_0000} GiB.`);
    }
    for (let start = 0; start < chunk.length; ) {
      const end = findLineEnd(chunk, start);
      lineLength += end - start;
      if (lineLength > LONGEST_LINE) throw lineTooLong();
      if (end > start) pieces.push(chunk.subarray(start, end));
      if (end === chunk.length) break;
      const completesCrLf = lineLength === 0 && previous === CARRIAGE_RETURN && chunk[end] === LINE_FEED;
      if (!completesCrLf) yield pieces.length === 1 ? pieces[0] : joinBytes(pieces);
      previous = chunk[end];
      pieces = [];
      lineLength = 0;
      start = end + 1;
    }
  }
  if (lineLength > 0) yield joinBytes(pieces);
}

function findLineEnd(bytes: Uint8Array, start: number): number {
  let at = start;
  while (at < bytes.length && bytes[at] !== LINE_FEED && bytes[at] !== CARRIAGE_RETURN) at++;
  return at;
}
