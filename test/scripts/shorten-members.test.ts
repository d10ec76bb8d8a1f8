import { runInNewContext } from 'node:vm';
import ts from 'typescript';
import { expect, test } from 'vitest';
import { applyEdits, shortenManifest, shortenMembers } from '../../scripts/shorten-members.js';

/** Shortens scripts of the engine and of the API, which share one scope, and gives the value of the last statement. */
function shortened(engine, world) {
  const texts = { '/src/engine/a.ts': engine, '/src/world/b.ts': world };
  const options = { strict: true, lib: ['lib.es5.d.ts'], types: [] };
  const host = ts.createCompilerHost(options);
  const getSourceFile = (path, target) =>
    path in texts ? ts.createSourceFile(path, texts[path], target) : host.getSourceFile(path, target);
  const shortening = shortenMembers(ts.createProgram(Object.keys(texts), options, { ...host, getSourceFile }), 'Shown');
  const code = Object.entries(texts).map(([path, text]) => applyEdits(text, shortening.edits[path]));
  const result = runInNewContext(ts.transpile(code.join('\n'), { target: ts.ScriptTarget.ESNext }));
  return { ...shortening, result: JSON.parse(JSON.stringify(result)) };
}

test("the engine's members become letters, which classes share, and the API's of the same names stay", () => {
  const { names, result } = shortened(
    `class Counter { total = 1; step: number; constructor() { this.step = 3; } get next() { return this.total + this.step; } }
     interface Range { lowest: number }
     class Gauge { level = 7; }
     function rangeOf({ next: lowest }: Counter): Range { return { lowest }; }`,
    `class Shown { total = 2; private secret = 5; reveal() { return this.secret; } }
     const { lowest } = rangeOf(new Counter());
     [lowest, new Gauge().level, new Shown().reveal(), Object.keys(new Shown())[0], Object.keys(new Counter())];`,
  );
  expect(result).toEqual([4, 7, 5, 'total', [names.total, names.step]]);
  expect(Object.keys(names).sort()).toEqual(['level', 'lowest', 'next', 'secret', 'step', 'total']);
  expect(new Set(Object.values(names)).size).toBe(3);
});

test.each([
  ['as an argument', 'function read(hit: Hit) { return hit.depth; } read(new Probe());'],
  ['in a list', 'const probes = [new Probe()]; const hits: Hit[] = probes; hits[0].depth;'],
  ['in a member', 'const found = { first: new Probe() }; const given: { first: Hit } = found; given.first.depth;'],
  ['as a result', 'const make = () => new Probe(); const find: () => Hit = make; find().depth;'],
  ['to a constraint', 'function read<T extends Hit>(hit: T) { return hit.depth; } read(new Probe());'],
  ['in a union', 'function read(hit: Hit | Probe) { return hit.depth; } read({ depth: 4 } as Hit);'],
  ['by a string', "const key = 'depth'; new Probe()[key];"],
])('a member keeps its name if it reaches a public type %s', (_, code) => {
  const { names, result } = shortened(
    'class Probe { depth = 4; spare = 0; }',
    `interface Hit { depth: number } ${code}`,
  );
  expect([result, Object.keys(names)]).toEqual([4, ['spare']]);
});

test('an optional member is not taken for another of an object that lacks it', () => {
  const engine = `interface Parts { mass: number; extra?: number }
    class Solid { mass = 1; volume = 2; }
    function extraOf(parts: Parts) { return parts.extra ?? -1; }`;
  expect(shortened(engine, 'extraOf(new Solid());').result).toBe(-1);
});

test("the kernel's manifest names fields as the classes do", () => {
  const code = shortenManifest("[root.items, root.kept, ['items', 8, 'items']]", { names: { items: 'e' }, edits: {} });
  expect(runInNewContext(code, { root: { e: 1, kept: 2 } })).toEqual([1, 2, ['e', 8, 'items']]);
});
