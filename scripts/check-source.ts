// Checks that imports in src/ follow the layers and make no cycle, that the core is portable and deterministic, and that
// no row is added to another table's column. Run it from the repository's root, as `npm run lint` does.
import { readdirSync, readFileSync } from 'node:fs';
import { findFaults, findRowFaults } from './source-rules/index.js';

const paths = readdirSync('src', { recursive: true, encoding: 'utf8' })
  .filter((name) => /\.[cm]?[jt]sx?$/.test(name))
  .map((name) => `src/${name.replaceAll('\\', '/')}`)
  .sort();
const sources = new Map(paths.map((path) => [path, readFileSync(path, 'utf8')]));
const faults = [...findFaults(sources), ...findRowFaults(sources)];
for (const fault of faults) console.error(fault);
console.log(`Source files checked: ${paths.length}. Faults: ${faults.length}.`);
if (faults.length > 0) process.exitCode = 1;
