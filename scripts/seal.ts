// Makes sealed/revision-N.js again from the commit of its release: `npm run seal -- N`. The commit is built with its own
// lock file, whose tools also do the packing, so the bytes are the same each time.
import { execFileSync, execSync } from 'node:child_process';
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** The last release of each revision that has been replaced. */
const COMMITS: Readonly<Record<string, string | undefined>> = { 1: 'da2bf13f163befaa3235cbf9d7e9b85f9d88bac1' };

/** What src/revisions/sealed.ts takes from an engine. */
const NAMES = ['CairnError', 'SCENES', 'Simulation', 'World', 'hostOf', 'math'];

function buildCommit(commit: string, folder: string): void {
  execFileSync('git', ['archive', '--output', join(folder, 'source.tar'), commit]);
  for (const command of ['tar -xf source.tar', 'npm ci --no-audit --no-fund --ignore-scripts', 'npx rolldown -c']) {
    execSync(command, { cwd: folder, stdio: ['ignore', 'ignore', 'inherit'] });
  }
}

/** A module that exports `NAMES`, which the build's chunks export under short aliases. */
function entryModule(folder: string): string {
  const chunks = readdirSync(join(folder, 'dist/chunks')).map((name) => `./dist/chunks/${name}`);
  const lists = chunks.map((chunk) => /^export \{.*\};$/m.exec(readFileSync(join(folder, chunk), 'utf8'))?.[0] ?? '');
  return NAMES.map((name) => {
    const aliases = lists.map((list) => new RegExp(` ${name} as ([\\w$]+)`).exec(list)?.[1]);
    const index = aliases.findIndex((alias) => alias !== undefined);
    if (index < 0) throw new Error(`No chunk of the build exports ${name}.`);
    return `export { ${aliases[index]} as ${name} } from '${chunks[index]}';`;
  }).join('\n');
}

/** The body of a function that returns the engine. It holds its dependencies, so that no update of them reaches it. */
function packEngine(folder: string): Uint8Array {
  const require = createRequire(join(folder, 'package.json'));
  const { buildSync }: typeof import('esbuild') = require('esbuild');
  const { gzipSync }: typeof import('fflate') = require('fflate');
  const { outputFiles } = buildSync({
    stdin: { contents: entryModule(folder), resolveDir: folder },
    absWorkingDir: folder,
    bundle: true,
    write: false,
    format: 'iife',
    globalName: 'engine',
    platform: 'browser',
    target: 'es2022',
    minifyWhitespace: true,
    minifyIdentifiers: true,
  });
  return gzipSync(Buffer.from(`'use strict';${outputFiles[0].text}return engine;`), { level: 9, mtime: 0 });
}

function licenses(folder: string): string {
  const read = (path: string): string => readFileSync(join(folder, 'node_modules', path), 'utf8').replaceAll('\r', '');
  const seedrandom = read('seedrandom/README.md').replace(/^.*(?=Copyright)/s, '');
  return `It holds parts of fflate:\n\n${read('fflate/LICENSE').trim()}\n\nand of seedrandom:\n\n${seedrandom.trim()}`;
}

const revision = process.argv[2];
const commit = COMMITS[revision];
if (!commit) throw new Error(`Name a revision to seal: ${Object.keys(COMMITS).join(', ')}.`);
const folder = mkdtempSync(join(tmpdir(), 'cairn-seal-'));
try {
  buildCommit(commit, folder);
  const packed = Buffer.from(packEngine(folder));
  const title = `The engine of simulation revision ${revision}, from commit ${commit}, gzipped. Never edit it.`;
  const path = `sealed/revision-${revision}`;
  writeFileSync(
    `${path}.js`,
    `/*! ${title}\n${licenses(folder)}\n*/\nexport default '${packed.toString('base64')}';\n`,
  );
  writeFileSync(`${path}.d.ts`, 'declare const base64: string;\nexport default base64;\n');
  console.log(`${path}.js: ${packed.length} bytes, in base64.`);
} finally {
  rmSync(folder, { recursive: true, force: true });
}
