// Cuts the declarations that tsc wrote for each module down to those that the entry points reach.
// What several entry points name is declared once, in core.d.ts, so that a class stays one type.
import { readFileSync, rmSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { type Plugin, rollup } from 'rollup';
import { dts } from 'rollup-plugin-dts';

const SOURCE = 'dist/declarations';
const EXPORTS = /(?<=^export \{ ).*(?= \})/gm;
const SHARED = /declarations[\\/](errors|fixed[\\/]types|state|mergesplit|world|replay)\b/;

/** The bundler forgets that a class such as `Body` is exported only as a type, so the built module is read. */
const typeOnlyExports: Plugin = {
  name: 'type-only-exports',
  renderChunk(code, { name, isEntry }) {
    if (!isEntry) return code;
    const nameOf = (item: string): string => item.replace(/.* as /, '');
    const values = readFileSync(`dist/${name}.js`, 'utf8').match(EXPORTS)?.join(', ').split(', ').map(nameOf);
    const mark = (item: string): string => (values?.includes(nameOf(item)) ? item : `type ${item}`);
    return code.replace(EXPORTS, (list) => list.split(', ').map(mark).join(', '));
  },
};

/** The declarations must compile in a project that lacks fast-check. */
const optionalPeer: Plugin = {
  name: 'optional-peer',
  renderChunk: (code) => code.replace(/^import .* from 'fast-check';$/gm, '// @ts-ignore\n$&'),
};

const bundle = await rollup({
  input: {
    index: `${SOURCE}/index.d.ts`,
    ...Object.fromEntries(
      ['colyseus', 'fixed', 'net', 'node', 'react', 'revisions', 'testing', 'three'].map((name) => [
        name,
        `${SOURCE}/${name}/index.d.ts`,
      ]),
    ),
  },
  external: (id, importer) => importer !== undefined && !id.startsWith('.') && !isAbsolute(id),
  plugins: [dts(), typeOnlyExports, optionalPeer],
  onwarn({ message }) {
    throw new Error(message);
  },
});
await bundle.write({
  dir: 'dist/types',
  chunkFileNames: '[name].d.ts',
  minifyInternalExports: false,
  manualChunks: (id) => (SHARED.test(id) ? 'core' : undefined),
});
rmSync(SOURCE, { recursive: true });
