// Writes the JavaScript that copies the fields of an engine's objects to a kernel's memory and back. A loop over the
// fields' names would take ten times as long as code that names each.
import type { FieldLayout, SharedObject } from '../../src/kernel/manifest.js';
import type { CompiledKernel } from './trap-handler.js';

function wordAt(offset: number): string {
  return offset === 0 ? 'at' : `at + ${offset / 4}`;
}

/** In these, `at` is the object's address in words, and `view` counts arrays. */
function give([name, offset, kind]: FieldLayout): string {
  if (kind === 'array') return `if (owner.${name} !== views[view++]) isSame = false;`;
  if (kind === 'double') return `doubles[(${wordAt(offset)}) >> 1] = owner.${name};`;
  return `words[${wordAt(offset)}] = owner.${name}${kind === 'boolean' ? ' ? 1 : 0' : ''};`;
}

function take([name, offset, kind]: FieldLayout): string {
  if (kind === 'array') return '';
  if (kind !== 'double') return `owner.${name} = words[${wordAt(offset)}]${kind === 'boolean' ? ' !== 0' : ''};`;
  // A field that has once been given a double is boxed from then on, each time that it is read.
  return `value = doubles[(${wordAt(offset)}) >> 1]; owner.${name} = value === (value | 0) ? value | 0 : value;`;
}

/** The source of a `Sharing`. */
function sharingSource(shared: readonly SharedObject[]): string {
  const byFields = new Map<string, SharedObject[]>();
  for (const object of shared) {
    const key = object[2].join();
    if (key !== '') byFields.set(key, [...(byFields.get(key) ?? []), object]);
  }
  const groups = [...byFields.values()];
  const objects = groups.flat();
  const forEachField = (statementOf: (field: FieldLayout) => string): string => {
    let end = 0;
    const loops = groups.map((group) => {
      end += group.length;
      const body = group[0][2].map(statementOf).join(' ');
      return `for (; index < ${end}; index++) { const owner = owners[index], at = starts[index]; ${body} }`;
    });
    return `let index = 0;\n${loops.join('\n')}`;
  };
  const arraysOf = (group: SharedObject[]): string =>
    group[0][2].flatMap(([name, offset, kind]) => (kind === 'array' ? `['${name}', ${offset}]` : [])).join(', ');
  return `{
    ownersIn: (root) => [${objects.map(([path]) => ['root', ...path].join('.')).join(', ')}],
    starts: [${objects.map(([, address]) => address / 4).join(', ')}],
    groups: [${groups.map((group) => `[${group.length}, [${arraysOf(group)}]]`).join(', ')}],
    give(owners, starts, words, doubles, views) { let isSame = true, view = 0; ${forEachField(give)} return isSame; },
    take(owners, starts, words, doubles) { let value; ${forEachField(take)} },
  }`;
}

/**
 * The source of an expression: a `Manifest`, with the messages of a trapping kernel. Code comes first, then lists of numbers,
 * and the packed texts last, so that few of gzip's blocks have two kinds.
 */
export function manifestSource({ shared, image, code, ...rest }: CompiledKernel): string {
  return `{sharing: ${sharingSource(shared)}, ${JSON.stringify({ ...rest, image, code }).slice(1)}`;
}
