// What a release promised, as scripts/freeze-release.ts kept it.
import { readFileSync } from 'node:fs';
import { strFromU8, unzipSync } from 'fflate';
import { examplesOf } from '../../scripts/examples.js';
import { ROOT } from '../cli/run.js';

export const RELEASES = `${ROOT}test/fixtures/releases/`;

export function openRelease(version: string) {
  const files = unzipSync(readFileSync(`${RELEASES}${version}.zip`), { filter: ({ name }) => !name.endsWith('/') });
  const text = (path: string) => strFromU8(files[path]);
  const pages = Object.keys(files).filter((path) => /^(README|docs\/.*)\.md$/.test(path));
  /** The blocks of a language, by their places, such as `README.md:19`. */
  const examples = (language: string): Record<string, string> =>
    Object.fromEntries(
      pages.flatMap((page) => examplesOf(text(page), language).map(({ line, code }) => [`${page}:${line}`, code])),
    );
  return { files, text, examples };
}

/** The steps under "To upgrade" in the changelog's entries since a release, each on one line. */
export function upgradeStepsSince(version: string): string[] {
  const [later] = readFileSync(`${ROOT}CHANGELOG.md`, 'utf8').split(`\n## ${version}`);
  return Array.from(later.matchAll(/^### To upgrade\n([\s\S]*?)(?=^#)/gm), ([, list]) => list.split(/^- /m).slice(1))
    .flat()
    .map((step) => step.replace(/\s+/g, ' '));
}
