// Checks that imports in src/ follow the layers, and that the core is portable and deterministic.
// Run it from the repository's root, as `npm run lint` does.
import { readdirSync, readFileSync } from 'node:fs';
import { findFaults } from './source-rules/index.js';

const paths = readdirSync('src', { recursive: true, encoding: 'utf8' })
  .filter((name) => /\.[cm]?[jt]sx?$/.test(name))
  .map((name) => `src/${name.replaceAll('\\', '/')}`)
  .sort();
const faults = findFaults(new Map(paths.map((path) => [path, readFileSync(path, 'utf8')])));
for (const fault of faults) console.error(fault);
console.log(`Source files checked: ${paths.length}. Faults: ${faults.length}.`);
if (faults.length > 0) process.exitCode = 1;
