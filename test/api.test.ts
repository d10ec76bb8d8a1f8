import { readFileSync } from 'node:fs';
import { resolve } from 'node:path';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { findUndocumented, listCommands, listDeclarations, ownFiles } from '../scripts/public-api.js';
import { createProgram } from '../src/cli/program.js';
import { ROOT } from './cli/run.js';

const { name, exports } = JSON.parse(readFileSync(`${ROOT}package.json`, 'utf8'));
const entries = new Map(
  Object.entries<{ types?: string }>(exports).flatMap(([path, { types }]) =>
    types ? [[name + path.slice(1), resolve(ROOT, types)] as const] : [],
  ),
);
const program = ts.createProgram([...entries.values()], { module: ts.ModuleKind.NodeNext, noLib: true, types: [] });
// The checker links each node to its parent.
program.getTypeChecker();

test('the public API is that in api.txt; after a change that is meant, run: npm run api', async () => {
  const listing = `${listDeclarations(program, entries)}\n${listCommands(createProgram())}`;
  await expect(listing).toMatchFileSnapshot('../api.txt');
});

test('every public name and member has a doc comment', () => {
  expect(ownFiles(program).length, 'Run: npm run build').toBeGreaterThan(entries.size);
  expect(findUndocumented(ownFiles(program))).toEqual([]);
});

test('a missing doc comment is found at any depth, and a tag or a plain comment is none', () => {
  const text = `/** Fine. */ declare class A { #private; private constructor(); /** Fine. */ b(c: { d: 1; x: 1 }): void; get e(): 1 }
    // Plain.
    declare const f: 1;
    /** @deprecated */ type G = 1;`;
  const file = ts.createSourceFile('sample.d.ts', text, ts.ScriptTarget.ES2022, true);
  expect(findUndocumented([file])).toEqual(['A.b.d', 'A.e', 'f', 'G']);
});
