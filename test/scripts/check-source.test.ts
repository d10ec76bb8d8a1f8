import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { findFaults, findRowFaults, findViewerFaults } from '../../scripts/source-rules/index.js';
import { ROOT } from '../cli/run.js';
import { scratchFolder } from '../node/scratch.js';

const ENGINE = 'src/engine/solver/planted.ts';
const faultsIn = (path: string, text: string) => findFaults(new Map([[path, text]]));

describe('imports', () => {
  test.each([
    [ENGINE, "import { a } from '../../mergesplit/plan.js';", 'engine must not import from mergesplit'],
    [ENGINE, "import type { A } from '../../world/world.js';", 'engine must not import from world'],
    [ENGINE, "export * from '../../index.js';", 'engine must not import from index'],
    [ENGINE, "import '../../fixed/../cli/main.js';", 'engine must not import from cli'],
    [ENGINE, "type A = import('../../world/world.js').World;", 'engine must not import from world'],
    [ENGINE, "await import('../../replay/index.js');", 'engine must not import from replay'],
    [ENGINE, "const name = 'fs'; await import(name);", 'computed'],
    [ENGINE, "import '../../../test/support/setup.js';", 'none of the layers'],
    [ENGINE, "import 'cairn-physics/node';", 'goes round the layers'],
    [ENGINE, "import 'node:fs';", 'Node API'],
    [ENGINE, "import fs = require('fs');", 'Node API'],
    [ENGINE, "import 'seedrandom';", "not one of the core's packages"],
    [ENGINE, "import 'fast-check';", "not one of the core's packages"],
    ['src/errors.ts', "import './fixed/index.js';", 'errors must not import from fixed'],
    ['src/index.ts', "export * from './node/index.js';", 'index must not import from node'],
    ['src/node/a.ts', "import '../cli/main.js';", 'node must not import from cli'],
    ['src/node/a.ts', "import '../testing/index.js';", 'node must not import from testing'],
    ['src/testing/a.ts', "import fc from 'fast-check';", 'optional peer'],
    ['src/testing/a.ts', "import { type Arbitrary } from 'fast-check';", 'optional peer'],
    ['src/cli/a.ts', "await import('vitest/node');", 'optional peer'],
    [ENGINE, "import { a } from '../queries/ray.js';", 'engine/solver must not import from engine/queries'],
    ['src/engine/bodies/a.ts', "import type { A } from '../collision/mesh/b.js';", 'not import from engine/collision'],
    ['src/engine/constraints/joint/a.ts', "import '../../solver/sleep.js';", 'not import from engine/solver'],
    ['src/engine/tables.ts', "import './bodies/mass.js';", 'engine/tables must not import from engine/bodies'],
    [ENGINE, "import { Engine } from '../engine.js';", 'engine/solver must not import from engine/engine'],
    ['src/engine/extras/a.ts', 'export {};', "none of the engine's layers"],
    ['src/three/a.ts', "import '../world/host.js';", 'three uses only the entry points'],
    ['src/three/a.ts', "import 'react';", 'not one of the packages of three'],
    ['src/react/a.ts', "import 'node:fs';", 'not one of the packages of react'],
    ['src/net/a.ts', "import 'three';", "not one of the core's packages"],
    ['src/extras/a.ts', 'export {};', 'none of the layers'],
  ])('%s may not have: %s', (path, text, why) => {
    expect(faultsIn(path, text)).toEqual([expect.stringContaining(why)]);
  });

  test.each([
    [ENGINE, "import '../tables.js'; import '../../errors.js'; import '../../state/table.js';"],
    [ENGINE, "import type { Engine } from '../engine.js'; import '../collision/mesh/a.js'; import './b.js';"],
    ['src/replay/a.ts', "import 'fflate'; import 'seedrandom/lib/tychei.js';"],
    ['src/testing/a.ts', "import type { Arbitrary } from 'fast-check'; import 'node:fs'; import '../node/index.js';"],
    ['src/cli/a.ts', "import 'node:fs'; import '../node/index.js'; await import(process.argv[Date.now() ** 0]);"],
  ])('%s may have: %s', (path, text) => {
    expect(faultsIn(path, text)).toEqual([]);
  });
});

describe("the viewer's imports", () => {
  const faultsInViewer = (text: string) => findViewerFaults(new Map([['viewer/worker/a.ts', text]]));

  test.each([
    "import { BODY } from '../../src/engine/tables.js';",
    "import { hostOf } from '../../src/world/host.js';",
    "import type { Table } from '../../src/state/table.js';",
    "export * from '../../src/replay/../fixed/pose.js';",
    "await import('../../src/mergesplit/state.js');",
  ])('may not have: %s', (text) => {
    expect(faultsInViewer(text)).toEqual([expect.stringContaining('internal to the engine')]);
  });

  test('may have the public API, replays, and its own modules and packages', () => {
    const names = ['../../src/index.js', '../../src/revisions/index.js', '../protocol.js', 'three'];
    expect(faultsInViewer(names.map((name) => `import '${name}';`).join('\n'))).toEqual([]);
  });
});

