import { readdirSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { scratchFolder } from '../node/scratch.js';
import { cairnIn } from './run.js';

describe('demo', () => {
  const empty = scratchFolder();

  test('verifies the truck, finds its load merged, and leaves no file', () => {
    const { status, stdout } = cairnIn(empty)('demo');
    expect([status, readdirSync(empty)]).toEqual([0, []]);
    expect(stdout).toMatch(/Verified +ok.*\nHash +[0-9a-f]{16}\n.*\nMerging on +[\d.]+ ms.*\nMerging off +[\d.]+ ms/);
    expect(Number(/(\d+) of 500 boxes/.exec(stdout)?.[1])).toBeGreaterThanOrEqual(475);
  });
});
