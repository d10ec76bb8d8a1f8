// Each ```ts block of the README and docs/ is a whole module, which must compile and run against the built package.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { examplesOf } from '../scripts/examples.js';
import { ROOT } from './cli/run.js';
import { errorsIn, userProject } from './support/user-project.js';

const pages = ['README.md', ...readdirSync(`${ROOT}docs`).map((name) => `docs/${name}`)].filter(
  (page) => page.endsWith('.md') && existsSync(ROOT + page),
);
const examples = pages.flatMap((page) =>
  examplesOf(readFileSync(ROOT + page, 'utf8')).map(({ line, code }) => ({ place: `${page}:${line}`, code })),
);

/** Calls that are sound with an ordinary number for VALUE. */
const TAKING_NUMBERS = [
  'world.setGravity([0, VALUE, 0])',
  'world.createBody({ position: { x: VALUE, y: 0, z: 0 } })',
  'world.createBody({ rotation: [0, 0, 0, VALUE] })',
  "world.createBody({ shape: { type: 'sphere', radius: VALUE } })",
  "world.createBody({ shape: { type: 'hull', points: [VALUE] } })",
  'world.createBody({ friction: VALUE })',
  'body.setMass(VALUE)',
  'body.applyImpulse([VALUE, 0, 0])',
  'world.joints()[0].setMotor({ speed: VALUE })',
  'world.joints()[0].setLimits([0, VALUE])',
  'world.castRay({ origin: [0, 0, 0], direction: [1, 0, 0], maxDistance: VALUE })',
  'math.sin(VALUE)',
];
const PRELUDE = `import { math, World } from 'cairn-physics';
import { fromNumber, toNumber } from 'cairn-physics/fixed';
const world = new World();
const [body] = world.bodies();
`;
const withFixed = (call: string) => PRELUDE + call.replace('VALUE', 'fromNumber(1)');
const withNumber = (call: string) => PRELUDE + call.replace('VALUE', 'toNumber(fromNumber(1))');

/** Values whose types have parts that are not exported. Those must be aliases, which the compiler can write out. */
const INFERRED = `import { World } from 'cairn-physics';
import { SimulatedNetwork } from 'cairn-physics/net';
import { matchers } from 'cairn-physics/testing';
export const events = new World().events.filter((event) => event.type !== 'outOfBounds');
export const packets = new SimulatedNetwork().transport(0).receive();
export const all = { ...matchers };
`;

const { compiled, fileOf, errorsOf, run } = userProject([
  INFERRED,
  ...examples.map(({ code }) => code),
  ...TAKING_NUMBERS.flatMap((call) => [withFixed(call), withNumber(call)]),
]);

test('examples are found, in lists too, and other blocks are left alone', () => {
  const page = '# Title\n```sh\nls\n```\n```ts\none;\n```\n- item\n  ```ts title\n  two;\n  ```\n';
  expect(examplesOf(page)).toEqual([
    { line: 5, code: 'one;\n' },
    { line: 9, code: '  two;\n' },
  ]);
  expect(examplesOf(page, 'sh')).toEqual([{ line: 2, code: 'ls\n' }]);
  expect(examples.map(({ place }) => place)).toContainEqual(expect.stringContaining('docs/bodies.md'));
});

test('each link leads to a file and a heading, and the README lists every page', () => {
  const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');
  const anchorsOf = (path: string) =>
    Array.from(read(path).matchAll(/^#+ (.*)/gm), ([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = [...pages, 'CONTRIBUTING.md'].flatMap((page) =>
    Array.from(read(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g))
      .filter(([, file, anchor]) => {
        const path = file ? join(dirname(page), file) : page;
        return !existsSync(join(ROOT, path)) || (anchor && !anchorsOf(path).includes(anchor));
      })
      .map(([link]) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
  expect(pages.filter((page) => !read('README.md').includes(`](${page})`))).toEqual(['README.md']);
});

test('the built declarations compile', () => {
  const program = compiled();
  const declarations = program.getSourceFiles().filter(({ fileName }) => fileName.includes('/dist/types/'));
  expect(declarations, 'Run: npm run build').not.toEqual([]);
  expect(declarations.flatMap((file) => errorsIn(file, program))).toEqual([]);
});

test("a user's library can export what it gets from this one", () => {
  expect(errorsOf(INFERRED)).toEqual([]);
  const faults = compiled().getDeclarationDiagnostics(fileOf(INFERRED));
  expect(faults.map(({ messageText }) => messageText)).toEqual([]);
});

describe.each(examples)('the example at $place', ({ code }) => {
  test('compiles', () => {
    expect(errorsOf(code)).toEqual([]);
  });

  test('runs', { tags: ['slow'] }, () => {
    const { status, stderr } = run(code);
    expect({ status, stderr }).toEqual({ status: 0, stderr: '' });
  });
});

test.each(TAKING_NUMBERS)('a raw Fixed does not compile in %s', (call) => {
  expect(errorsOf(withNumber(call))).toEqual([]);
  expect(errorsOf(withFixed(call))).toEqual([expect.stringContaining('Fixed')]);
});
