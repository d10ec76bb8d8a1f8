import { existsSync, readFileSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { PACKAGE_VERSION } from '../src/state/versions.js';
import { CLI, ROOT } from './cli/run.js';

const readJson = (name: string) => JSON.parse(readFileSync(ROOT + name, 'utf8'));
const manifest = readJson('package.json');

test('PACKAGE_VERSION is the version in package.json', () => {
  expect(PACKAGE_VERSION).toBe(manifest.version);
});

test('the lock file names no registry, so that it installs from whichever one npm is set to', () => {
  const packages = Object.entries<object>(readJson('package-lock.json').packages);
  const pinned = packages.filter(([, entry]) => 'resolved' in entry).map(([name]) => name);
  expect(pinned, 'Run: npm install --omit-lockfile-registry-resolved').toEqual([]);
});

test('the build makes every file that package.json exports', () => {
  const targets = Object.values<string | object>(manifest.exports);
  const paths = targets.flatMap((target) => (typeof target === 'string' ? [target] : Object.values(target)));
  expect(paths.filter((path) => !existsSync(ROOT + path))).toEqual([]);
});

test.skipIf(process.platform === 'win32')('the command is executable', () => {
  expect(readFileSync(CLI, 'utf8')).toMatch(/^#!\/usr\/bin\/env node\n/);
  expect(statSync(CLI).mode & 0o111).toBe(0o111);
});
