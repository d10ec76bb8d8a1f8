// Hosts that give less than a kernel asks for. What the library learns of its host lasts, so each gets a process.
import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { ROOT } from '../cli/run.js';

const PRELUDE = `import { World } from 'cairn-physics';
  function busyWorld(ticks = 2) {
    const world = new World();
    const shape = { type: 'sphere', radius: 1 };
    for (let y = 0; y < 20; y++) world.createBody({ type: y ? 'dynamic' : 'static', shape, position: [y / 9, 2 * y, 0] });
    for (let tick = 0; tick < ticks; tick++) world.step();
    return world;
  }`;

function runProgram(program: string, ...flags: string[]) {
  const given = [...flags, '--input-type=module', '-e', `${PRELUDE}\n${program}`];
  return JSON.parse(execFileSync(process.execPath, given, { cwd: ROOT, encoding: 'utf8', stdio: 'pipe' }));
}

/** Steps 80 worlds on a host with room for `room` memories. Then it drops all but the last, and steps that. */
function crowd(room: number) {
  const program = `const { Memory } = WebAssembly;
    let [kernels, empties, refusals] = [0, 0, 0];
    WebAssembly.Memory = function (limits) {
      if (kernels + empties >= ${room}) {
        [empties, refusals] = [0, refusals + 1];
        throw new RangeError('Out of memory');
      }
      limits.initial > 0 ? kernels++ : empties++;
      return new Memory(limits);
    };
    const worlds = Array.from({ length: 80 }, () => busyWorld());
    const crowded = { kernels, refusals, hashes: new Set(worlds.map((world) => world.hash())).size };
    worlds.splice(0, 79);
    kernels = 0;
    for (let round = 0; round < 5; round++) await new Promise((resume) => setTimeout(resume, 1, gc()));
    worlds[0].step();
    console.log(JSON.stringify({ ...crowded, lateKernels: kernels }));`;
  return runProgram(program, '--expose-gc');
}

test('a host without WebAssembly gives the same hash', () => {
  const program = 'console.log(JSON.stringify([typeof WebAssembly, busyWorld(30).hash()]));';
  const [full, bare] = [runProgram(program), runProgram(program, '--jitless')];
  expect([full[0], bare[0]]).toEqual(['object', 'undefined']);
  expect(bare[1]).toBe(full[1]);
});

test("kernels leave a page half of a browser's memories, and give theirs back with their worlds", () => {
  expect(crowd(124)).toEqual({ kernels: 64, refusals: 1, hashes: 1, lateKernels: 1 });
});

test('a host that has refused a memory is not asked again until one is collected', () => {
  expect(crowd(10)).toEqual({ kernels: 10, refusals: 1, hashes: 1, lateKernels: 1 });
});

test('a host with many memories gives each world a kernel', () => {
  expect(crowd(1000)).toEqual({ kernels: 80, refusals: 0, hashes: 1, lateKernels: 0 });
});
