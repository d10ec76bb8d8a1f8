// Keeps what a release promised, for the tests of later ones: `npx tsx scripts/freeze-release.ts COMMIT`. A clone that
// runs those tests may have no history.
import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';

const FOLDER = 'test/fixtures/releases';
const PROMISES = ['README.md', 'docs/*.md', 'api.txt', 'examples/testing'];

const git = (...args: string[]): Buffer => execFileSync('git', args);

const commit = process.argv[2];
if (!commit) throw new Error("Name the release's commit.");
const { version } = JSON.parse(git('show', `${commit}:package.json`).toString());
const path = `${FOLDER}/${version}.zip`;
mkdirSync(FOLDER, { recursive: true });
writeFileSync(path, git('archive', '--format=zip', '-9', commit, ...PROMISES), { flag: 'wx' });
console.log(`Wrote ${path}.`);
