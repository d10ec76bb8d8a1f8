// Splits bytes into lines, whatever an editor has done to their ends.
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';
import { CairnError } from '../errors.js';
import { lineTooLong, MAX_LINE_LENGTH, MAX_TEXT_BYTES, textTooLarge } from './format.js';
import { joinBytes } from './gzip.js';

/** Characters of blank lines that are allowed: to begin with, and for each line that is not blank. */
const [FIRST_BLANKS, BLANKS_A_LINE] = [0x1_0000, 256];
/** Bytes decoded at a time, since a whole file may be too long for a string. */
const SLICE_LENGTH = 0x1_0000;
const UTF16_BOM_LENGTH = 2;

export interface TextLine {
  /** From 1, as an editor counts. */
  readonly number: number;
  readonly text: string;
}

/**
 * A decoder for the text that begins with `start`: UTF-8, or what its byte-order mark says. Windows PowerShell writes
 * UTF-16 with one.
 */
export function decoderFor(start: Uint8Array, options?: { fatal: boolean }): InstanceType<typeof TextDecoder> {
  return new TextDecoder(getBOMEncoding(start) ?? 'utf-8', options);
}

/** The lines that are not blank, trimmed. */
export function* readTextLines(chunks: Iterable<Uint8Array>): Generator<TextLine> {
  let number = 0;
  let blanksLeft = FIRST_BLANKS;
  for (const line of splitLines(decode(chunks))) {
    number++;
    const text = line.trim();
    blanksLeft += text === '' ? -(line.length + 1) : BLANKS_A_LINE;
    if (blanksLeft < 0)
      throw new CairnError('limit-exceeded', `The replay has too much blank space by line ${number}.`);
    if (text !== '') yield { number, text };
  }
}

/** A character that the end of the file cuts in two is left out. */
function* decode(chunks: Iterable<Uint8Array>): Generator<string> {
  let decoder: ReturnType<typeof decoderFor> | undefined;
  let bytes: Uint8Array = new Uint8Array(0);
  let total = 0;
  for (const chunk of chunks) {
    total += chunk.length;
    if (total > MAX_TEXT_BYTES) throw textTooLarge();
    bytes = decoder || bytes.length === 0 ? chunk : joinBytes([bytes, chunk]);
    if (total < UTF16_BOM_LENGTH) continue;
    decoder ??= decoderFor(bytes);
    for (let at = 0; at < bytes.length; at += SLICE_LENGTH)
      yield decoder.decode(bytes.subarray(at, at + SLICE_LENGTH), { stream: true });
  }
}

function* splitLines(texts: Iterable<string>): Generator<string> {
  let line = '';
  let isAfterCr = false;
  for (const text of texts) {
    if (text === '') continue;
    const parts = text.slice(isAfterCr && text[0] === '\n' ? 1 : 0).split(/\r\n?|\n/);
    isAfterCr = text.endsWith('\r');
    for (const [index, part] of parts.entries()) {
      line += part;
      if (line.length > MAX_LINE_LENGTH) throw lineTooLong();
      if (index === parts.length - 1) break;
      yield line;
      line = '';
    }
  }
  if (line !== '') yield line;
}
