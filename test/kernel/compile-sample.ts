import { Heap } from '../../src/kernel/heap.js';
import { SharedFields } from '../../src/kernel/shared-fields.js';
import { compile, instantiate } from '../../src/kernel/web-assembly.js';
import { compileKernel } from '../../tools/kernel-compiler/index.js';
import { manifestSource } from '../../tools/kernel-compiler/sharing.js';
import { withTrapHandler } from '../../tools/kernel-compiler/trap-handler.js';
import { Sample } from './sample/substitutes.js';

/** A zero may have either sign. */
export function outputsOf({ outputs, end }) {
  return Array.from(outputs.subarray(0, end), (value) => value + 0);
}

/** Compiles a file of sample/, and gives a function that runs one of its exports. */
export async function compileSample(file: string, options = {}) {
  const sources = { entries: `test/kernel/sample/${file}`, substitutes: 'test/kernel/sample/substitutes.ts' };
  const manifest = withTrapHandler(new Function(`return ${manifestSource(await compileKernel(sources, options))}`)());
  const { memory, exports } = instantiate(compile(manifest), {});
  const sample = new Sample();
  const shared = new SharedFields(new Heap(memory, manifest.heapStart, {}), sample, manifest.sharing);
  return (name: string, inputs: number[], end = 0) => {
    sample.inputs.set(inputs);
    sample.end = end;
    shared.copyIn();
    try {
      exports[name]();
    } finally {
      shared.copyOut();
    }
    return outputsOf(sample);
  };
}
