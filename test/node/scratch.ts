import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';

/** A folder with an awkward name, removed after the tests of the file or suite that asks for it. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'cairn тест '));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}
