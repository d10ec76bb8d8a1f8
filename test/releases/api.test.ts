// test/api.test.ts holds api.txt to the built package, and this holds it to each release.
import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { ROOT } from '../cli/run.js';
import { findBreaks } from './api-growth.js';
import { openRelease, RELEASES, upgradeStepsSince } from './release.js';

/** For each release, what has since changed, with some words of its upgrade step in the changelog. */
const BREAKS: Record<string, Record<string, string>> = {
  '0.1.0': {
    SessionEvent: '`GameEvent`',
    'UpdateContext.config': '`UpdateContext`',
    'UpdateContext.actions': '`UpdateContext`',
    'UpdateContext.emit': '`UpdateContext`',
    inputs: '`arbitraries.inputs`',
  },
};

const VERSIONS = readdirSync(RELEASES).flatMap((name) => /^(.*)\.zip$/.exec(name)?.[1] ?? []);

test.each(VERSIONS)('the API has only grown since %s, but for the breaks that have an upgrade step', (version) => {
  const breaks = BREAKS[version] ?? {};
  const found = findBreaks(openRelease(version).text('api.txt'), readFileSync(`${ROOT}api.txt`, 'utf8'));
  expect(found.sort()).toEqual(Object.keys(breaks).sort());
  const steps = upgradeStepsSince(version);
  expect(Object.values(breaks).filter((words) => !steps.some((step) => step.includes(words)))).toEqual([]);
});

const SAMPLE = `== one
class World<T = 1> { get tick(): number; step(count?: number): 'a' | 'b'; }
interface WorldOptions { readonly rate?: number; }
function list(): readonly Hidden[];
== Named by the above, but not exported
type Hidden = { id: number };
== The command
cairn run [options] <file>
    --jobs <count> = 1
    --json
`;

test.each([
  ['get tick(): number;', 'get tick(): number; get time(): number;', []],
  ['count?: number', 'count?: number | null, more?: 1', []],
  ["'a' | 'b'", "'a' | 'c' | 'b'", []],
  ['<T = 1>', '<T = 1, U = 2>', []],
  ['rate?: number;', 'rate?: number | string; seed?: string;', []],
  ['== Named by the above, but not exported\n', '', []],
  ['    --json', '    --json\n    --all\ncairn new [options]\n    --out (required)', []],
  ['== one', '== two', ['World', 'WorldOptions', 'list']],
  ['class', '(type only) class', ['World']],
  ['<T = 1>', '<T = 1, U>', ['World']],
  ['get tick(): number;', '', ['World.tick']],
  ['tick(): number', 'tick(): number | null', ['World.tick']],
  ['count?', 'count', ['World.step']],
  ['count?: number', 'count?: number, more: 1', ['World.step']],
  ["'a' | 'b'", "'a'", ['World.step']],
  ['rate?: number', 'rate?: 60', ['WorldOptions.rate']],
  ['rate?: number;', 'rate?: number; seed: string;', ['WorldOptions.seed']],
  ['readonly Hidden', 'keyof Hidden', ['list']],
  ['id: number', 'id?: number', ['Hidden']],
  ['= 1\n', '= 2\n', ['cairn run --jobs <count> = 1']],
  ['    --json', '    --json\n    --out (required)', ['cairn run --out (required)']],
  ['<file>', '<file> <other>', ['cairn run [options] <file>']],
])('a change of %j to %j breaks %j', (from, to, breaks) => {
  expect(SAMPLE).toContain(from);
  expect(findBreaks(SAMPLE, SAMPLE.replace(from, to))).toEqual(breaks);
});