describe('cycles', () => {
  const faultsInChain = (last: string) =>
    findFaults(
      new Map([
        ['src/world/a.ts', "import './b.js'; import './joint/c.js';"],
        ['src/world/b.ts', "import './joint/c.js';"],
        ['src/world/joint/c.ts', `\n${last}`],
      ]),
    );

  test.each(["import { a } from '../a.js';", "export * from '../a.js';", "import { type A } from '../a.js';"])(
    'one that is closed by %s is named once, with its files',
    (last) => {
      const files = 'src/world/a.ts → src/world/b.ts → src/world/joint/c.ts → src/world/a.ts';
      expect(faultsInChain(last)).toEqual([`src/world/joint/c.ts:2: a cycle of value imports: ${files}`]);
    },
  );

  test.each(['', "import type { A } from '../a.js';", "export type { A } from '../a.js';"])(
    'two ways to one file make none, nor does: %s',
    (last) => {
      expect(faultsInChain(last)).toEqual([]);
    },
  );
});

test("a row may not be added to another table's column", { tags: ['slow'] }, () => {
  const text = `import { BODY, type BodyRow, GEOMETRY } from '../tables.js';
    export const sound = (body: BodyRow, row: number) => [body + BODY.position + 1, row + GEOMETRY.position];
    export const mixed = (body: BodyRow) => body + GEOMETRY.position + 1;`;
  expect(findRowFaults(new Map([[ENGINE, text]]))).toEqual([
    `${ENGINE}:3: body + GEOMETRY.position adds an offset in bodies to one in geometries`,
  ]);
});

describe('simulation code', () => {
  test.each([
    ['Math.sin(1);', 'Math.sin'],
    ['Math?.round(1);', 'Math.round'],
    ['const draw = Math.random;', 'Math.random'],
    ["Math['pow'](2, 3);", 'aliased or indexed'],
    ['const M = Math; M.sin(1);', 'aliased or indexed'],
    ['const { sin } = Math;', 'aliased or indexed'],
    ['const box = { Math };', 'aliased or indexed'],
    ['(Math as any).sin(1);', 'aliased or indexed'],
    ["Reflect.get(Math, 'sin');", 'aliased or indexed'],
    ['export default Math;', 'aliased or indexed'],
    ['import sine = Math.sin;', 'aliased or indexed'],
    ['globalThis.Math.sin(1);', 'globalThis'],
    ["self['Date'];", 'self'],
    ["new Function('return 1');", 'Function'],
    ['const cube = 2 ** 3;', '**'],
    ['let side = 2; side **= 3;', '**'],
    ['const Clock = Date;', 'Date'],
    ['class Clock extends Date {}', 'Date'],
    ['function f(Date: number) { return Date; } Date.now();', 'Date'],
    ['const { now = Date.now } = {};', 'Date'],
    ['performance.now();', 'performance'],
    ['declare const performance: any; performance.now();', 'performance'],
    ['new Intl.Collator();', 'Intl'],
    ['(1).toLocaleString();', 'locale'],
    ["const key = 'toLocaleString'; (1)[key]();", 'locale'],
    ["(1)['to' + 'LocaleString']();", 'locale'],
    ["const { toLocaleUpperCase: upper } = '';", 'locale'],
    ["'a'.localeCompare('b');", 'locale'],
    ['process.env.HOME;', 'process'],
    ["require('fs');", 'require'],
    ['let bytes: Buffer;', 'Node API'],
    ['import.meta.dirname;', 'import.meta'],
  ])('may not have: %s', (text, why) => {
    expect(faultsIn(ENGINE, text)).toEqual([expect.stringContaining(why)]);
  });

  test.each([
    'Math.abs(Math.min(Math.max(Math.floor(1), Math.ceil(1)), Math.trunc(Math.sign(Math.sqrt(Math.PI)))));',
    'const { imul, zeros } = { imul: Math.imul, zeros: Math.clz32 };',
    "/** Math.sin(Date.now()) */ const text = '2 ** Math.pow';",
    'function rate(performance: number): object { return { performance, Date: 1 }.Date; }',
    "import { process } from './step.js'; process(); export { process as run };",
    'export function f(): Readonly<Record<string, Iterable<number>>> { outer: for (;;) break outer; }',
  ])('may have: %s', (text) => {
    expect(faultsIn(ENGINE, text)).toEqual([]);
  });
});

describe('the script', () => {
  const folder = scratchFolder();

  test('passes sound source, and fails at the file and line of a fault', { tags: ['slow'] }, () => {
    mkdirSync(join(folder, 'src/engine/solver'), { recursive: true });
    mkdirSync(join(folder, 'viewer'));
    const check = (text: string) => {
      writeFileSync(join(folder, ENGINE), text);
      const command = [`${ROOT}node_modules/tsx/dist/cli.mjs`, `${ROOT}scripts/check-source.ts`];
      return spawnSync(process.execPath, command, { cwd: folder, encoding: 'utf8' });
    };
    expect(check('Math.abs(1);')).toMatchObject({ status: 0, stderr: '' });
    expect(check('\n\nMath.cos(1);')).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(`${ENGINE}:3: Math.cos`),
    });
    writeFileSync(join(folder, 'viewer/a.ts'), "import '../src/world/host.js';");
    expect(check('')).toMatchObject({ status: 1, stderr: expect.stringContaining('viewer/a.ts:1: src/world/host.js') });
  });
});
