// A build step that gives short names to the members of the core's classes, which a user's minifier must leave alone.
//
// It goes by names, not by types. So a name is kept if anything but a class of the core might have it: see `shortenMembers`.
import { readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import ts from 'typescript';

const LETTERS = 'etnsiroachlufdpmgbvwxyzkjqETNSIROACHLUFDPMGBVWXYZKJQ';

function wordsIn(texts: readonly string[]): string[] {
  return texts.flatMap((text) => text.replace(/\/\*\*.*?\*\//gs, '').match(/[\w$]+/g) ?? []);
}

function readFolder(folder: string, names: RegExp): string[] {
  const found = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((name) => names.test(name));
  return found.map((name) => readFileSync(join(folder, name), 'utf8'));
}

/** The properties that some code names, and its strings. In TypeScript, only those that its types declare. */
export function propertiesIn(code: string, isTypes = false): string {
  const names: string[] = [];
  const visit = (node: ts.Node): void => {
    if (ts.isTypeElement(node)) names.push(node.name?.getText() ?? '');
    if (!isTypes && (ts.isStringLiteralLike(node) || ts.isObjectLiteralElement(node)))
      names.push(ts.isStringLiteralLike(node) ? node.text.replace(/.* .*/s, '') : (node.name?.getText() ?? ''));
    if (!isTypes) names.push(propertyOf(node)?.getText() ?? '');
    node.forEachChild(visit);
  };
  visit(ts.createSourceFile('code.ts', code, ts.ScriptTarget.Latest, true));
  return names.join(' ');
}

/** The API, the language, and the types of the objects of the host, of libraries, of files and of sealed engines. */
export function outsideTexts(): string[] {
  const libraries = dirname(createRequire(import.meta.url).resolve('typescript'));
  const files = [
    'api.txt',
    'src/kernel/web-assembly.ts',
    'src/kernel/packing.ts',
    'src/world/random.ts',
    'src/replay/gzip.ts',
  ];
  return [
    ...files.map((path) => readFileSync(path, 'utf8')),
    ...readFolder(libraries, /^lib\.es.*\.d\.ts$/),
    ...readFolder('src/replay', /\.ts$/).map((code) => propertiesIn(code, true)),
  ];
}

/** The identifier by which a node names a property of some object. */
function propertyOf(node: ts.Node): ts.Node | undefined {
  if (ts.isPropertyAccessExpression(node) || ts.isClassElement(node)) return node.name;
  return ts.isBindingElement(node) && ts.isObjectBindingPattern(node.parent) && !node.dotDotDotToken
    ? (node.propertyName ?? node.name)
    : undefined;
}

/** The kernel's manifest gives a field as its name and its offset. */
function isFieldOfManifest(node: ts.Node): node is ts.StringLiteral {
  if (!ts.isStringLiteral(node) || !ts.isArrayLiteralExpression(node.parent)) return false;
  const [name, offset = name] = node.parent.elements;
  const owner = ts.findAncestor(node, ts.isVariableDeclaration)?.name.getText();
  return name === node && ts.isNumericLiteral(offset) && owner === 'builtKernel';
}

/** A bare declaration of a field that the constructor always sets. */
function isNeedless(node: ts.Node): boolean {
  if (!ts.isPropertyDeclaration(node) || node.initializer || !ts.isIdentifier(node.name)) return false;
  const statements = node.parent.members.find(ts.isConstructorDeclaration)?.body?.statements ?? [];
  return statements.some((statement) => statement.getText().startsWith(`this.${node.name.getText()} = `));
}

function* shortNames(taken: ReadonlySet<string>): Generator<string, undefined> {
  for (const second of ['', ...LETTERS])
    for (const first of LETTERS) if (!taken.has(first + second)) yield first + second;
}

/** It keeps every word of `outside`, and each name that the code has as a string or as the key of an object literal. */
export function shortenMembers(code: string, outside: readonly string[]): string {
  const source = ts.createSourceFile('chunk.js', code, ts.ScriptTarget.Latest, true, ts.ScriptKind.JS);
  const literals = new Set<string>();
  const members = new Set<string>();
  const uses: (ts.Identifier | ts.StringLiteral)[] = [];
  const visit = (node: ts.Node): void => {
    if (isFieldOfManifest(node)) uses.push(node);
    else if (ts.isStringLiteralLike(node)) literals.add(node.text);
    if (ts.isObjectLiteralExpression(node)) for (const { name } of node.properties) literals.add(name?.getText() ?? '');
    const name = propertyOf(node);
    if (name && ts.isIdentifier(name)) {
      uses.push(name);
      if (ts.isClassLike(node.parent) && ts.isClassElement(node)) members.add(name.text);
    }
    node.forEachChild(visit);
  };
  visit(source);
  const kept = new Set([...wordsIn(outside), ...literals]);
  const counts = new Map([...members].filter((name) => !kept.has(name)).map((name) => [name, 0]));
  for (const { text } of uses) if (counts.has(text)) counts.set(text, (counts.get(text) as number) + 1);
  const free = shortNames(new Set([...literals, ...uses.map(({ text }) => text)]));
  const byCount = [...counts].sort((first, second) => second[1] - first[1]);
  const renamed = new Map(byCount.map(([name]) => [name, free.next().value ?? name]));
  let [text, position] = ['', 0];
  for (const use of uses
    .filter(({ text: name, parent }) => renamed.has(name) || isNeedless(parent))
    .sort((first, second) => first.end - second.end)) {
    const isShorthand = ts.isBindingElement(use.parent) && use.parent.name === use;
    const name = ts.isStringLiteral(use) ? `'${renamed.get(use.text)}'` : renamed.get(use.text);
    text += code.slice(position, use.getStart());
    if (!isNeedless(use.parent)) text += name + (isShorthand ? `: ${use.text}` : '');
    position = use.end;
  }
  return text + code.slice(position);
}
