// The results of `verify`, for people and for JUnit readers.
import type { Result } from './engines/pool.js';
import { SHOWN_FIELDS, tabulateFields } from './fields.js';
import { alignColumns, printable } from './terminal.js';

const KEYFRAME_HINT = 'To see fields at any tick, record or migrate with --keyframes 1.';

/** What happened, and under it the fields that differ. */
export function explainResult(result: Result): string[] {
  if (result.status !== 'diverged') {
    return [`${result.status}. ${result.message}${'hash' in result && result.hash ? ` Hash ${result.hash}.` : ''}`];
  }
  const { message, cause, tick, differences, differencesTick, differenceCount = 0 } = result;
  const summary = message.replace('Diverged', 'diverged');
  if (!differences) {
    const isInHash = cause === 'world' || cause === 'state';
    return isInHash ? [summary, `  No keyframe after it can be compared. ${KEYFRAME_HINT}`] : [summary];
  }
  const place = differencesTick === tick ? `At tick ${tick}` : `At the next keyframe, tick ${differencesTick}`;
  if (differenceCount === 0) {
    const meaning = differencesTick === tick ? ' So the logged hash is wrong.' : ` ${KEYFRAME_HINT}`;
    return [summary, `  ${place}, no field differs.${meaning}`];
  }
  const table = tabulateFields(differences.slice(0, SHOWN_FIELDS), differenceCount, ['recorded', 'found']);
  return [summary, `  ${place}:`, ...table];
}

/** A row for each replay, and a column for each engine. */
export function tabulateResults(results: readonly Result[], engines: readonly string[]): string[] {
  const rows = new Map<string, string[]>();
  for (const result of results) {
    const row = rows.get(result.file) ?? [result.file];
    row[1 + engines.indexOf(result.engine)] =
      result.status === 'diverged' ? `diverged at ${result.tick}` : result.status;
    rows.set(result.file, row);
  }
  return alignColumns([['replay', ...engines], ...rows.values()]);
}

/** A suite for each engine, and a case for each replay. A divergence is a failure; what could not be run, an error. */
export function toJUnit(results: readonly Result[], engines: readonly string[]): string {
  const suites = engines.flatMap((engine) => {
    const own = results.filter((result) => result.engine === engine);
    return [`  <testsuite name="${escapeXml(engine)}" ${totalsOf(own)}>`, ...own.flatMap(testCase), '  </testsuite>'];
  });
  const root = [`<testsuites name="cairn verify" ${totalsOf(results)}>`, ...suites, '</testsuites>'];
  return `<?xml version="1.0" encoding="UTF-8"?>\n${root.join('\n')}\n`;
}

function totalsOf(results: readonly Result[]): string {
  const failures = results.filter(({ status }) => status === 'diverged').length;
  const errors = results.filter(({ ok }) => !ok).length - failures;
  const seconds = results.reduce((sum, result) => sum + result.seconds, 0);
  return `tests="${results.length}" failures="${failures}" errors="${errors}" time="${seconds.toFixed(3)}"`;
}

function testCase(result: Result): string[] {
  const { file, engine, seconds, status, message } = result;
  const start = `    <testcase name="${escapeXml(file)}" classname="${escapeXml(engine)}" time="${seconds.toFixed(3)}"`;
  if (result.ok) return [`${start}/>`];
  const tag = status === 'diverged' ? 'failure' : 'error';
  const body = explainResult(result).map(escapeXml).join('\n');
  return [
    `${start}>`,
    `      <${tag} type="${status}" message="${escapeXml(message)}">${body}</${tag}>`,
    '    </testcase>',
  ];
}

/** XML can hold neither control characters nor U+FFFE and U+FFFF, even as references. */
function escapeXml(text: string): string {
  return printable(text)
    .replace(/[\ufffe\uffff]/g, '\ufffd')
    .replace(/[&<>"]/g, (character) => `&#${character.charCodeAt(0)};`);
}
