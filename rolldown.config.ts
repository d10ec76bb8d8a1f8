import { chmodSync, readFileSync } from 'node:fs';
import { transformSync } from 'esbuild';
import { defineConfig, type OutputBundle } from 'rolldown';
import { foldConstants } from './scripts/fold-constants.js';
import { inlineArithmetic } from './scripts/inline-arithmetic.js';
import { orderFunctions } from './scripts/order-functions.js';
import { shareLocals } from './scripts/share-locals.js';
import { shortenMembersPlugin } from './scripts/shorten-members.js';
import { kernelPlugin } from './tools/kernel-compiler/plugin.js';

// The text decoder is built in, and not in its form for browsers, which fails to load on a host with no TextDecoder.
const DECODER = /@exodus[\\/]bytes/;
const DECODER_LICENSE = `/*! @exodus/bytes\n${readFileSync('node_modules/@exodus/bytes/LICENSE', 'utf8')}*/`;

// It is asked only for UTF-8 and UTF-16, so its other encodings, which are half of it, are left out. So are its
// shortcuts for UTF-16, and for hosts with no decoder of their own: its general code gives the same text.
const DECODER_STAND_INS: readonly [RegExp, string][] = [
  [/bytes[\\/]single-byte\.js$/, 'export let createSinglebyteDecoder, latin1toString, latin1fromString;'],
  [/bytes[\\/]fallback[\\/]encoding\.labels\.js$/, "export default { 'utf-8': [], 'utf-16le': [], 'utf-16be': [] };"],
  [
    /bytes[\\/]utf16\.native\.js$/,
    `import { decodeApiJS } from './fallback/utf16.js';
    export const utf16toString = (bytes, format) => decodeApiJS(bytes, false, format);
    export const utf16toStringLoose = (bytes, format) => decodeApiJS(bytes, true, format);`,
  ],
  [
    /bytes[\\/]fallback[\\/]latin1\.js$/,
    `export const asciiPrefix = () => 0;
    export const decodeLatin1 = (codes, start, end) =>
      Array.from(codes.subarray(start, end), (code) => String.fromCharCode(code)).join('');
    export { decodeLatin1 as decodeUCS2 };
    export let encodeAsciiPrefix;`,
  ],
];

// The trapping build is for tests and the soak. It has a folder of its own, so that it is never packed.
const traps = process.env.KERNEL_TRAPS === '1';
const dir = traps ? 'dist-trapping' : 'dist';

/** A build that is made to be read, in a profile or a trap, keeps its names and its order. */
const isReadable = traps || process.env.KERNEL_NAMES === '1';

/** Comments and characters past ASCII slow the import, and each function's first call. */
function shrinkCore(bundle: OutputBundle): void {
  for (const file of Object.values(bundle))
    if (file.type === 'chunk' && file.name === 'core')
      file.code = transformSync(orderFunctions(shareLocals(file.code))).code;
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
    { name: 'decoder-stand-ins', load: (id) => DECODER_STAND_INS.find(([path]) => path.test(id))?.[1] },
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
    banner: ({ name }) => (name === 'text-decoder' ? DECODER_LICENSE : ''),
    chunkFileNames: 'chunks/[name].js',
    // In one scope V8 folds the engine's constants and inlines its helpers, which it cannot do across modules.
    codeSplitting: {
      groups: [
        { name: 'text-decoder', test: DECODER },
        { name: 'core', test: /src[\\/](errors|fixed|state|engine|kernel|mergesplit|world|replay|index)\b/ },
      ],
    },
  },
});
