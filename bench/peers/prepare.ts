// Installs the peers, and builds the runs as plain JavaScript, so that no loader sits in a timed process.
import { execSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'rolldown';
import { ENGINE_NAMES, ENGINES, type EngineName, isOurs, modulesOf } from './engines.js';

export function pathOf(relative: string): string {
  return fileURLToPath(new URL(relative, import.meta.url));
}

function readManifest(folder: string): { version?: string; dependencies?: Record<string, string> } {
  const path = pathOf(`${folder}/package.json`);
  return existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : {};
}

export function versionOf(engine: EngineName): string | undefined {
  return readManifest(isOurs(engine) ? '../..' : `node_modules/${ENGINES[engine].package}`).version;
}

export function installPeers(engines: readonly EngineName[]): void {
  const wanted = readManifest('.').dependencies ?? {};
  if (engines.every((engine) => isOurs(engine) || versionOf(engine) === wanted[ENGINES[engine].package])) return;
  console.error('Installing the peers.');
  execSync('npm ci --no-audit --no-fund', { cwd: pathOf('.'), stdio: ['ignore', process.stderr, process.stderr] });
}

export async function buildRuns(): Promise<void> {
  const adapters = ENGINE_NAMES.map((name) => [name, pathOf(name === 'cairn' ? 'cairn.ts' : `adapters/${name}.ts`)]);
  await build({
    input: { run: pathOf('run.ts'), ...Object.fromEntries(adapters) },
    platform: 'node',
    external: [/^node:/, 'commander', ...ENGINE_NAMES.map((name) => modulesOf(name).entry)],
    tsconfig: false,
    output: { dir: pathOf('dist'), cleanDir: true, paths: { 'cairn-physics': '../../../dist/index.js' } },
  });
}
