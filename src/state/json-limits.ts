// Parsed JSON can take 20 times the memory of its text, and what walks a tree needs stack for its depth.
// So text from a file or a peer is measured before it is parsed.
import { CairnError } from '../errors.js';

const MAX_NESTING = 256;
/** The largest mesh has 12.6 million numbers. */
const MAX_VALUES = 16_000_000;
const MAX_ALLOCATIONS = 4_000_000;

/** What some texts, which are held in memory together, have used of their limits. */
export class JsonBudget {
  readonly maxValues: number;
  readonly maxAllocations: number;
  values = 0;
  allocations = 0;

  constructor(maxValues = MAX_VALUES, maxAllocations = MAX_ALLOCATIONS) {
    this.maxValues = maxValues;
    this.maxAllocations = maxAllocations;
  }
}

/** `what` starts the message. The text need not be sound JSON: this gives how many brackets it leaves open. */
export function checkJsonLimits(what: string, text: string, budget = new JsonBudget()): number {
  const { maxValues, maxAllocations } = budget;
  let [depth, values, allocations] = [0, budget.values + 1, budget.allocations];
  const refusal = (fault: string): CairnError => new CairnError('limit-exceeded', `${what} ${fault}.`);
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === ',') {
      if (++values > maxValues) throw refusal(`has more than ${maxValues} values`);
    } else if (character === ']' || character === '}') {
      depth--;
    } else if (character === '"' || character === '[' || character === '{') {
      if (++allocations > maxAllocations) throw refusal(`has more than ${maxAllocations} strings, arrays and objects`);
      if (character === '"') at = endOfString(text, at);
      else if (++depth > MAX_NESTING) throw refusal(`is nested more than ${MAX_NESTING} deep`);
    }
  }
  [budget.values, budget.allocations] = [values, allocations];
  return depth;
}

function endOfString(text: string, start: number): number {
  let at = start + 1;
  while (at < text.length && text[at] !== '"') at += text[at] === '\\' ? 2 : 1;
  return at;
}
