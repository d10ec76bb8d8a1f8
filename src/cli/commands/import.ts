import { randomUUID } from 'node:crypto';
import { renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { type Command, Option } from 'commander';
import { importLevel } from '../../levels/import-level.js';
import { KINDS, type Kind, type Rule } from '../../levels/kinds.js';
import { withFile } from '../../node/file-error.js';
import type { Level } from '../../world/level.js';
import { assertMayWrite, MAX_CONFIG_BYTES } from '../files.js';
import { FORCE_FLAG, finish, integerFrom, JSON_FLAG } from '../flags.js';
import { counted, EXIT, print, printJson } from '../terminal.js';

interface ImportFlags {
  readonly out: string;
  readonly others: Kind;
  readonly join?: readonly string[];
  readonly maxPieces: number;
  readonly scene?: string;
  readonly force?: boolean;
  readonly json?: boolean;
}

const MEANINGS: Readonly<Record<Kind, string>> = {
  mesh: 'make these nodes triangle meshes',
  'two-sided': 'make them meshes that stop bodies on both sides',
  hull: 'make each a convex hull',
  pieces: 'cut each into convex pieces',
  empty: 'keep only their names and poses',
  ignore: 'leave them out',
};
const MAX_NOTES = 20;

export function addImportCommand(program: Command): void {
  const command = program
    .command('import')
    .description("turn a glTF scene into geometries for a game's config")
    .argument('<file>', 'a .glb or .gltf file')
    .requiredOption('--out <file>', 'the level to write: JSON, or a typed module if it ends in .ts');
  // One list for all the flags, since their order decides.
  const rules: Rule[] = [];
  for (const kind of KINDS)
    command.option(`--${kind} <pattern>`, MEANINGS[kind], (pattern) => rules.push({ kind, pattern }));
  command
    .addOption(new Option('--others <kind>', 'what all other nodes become').choices(KINDS).default('mesh'))
    .option('--join <pattern>', "give these nodes their descendants' geometries", (pattern, all: string[] = []) => [
      ...all,
      pattern,
    ])
    .option('--max-pieces <count>', 'the most pieces for one node', integerFrom(1, 256), 16)
    .option('--scene <name>', "a scene's name or index (default: the file's own)")
    .option(...FORCE_FLAG)
    .option(...JSON_FLAG)
    .addHelpText(
      'after',
      '\nA pattern is a name in which * stands for any text. Flags may be repeated; the last that matches holds.',
    )
    .action(async (file, flags) => finish(await importFile(file, rules, flags)));
}

/** With a line for each node and collider, so that a change to the level is a small change to the file. */
function toJson({ nodes, colliders }: Level): string {
  const lines = (items: readonly unknown[]): string => items.map((item) => `\n${JSON.stringify(item)}`).join(',');
  return `{"nodes":[${lines(nodes)}\n],"colliders":[${lines(colliders)}\n]}\n`;
}

/** The compiler widens the strings of imported JSON, so no shape in that has a type. This has one, and is quick to check. */
function toModule(json: string): string {
  return `// Written by \`cairn import\`.
import type { Level } from 'cairn-physics';

const level: Level = JSON.parse(\`${json.replace(/[\\`$]/g, '\\$&')}\`);
export default level;
`;
}

async function importFile(file: string, rules: readonly Rule[], flags: ImportFlags): Promise<number> {
  const { out, force, others, maxPieces, scene } = flags;
  assertMayWrite(out, force, [file]);
  withFile('write', out, () => statSync(dirname(out)));
  const options = { rules, others, join: flags.join ?? [], maxPieces, scene, maxBytes: MAX_CONFIG_BYTES };
  const { level, notes, paths } = await importLevel(file, options);
  const text = /\.m?ts$/.test(out) ? toModule(toJson(level)) : toJson(level);

  assertMayWrite(out, force, paths);
  // The file gets its name only once it is whole.
  const partial = join(dirname(out), `.${randomUUID()}.partial`);
  try {
    withFile('write', out, () => {
      writeFileSync(partial, text);
      renameSync(partial, out);
    });
  } finally {
    rmSync(partial, { force: true });
  }

  const shapes = level.colliders.flat().map(({ shape }) => shape);
  const counts = {
    nodes: level.nodes.length,
    empties: level.nodes.filter(({ collider }) => collider === undefined).length,
    colliders: level.colliders.length,
    triangles: shapes.reduce((sum, shape) => sum + (shape.type === 'mesh' ? shape.indices.length / 3 : 0), 0),
    hulls: shapes.filter(({ type }) => type === 'hull').length,
    bytes: Buffer.byteLength(text),
  };
  if (flags.json) {
    printJson({ ok: true, file: out, ...counts, notes });
    return EXIT.fine;
  }
  const nodes = `${counted(counts.nodes, 'node')} (${counts.empties} empty)`;
  const colliders = `${counted(counts.colliders, 'collider')} of ${counted(counts.triangles, 'triangle')} and ${counted(counts.hulls, 'hull')}`;
  print(`Wrote ${out}, ${Math.ceil(counts.bytes / 1000)} kB: ${nodes}, with ${colliders}.`);
  notes.slice(0, MAX_NOTES).forEach(print);
  if (notes.length > MAX_NOTES) print(`Add --json for ${counted(notes.length - MAX_NOTES, 'more note')}.`);
  return EXIT.fine;
}
