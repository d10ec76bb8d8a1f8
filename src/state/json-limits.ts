// Parsed JSON can take 20 times the memory of its text, and what walks a tree needs stack for its depth.
// So text from a file or a peer is measured before it is parsed.
import { CairnError } from '../errors.js';

const MAX_NESTING = 256;
/** The largest mesh has 12.6 million numbers. */
const MAX_VALUES = 16_000_000;
/** The calls that make the most bodies have about 2 million strings, arrays and objects. */
const MAX_ALLOCATIONS = 4_000_000;

/** `what` starts the message. The text need not be sound JSON: this gives how many brackets it leaves open. */
export function checkJsonLimits(what: string, text: string): number {
  let [depth, values, allocations] = [0, 1, 0];
  const refusal = (fault: string): CairnError => new CairnError('limit-exceeded', `${what} ${fault}.`);
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === ',') {
      if (++values > MAX_VALUES) throw refusal(`has more than ${MAX_VALUES} values`);
    } else if (character === ']' || character === '}') {
      depth--;
    } else if (character === '"' || character === '[' || character === '{') {
      if (++allocations > MAX_ALLOCATIONS)
        throw refusal(`has more than ${MAX_ALLOCATIONS} strings, arrays and objects`);
      if (character === '"') at = endOfString(text, at);
      else if (++depth > MAX_NESTING) throw refusal(`is nested more than ${MAX_NESTING} deep`);
    }
  }
  return depth;
}

function endOfString(text: string, start: number): number {
  let at = start + 1;
  while (at < text.length && text[at] !== '"') at += text[at] === '\\' ? 2 : 1;
  return at;
}
