// A build step that puts like functions side by side, since gzip finds only near repeats, and pays less for nearer ones.
//
// A function's declaration is hoisted, so it may stand anywhere. All other statements keep their order.
import ts from 'typescript';
import { namesDeclaredIn } from './declared-names.js';

/** A phrase is one token, or a run of so many tokens. One that more statements have is always near, and is ignored. */
const PHRASE_TOKENS = 3;
const MAX_HOLDERS = 100;
/** What a phrase is worth falls by a factor of e over so many phrases. */
const MEMORY = 3000;
/** Under 1, so that short functions do not all come first. */
const SIZE_EXPONENT = 0.85;

/** Locals are taken to be alike, since a minifier renames them. */
function phrasesOf(statement: ts.Statement): Set<string> {
  const locals = new Set(ts.isVariableStatement(statement) ? [] : namesDeclaredIn(statement));
  // Comments and the packed kernel say nothing of what the code is like.
  const text = statement.getText().replace(/\/\*[\s\S]*?\*\/|\/\/ .*|"\S{200,}"/g, '');
  const tokens = (text.match(/\.?[\w$]+|\S/g) ?? []).map((token) => (locals.has(token) ? '_' : token));
  const phrases = new Set<string>();
  for (let start = 0; start < tokens.length; start++)
    for (const length of [1, PHRASE_TOKENS]) phrases.add(tokens.slice(start, start + length).join(' '));
  return phrases;
}

/** Greedily takes next the statement with the largest share of phrases that have lately been seen. */
export function orderFunctions(code: string): string {
  const { statements } = ts.createSourceFile('chunk.js', code, ts.ScriptTarget.Latest, true, ts.ScriptKind.JS);
  const phrases = statements.map(phrasesOf);
  const holders = new Map<string, number[]>();
  phrases.forEach((own, index) => {
    for (const phrase of own) (holders.get(phrase) ?? holders.set(phrase, []).get(phrase))?.push(index);
  });
  const isFree = statements.map(ts.isFunctionDeclaration);
  const waiting = new Set(statements.keys());
  const scores = new Float64Array(statements.length);
  const lastSeen = new Map<string, number>();
  let [text, time] = ['', 0];
  while (waiting.size > 0) {
    let [best, hasFixed] = [-1, false];
    for (const index of waiting) {
      if ((isFree[index] || !hasFixed) && (best < 0 || scores[index] > scores[best])) best = index;
      hasFixed ||= !isFree[index];
    }
    waiting.delete(best);
    text += statements[best].getFullText();
    time += phrases[best].size;
    const decay = Math.exp(-phrases[best].size / MEMORY);
    for (const index of waiting) scores[index] *= decay;
    for (const phrase of phrases[best]) {
      const others = holders.get(phrase) ?? [];
      const gain = (1 - Math.exp(((lastSeen.get(phrase) ?? -Infinity) - time) / MEMORY)) / Math.sqrt(others.length);
      lastSeen.set(phrase, time);
      if (others.length <= MAX_HOLDERS)
        for (const index of others) scores[index] += gain / phrases[index].size ** SIZE_EXPONENT;
    }
  }
  return text;
}
