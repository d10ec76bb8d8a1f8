import { expect } from 'vitest';

/** What is worked out from stored values may be rounded in another way. */
export function nearly(value) {
  if (typeof value === 'number') return expect.closeTo(value, 4);
  if (Array.isArray(value)) return value.map(nearly);
  return value instanceof Object
    ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, nearly(item)]))
    : value;
}
