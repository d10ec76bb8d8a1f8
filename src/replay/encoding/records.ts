// A record is what a replay says of its start, a tick, a restore or its end. It is one line, unless it is large.
import { CairnError } from '../../errors.js';
import { checkJsonLimits, JsonBudget } from '../../state/json-limits.js';
import { damagedReplay, lineTooLong, MAX_LINE_LENGTH } from '../format.js';
import { isRecord } from '../plain-data.js';
import type { TextLine } from '../text-lines.js';

export type Fields = Readonly<Record<string, unknown>>;

/** The keys whose items may go on in further lines. */
const LISTS = ['define', 'commands'] as const;
/** Characters of items that a line takes, unless one item alone is longer. */
const BATCH_LENGTH = 0x10_0000;
const MORE = ',"more":true}\n';
/** Of a record's further lines together. The calls that make the most bodies, with every option, fit twice over. */
const [MAX_VALUES, MAX_ALLOCATIONS] = [32_000_000, 16_000_000];
const MAX_RECORD_LENGTH = 0x4000_0000;

/** What is left of the limits on a record's further lines. */
class Allowance {
  private readonly json = new JsonBudget(MAX_VALUES, MAX_ALLOCATIONS);
  private length = 0;

  /** Gives how many brackets the text leaves open. */
  take(what: string, text: string): number {
    this.length += text.length;
    if (this.length > MAX_RECORD_LENGTH) throw new CairnError('limit-exceeded', `${what} is longer than 1 GiB.`);
    return checkJsonLimits(what, text, this.json);
  }
}

/** The lines of a record, each with its newline. What could not be read again is not written. */
export function encodeRecord(record: Fields): string[] {
  const batches = LISTS.map((key) => batchesOf((record[key] ?? []) as readonly unknown[]));
  const isShort = batches.flat().reduce((sum, batch) => sum + batch.length, 0) <= BATCH_LENGTH;
  const members = Object.entries(record).flatMap(([key, value]) => {
    const list = batches[LISTS.indexOf(key as never)];
    if (value === undefined || (key === 'define' && list.length === 0)) return [];
    return `${JSON.stringify(key)}:${list ? `[${isShort ? list.join() : ''}]` : JSON.stringify(value)}`;
  });
  const further = isShort ? [] : LISTS.flatMap((key, at) => batches[at].map((batch) => `"${key}":[${batch}]`));
  const allowance = new Allowance();
  return [members.join(), ...further].map((body, index) => {
    const line = `{${escapeNonAscii(body)}${index < further.length ? MORE : '}\n'}`;
    if (line.length > MAX_LINE_LENGTH) throw lineTooLong();
    if (index > 0) allowance.take('What the replay holds of one tick', line);
    else if (line.length > BATCH_LENGTH) checkJsonLimits('A line of the replay', line);
    return line;
  });
}

/** The lines of some runs of records, each record rewritten as it is reached. */
export function* encodeRecords(
  runs: readonly Iterable<Fields>[],
  rewrite = (record: Fields): Fields => record,
): Generator<string> {
  for (const run of runs) for (const record of run) yield* encodeRecord(rewrite(record));
}

function batchesOf(items: readonly unknown[]): string[] {
  const batches: string[] = [];
  for (const item of items) {
    const text = JSON.stringify(item);
    const last = batches.length - 1;
    if (last >= 0 && batches[last].length + text.length < BATCH_LENGTH) batches[last] += `,${text}`;
    else batches.push(text);
  }
  return batches;
}

/** Pure ASCII, so that an editor's choice of code page cannot change what it means. */
function escapeNonAscii(json: string): string {
  return json.replace(/[\u007f-\uffff]/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

/** The records of lines from `encodeRecord`. */
export function* decodeRecords(lines: Iterable<string>): Generator<Fields> {
  let record: Record<string, unknown> | undefined;
  for (const line of lines) {
    const { more, ...fields } = JSON.parse(line);
    if (record) extend(record, fields, 0);
    else record = fields;
    if (more) continue;
    yield record as Fields;
    record = undefined;
  }
}

/** The whole records of a file, each with the number of its first line. One that the file cuts short is left out. */
export function* readRecords(lines: Iterable<TextLine>): Generator<{ line: number; fields: Fields }> {
  let open: { line: number; fields: Record<string, unknown>; allowance: Allowance } | undefined;
  let brokenLine: number | undefined;
  let [hasHeader, hasEnded] = [false, false];
  for (const { number, text } of lines) {
    if (brokenLine !== undefined) throw notAnObject(brokenLine);
    if (hasEnded) throw damagedReplay(`line ${number} comes after the closing line`);
    const openBrackets = open
      ? open.allowance.take(`What begins at line ${open.line} of the replay`, text)
      : checkJsonLimits(`Line ${number} of the replay`, text);
    const fields = parseObject(text);
    if (!hasHeader && !open && fields?.cairn !== 'replay') throw notAReplay(text);
    if (!fields) {
      if (text.startsWith('{') && openBrackets <= 0) throw notAnObject(number);
      // If it is the last, this is where the file was cut.
      brokenLine = number;
      continue;
    }
    if (open) extend(open.fields, fields, number);
    if (fields.more === true) {
      open ??= { line: number, fields, allowance: new Allowance() };
      continue;
    }
    const record = open ?? { line: number, fields };
    open = undefined;
    hasEnded =
      hasHeader && 'end' in record.fields && !['tick', 'packed', 'restore'].some((key) => key in record.fields);
    hasHeader = true;
    yield record;
  }
  if (!hasHeader) throw damagedReplay(open ? 'its header is cut short' : 'it is empty, or cut short before its header');
}

function extend(record: Record<string, unknown>, further: Fields, line: number): void {
  const keys = LISTS.filter((key) => key in further);
  if (keys.length === 0 || 'hash' in further || 'packed' in further) throw notAContinuation(line);
  for (const key of keys) {
    record[key] ??= [];
    const [list, items] = [record[key], further[key]];
    if (!Array.isArray(list) || !Array.isArray(items)) throw notAContinuation(line);
    for (const item of items) list.push(item);
  }
}

function parseObject(text: string): Record<string, unknown> | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return isRecord(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

function notAnObject(line: number): CairnError {
  return damagedReplay(`line ${line} is not a JSON object`);
}

function notAContinuation(line: number): CairnError {
  return damagedReplay(`line ${line} does not go on with the lists of the line before it`);
}

function notAReplay(firstLine: string): CairnError {
  if (firstLine.startsWith('CAIRNSNP')) return damagedReplay('it is a snapshot, not a replay');
  if (['{\0', '\0{'].includes(firstLine.slice(0, 2)))
    return damagedReplay('it is UTF-16 with no byte-order mark. Save it as UTF-8');
  if (firstLine.startsWith('{"cairn"')) return damagedReplay('its header is cut short or damaged');
  if (firstLine === '{' || firstLine === '[')
    return damagedReplay('it must be JSON Lines, with one object on each line');
  return damagedReplay('its first line is not the header of a cairn replay');
}
