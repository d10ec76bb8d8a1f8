import { mkdtempSync, readdirSync, rmSync, utimesSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { cached, MAX_ENTRIES } from '../../tools/kernel-compiler/cache.js';

test('a full build cache evicts the entry that was least recently used', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'cairn-cache-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const get = (key, text) => cached(folder, String(key), async () => text);
  for (let key = 0; key < MAX_ENTRIES; key++) {
    await get(key, 'old');
    utimesSync(join(folder, String(key)), key + 1, key + 1);
  }
  expect(await get(0, 'new')).toBe('old');
  await get(MAX_ENTRIES, 'new');
  expect(readdirSync(folder)).toHaveLength(MAX_ENTRIES);
  expect([await get(0, 'new'), await get(2, 'new'), await get(1, 'new')]).toEqual(['old', 'old', 'new']);
});
