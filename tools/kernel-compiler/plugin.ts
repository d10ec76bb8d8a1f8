// Puts the compiled kernel in the bundle. Compiling takes seconds, so the result is kept until a source changes.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Plugin } from 'rolldown';
import { cachedFor } from './cache.js';
import type { KernelOptions } from './index.js';
import { manifestSource } from './sharing.js';

const INPUTS = ['src/fixed', 'src/state', 'src/engine', 'src/mergesplit', 'src/kernel', 'tools/kernel-compiler'];
const KEEPS_NAMES = process.env.KERNEL_NAMES === '1';

function compiledText(options: KernelOptions): Promise<string> {
  const files = INPUTS.flatMap((folder) =>
    readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((name) => join(folder, name)),
  );
  return cachedFor(JSON.stringify(options), files.filter((path) => path.endsWith('.ts')).sort(), async () => {
    const { compileKernel } = await import('./index.js');
    const sources = { entries: 'src/kernel/phases.ts', substitutes: 'src/kernel/substitutes.ts' };
    return manifestSource(await compileKernel(sources, options));
  });
}

/** What takes the place of src/kernel/built.ts. */
async function builtModule(traps: boolean): Promise<string> {
  const compiled = await compiledText({ traps, keepsNames: traps || KEEPS_NAMES });
  // In a function, which can stand at the end of the bundle.
  if (!traps)
    return `export const builtKernel = /* @__PURE__ */ manifest(); function manifest() { return ${compiled}; }`;
  return `import { withTrapHandler } from '../../tools/kernel-compiler/trap-handler.ts';
    export const builtKernel = withTrapHandler(${compiled});`;
}

export function kernelPlugin({ traps = false }: Pick<KernelOptions, 'traps'> = {}): Plugin {
  return { name: 'kernel', load: (id) => (/src[\\/]kernel[\\/]built\.ts$/.test(id) ? builtModule(traps) : null) };
}
