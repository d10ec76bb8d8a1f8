// A build step that gives short names to the members that private-members.ts finds, which a user's minifier must leave alone.
//
// Two names that no object has both of may get the same short one, so nearly all become one letter.
import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import type { Plugin } from 'rolldown';
import ts from 'typescript';
import { cachedFor } from '../tools/kernel-compiler/cache.js';
import { findPrivateMembers, type PrivateMembers } from './private-members.js';

const LETTERS = 'etnoircsaufhldgmpbvxyzwkjqETNOIRCSAUFHLDGMPBVXYZWKJQ';
const SHORT_NAMES = ['', ...LETTERS].flatMap((second) => [...LETTERS].map((first) => first + second));

export type Edit = readonly [start: number, end: number, text: string];

export interface Shortening {
  readonly names: Readonly<Record<string, string>>;
  /** By the path of a source, in order. */
  readonly edits: Readonly<Record<string, readonly Edit[]>>;
}

/** Greedy colouring, from the name that is used most. */
function shortNamesOf({ uses, groups }: PrivateMembers): Map<string, string> {
  const counts = new Map<string, number>();
  for (const { text } of uses) counts.set(text, (counts.get(text) ?? 0) + 1);
  const names = new Map<string, string>();
  for (const [name] of [...counts].sort((first, second) => second[1] - first[1])) {
    const neighbors = groups.filter((group) => group.includes(name)).flat();
    const taken = new Set(neighbors.map((neighbor) => names.get(neighbor) ?? neighbor));
    names.set(name, SHORT_NAMES.find((short) => !taken.has(short)) as string);
  }
  return names;
}

/** A bare declaration of a field that the constructor always sets. */
function isNeedless(node: ts.Node): boolean {
  if (!ts.isPropertyDeclaration(node) || node.initializer || !ts.isIdentifier(node.name)) return false;
  const statements = node.parent.members.find(ts.isConstructorDeclaration)?.body?.statements ?? [];
  return statements.some((statement) => statement.getText().startsWith(`this.${node.name.getText()} = `));
}

export function editsUnder(node: ts.Node, textOf: (node: ts.Node) => string | undefined, edits: Edit[] = []): Edit[] {
  const text = textOf(node);
  if (text === undefined) node.forEachChild((child) => void editsUnder(child, textOf, edits));
  else edits.push([node.getStart(), node.end, text]);
  return edits;
}

export function applyEdits(code: string, edits: readonly Edit[]): string {
  const parts = edits.map(([start, , text], index) => code.slice(edits[index - 1]?.[1] ?? 0, start) + text);
  return parts.join('') + code.slice(edits[edits.length - 1]?.[1] ?? 0);
}

/** `api` is the text of all that users can name. */
export function shortenMembers(program: ts.Program, api: string): Shortening {
  const found = findPrivateMembers(program, new Set(api.match(/[\w$]+/g)));
  const names = shortNamesOf(found);
  const uses = new Set<ts.Node>(found.uses);
  const textOf = (node: ts.Node): string | undefined => {
    if (isNeedless(node)) return '';
    if (!uses.has(node)) return undefined;
    const [name, { parent }] = [node.getText(), node];
    const isShorthand =
      ts.isShorthandPropertyAssignment(parent) || (ts.isBindingElement(parent) && parent.name === node);
    return names.get(name) + (isShorthand ? `: ${name}` : '');
  };
  const files = program.getSourceFiles().filter(({ isDeclarationFile }) => !isDeclarationFile);
  return {
    names: Object.fromEntries(names),
    edits: Object.fromEntries(files.map((file) => [file.fileName, editsUnder(file, textOf)])),
  };
}

/** The kernel's manifest has no types. It reaches a field from `root` or `owner`, or gives its name and its offset. */
export function shortenManifest(code: string, { names }: Shortening): string {
  const textOf = (node: ts.Node): string | undefined => {
    const { parent } = node;
    if (!(ts.isIdentifier(node) || ts.isStringLiteral(node)) || !Object.hasOwn(names, node.text)) return undefined;
    if (ts.isPropertyAccessExpression(parent)) return parent.name === node ? names[node.text] : undefined;
    const isField = ts.isStringLiteral(node) && ts.isArrayLiteralExpression(parent) && parent.elements[0] === node;
    return isField ? `'${names[node.text]}'` : undefined;
  };
  return applyEdits(code, editsUnder(ts.createSourceFile('built.js', code, ts.ScriptTarget.Latest, true), textOf));
}

/** It takes as long as the type checker, so it is kept until a source changes. */
async function shortenSources(): Promise<Shortening> {
  const paths = readdirSync('src', { recursive: true, encoding: 'utf8' }).map((name) => join('src', name));
  const sources = paths.filter((path) => path.endsWith('.ts')).sort();
  const inputs = ['api.txt', 'scripts/private-members.ts', 'scripts/shorten-members.ts', ...sources];
  const text = await cachedFor(resolve(), inputs, async () => {
    const { options } = ts.parseJsonConfigFileContent(
      ts.readConfigFile('tsconfig.json', ts.sys.readFile).config,
      ts.sys,
      resolve(),
    );
    const program = ts.createProgram(
      sources.map((path) => resolve(path)),
      options,
    );
    return JSON.stringify(shortenMembers(program, readFileSync('api.txt', 'utf8')));
  });
  return JSON.parse(text);
}

export function shortenMembersPlugin(): Plugin {
  let shortening: Promise<Shortening> | undefined;
  return {
    name: 'shorten-members',
    async transform(code, id) {
      shortening ??= shortenSources();
      const path = id.replace(/\\/g, '/');
      if (path.endsWith('src/kernel/built.ts')) return shortenManifest(code, await shortening);
      const edits = (await shortening).edits[path];
      return edits && applyEdits(code, edits);
    },
  };
}
