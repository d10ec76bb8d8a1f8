// A build step that puts like functions side by side, since gzip finds only near repeats, and pays less for nearer ones.
//
// A function's declaration is hoisted, so it may stand anywhere. A plain class or a scratch object may be made earlier than
// it was. All other statements keep their order.
import { transformSync } from 'esbuild';
import ts from 'typescript';
import { refineOrder } from './refine-order.js';

/** A phrase is a run of so many tokens. A long repeat thus counts at each length. */
const PHRASE_LENGTHS = [1, 2, 4, 8];
/** A phrase that more statements have is always near, and is ignored. */
const MAX_HOLDERS = 120;
/** What a phrase is worth falls by a factor of e over so many phrases. */
const MEMORY = 33_000;
/** The packed kernel. It says nothing of what code is like, and gzip cannot see past it, so it goes last. */
const PACKED_TEXT = /"\S{2000,}"/;

function statementsOf(code: string): readonly ts.Statement[] {
  return ts.createSourceFile('chunk.js', code, ts.ScriptTarget.Latest, true, ts.ScriptKind.JS).statements;
}

/** For each statement, its phrases with the names that a minifier gives. One that it will drop has none. */
function phrasesIn(code: string): Set<string>[] {
  const texts = statementsOf(
    transformSync(code, { minifyIdentifiers: true, format: 'esm', treeShaking: false }).code,
  ).map((statement) => statement.getText());
  const counts = new Map<string, number>();
  for (const word of texts
    .join(' ')
    .replace(new RegExp(PACKED_TEXT, 'g'), '')
    .match(/[\w$]+/g) ?? [])
    counts.set(word, (counts.get(word) ?? 0) + 1);
  return texts.map((text) => {
    const isUnused = counts.get(/^(?:const|function) ([\w$]+)/.exec(text)?.[1] ?? '') === 1;
    const tokens = isUnused ? [] : (text.replace(PACKED_TEXT, '').match(/\.?[\w$]+|\S/g) ?? []);
    return new Set(tokens.flatMap((_, at) => PHRASE_LENGTHS.map((count) => tokens.slice(at, at + count).join(' '))));
  });
}

function initializerOf(statement: ts.Statement): ts.Expression | undefined {
  const declarations = ts.isVariableStatement(statement) ? statement.declarationList.declarations : [];
  return declarations.length === 1 ? declarations[0].initializer : undefined;
}

/** A class whose declaration runs no code. */
function isPlainClass(statement: ts.Statement): boolean {
  const value = initializerOf(statement);
  if (!value || !ts.isClassExpression(value) || value.heritageClauses) return false;
  return !value.members.some((member) => /^(static\b|[\w *]*\[)/.test(member.getText()));
}

/** Moves each object that is made with no arguments up to the first of its class. */
function gatherScratch(code: string): string {
  const runs = new Map<unknown, string>();
  for (const statement of statementsOf(code)) {
    const text = initializerOf(statement)?.getText() ?? '';
    const key = /^new [\w$]+\(\)$/.test(text) ? text : statement;
    runs.set(key, (runs.get(key) ?? '') + statement.getFullText());
  }
  return [...runs.values()].join('');
}

/** Greedily takes next the statement with the largest share of phrases that have lately been seen, and then refines that. */
export function orderFunctions(chunk: string): string {
  const code = gatherScratch(chunk);
  const [statements, phrases] = [statementsOf(code), phrasesIn(code)];
  if (phrases.length !== statements.length) throw new Error('Minifying has changed the number of statements.');
  const holders = new Map<string, number[]>();
  phrases.forEach((own, index) => {
    for (const phrase of own) (holders.get(phrase) ?? holders.set(phrase, []).get(phrase))?.push(index);
  });
  const isHoisted = statements.map(ts.isFunctionDeclaration);
  const isFree = statements.map((statement, index) => isHoisted[index] || isPlainClass(statement));
  const waiting = new Set(statements.keys());
  const scores = Float64Array.from(statements, (statement, index) => {
    if (phrases[index].size === 0) return Infinity;
    return isHoisted[index] && PACKED_TEXT.test(statement.getText()) ? -Infinity : 0;
  });
  const lastSeen = new Map<string, number>();
  const order: number[] = [];
  let time = 0;
  while (waiting.size > 0) {
    let [best, isBehind] = [-1, false];
    for (const index of waiting) {
      if ((isFree[index] || !isBehind) && (best < 0 || scores[index] > scores[best])) best = index;
      isBehind ||= !isHoisted[index];
    }
    waiting.delete(best);
    order.push(best);
    time += phrases[best].size;
    const decay = Math.exp(-phrases[best].size / MEMORY);
    for (const index of waiting) scores[index] *= decay;
    for (const phrase of phrases[best]) {
      const others = holders.get(phrase) ?? [];
      const gain = (1 - Math.exp(((lastSeen.get(phrase) ?? -Infinity) - time) / MEMORY)) / Math.sqrt(others.length);
      lastSeen.set(phrase, time);
      if (others.length <= MAX_HOLDERS) for (const index of others) scores[index] += gain / phrases[index].size;
    }
  }
  const mayMove = statements.map(
    (statement, index) => isHoisted[index] && phrases[index].size > 0 && !PACKED_TEXT.test(statement.getText()),
  );
  refineOrder(order, { ofStatement: phrases, holders }, mayMove);
  return order.map((index) => statements[index].getFullText()).join('');
}
