import { chmodSync, readFileSync } from 'node:fs';
import { transformSync } from 'esbuild';
import { defineConfig, type OutputBundle } from 'rolldown';
import { foldConstants, respellPowers } from './scripts/fold-constants.js';
import { inlineArithmetic } from './scripts/inline-arithmetic.js';
import { orderFunctions } from './scripts/order-functions.js';
import { shareLocals } from './scripts/share-locals.js';
import { shortenColumns } from './scripts/shorten-columns.js';
import { shortenMembersPlugin } from './scripts/shorten-members.js';
import { kernelPlugin } from './tools/kernel-compiler/plugin.js';

// Built in: the core takes one function of it, and an engine with no TextDecoder takes the rest.
const DECODER = /@exodus[\\/]bytes/;
const BANNERS: Readonly<Record<string, string>> = {
  'byte-order-mark': '/*! @exodus/bytes: MIT, in text-decoder.js */',
  'text-decoder': `/*! @exodus/bytes\n${readFileSync('node_modules/@exodus/bytes/LICENSE', 'utf8')}*/`,
};

// The trapping build is for tests and the soak. It has a folder of its own, so that it is never packed.
const traps = process.env.KERNEL_TRAPS === '1';
const dir = traps ? 'dist-trapping' : 'dist';

/** A build that is made to be read, in a profile or a trap, keeps its names and its order. */
const isReadable = traps || process.env.KERNEL_NAMES === '1';

/** Comments and characters past ASCII slow the import, and each function's first call. */
function shrinkCore(bundle: OutputBundle): void {
  for (const file of Object.values(bundle))
    if (file.type === 'chunk' && file.name === 'core')
      file.code = transformSync(orderFunctions(shareLocals(shortenColumns(respellPowers(file.code))))).code;
}

export default defineConfig({
  input: {
    index: 'src/index.ts',
    fixed: 'src/fixed/index.ts',
    net: 'src/net/index.ts',
    colyseus: 'src/colyseus/index.ts',
    three: 'src/three/index.ts',
    react: 'src/react/index.ts',
    revisions: 'src/revisions/index.ts',
    testing: 'src/testing/index.ts',
    node: 'src/node/index.ts',
    cli: 'src/cli/main.ts',
  },
  external: (id) => !id.startsWith('.') && !id.startsWith('/') && !id.startsWith('src/') && !DECODER.test(id),
  platform: 'neutral',
  plugins: [
    kernelPlugin({ traps }),
    { name: 'fold-constants', renderChunk: (code, { name }) => (name === 'core' ? foldConstants(code) : code) },
    { name: 'inline-arithmetic', renderChunk: inlineArithmetic },
    !isReadable && shortenMembersPlugin(),
    !isReadable && { name: 'shrink-core', generateBundle: (_, bundle) => shrinkCore(bundle) },
    { name: 'executable-command', writeBundle: () => chmodSync(`${dir}/cli.js`, 0o755) },
  ],
  checks: { pluginTimings: false },
  output: {
    dir,
    format: 'esm',
    // Removing dead code would take the unused variables with which share-locals.ts lines up the temporaries.
    minify: false,
    banner: ({ name }) => BANNERS[name] ?? '',
    chunkFileNames: 'chunks/[name].js',
    // In one scope V8 folds the engine's constants and inlines its helpers, which it cannot do across modules.
    codeSplitting: {
      groups: [
        { name: 'byte-order-mark', test: /@exodus.*encoding\.api\.js$/ },
        { name: 'text-decoder', test: DECODER },
        { name: 'core', test: /src[\\/](errors|fixed|state|engine|kernel|mergesplit|world|replay|index)\b/ },
      ],
    },
  },
});
