// Checks that imports in src/ follow the layers and make no cycle, that the core is portable and deterministic, that no
// row is added to another table's column, and that viewer/ imports none of the engine's internals. Run it from the
// repository's root, as `npm run lint` does.
import { readdirSync, readFileSync } from 'node:fs';
import { findFaults, findRowFaults, findViewerFaults } from './source-rules/index.js';

function sourcesIn(folder: string): Map<string, string> {
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((name) => /\.[cm]?[jt]sx?$/.test(name))
    .map((name) => `${folder}/${name.replaceAll('\\', '/')}`)
    .sort();
  return new Map(paths.map((path) => [path, readFileSync(path, 'utf8')]));
}

const [sources, viewer] = [sourcesIn('src'), sourcesIn('viewer')];
const faults = [...findFaults(sources), ...findRowFaults(sources), ...findViewerFaults(viewer)];
for (const fault of faults) console.error(fault);
console.log(`Source files checked: ${sources.size + viewer.size}. Faults: ${faults.length}.`);
if (faults.length > 0) process.exitCode = 1;
