// A build step that writes the value of each constant, and of each column's offset, where it is used.
//
// V8 folds a module's `const`, but only once a function is hot, and users' bundlers turn it into a `var`, which it cannot.
import { createRequire } from 'node:module';
import { runInNewContext } from 'node:vm';
import ts from 'typescript';
import { namesDeclaredIn } from './declared-names.js';
import { applyEdits, editsUnder } from './shorten-members.js';

type Constants = ReadonlyMap<string, unknown>;

const CONSTANT_NAME = /^[A-Z][A-Z0-9_]*(\$\d+)?$/;

function importsOf(source: ts.SourceFile): Record<string, unknown> {
  const imported: Record<string, unknown> = {};
  for (const { moduleSpecifier, importClause } of source.statements.filter(ts.isImportDeclaration)) {
    const { text } = moduleSpecifier as ts.StringLiteral;
    if (text.startsWith('.')) continue;
    const library = createRequire(import.meta.url)(text);
    Object.assign(imported, importClause?.name ? { [importClause.name.text]: library } : library);
  }
  return imported;
}

/** Runs the chunk, which must use no other chunk as it loads, to learn the constants that no other declaration hides. */
function constantsOf(source: ts.SourceFile): Constants {
  const everyName = namesDeclaredIn(source).filter((name) => CONSTANT_NAME.test(name));
  const names = source.statements
    .filter(ts.isVariableStatement)
    .filter(({ declarationList }) => declarationList.flags & ts.NodeFlags.Const)
    .flatMap(({ declarationList }) => declarationList.declarations)
    .flatMap(({ name }) => (ts.isIdentifier(name) ? [name.text] : namesDeclaredIn(name)))
    .filter((name) => everyName.filter((other) => other === name).length === 1);
  const body = source.statements.filter((node) => !ts.isImportDeclaration(node) && !ts.isExportDeclaration(node));
  const values = runInNewContext(
    `${body.map((node) => node.getText()).join('\n')}\n[${names.join(', ')}]`,
    importsOf(source),
  );
  return new Map(names.map((name, index) => [name, values[index]]));
}

function isRead(node: ts.Identifier): boolean {
  const { parent } = node;
  if (ts.isBindingElement(parent) || ts.isExportSpecifier(parent)) return false;
  return !('name' in parent && parent.name === node);
}

/** A plain object with such a name is a layout or a table of settings, and is never written to. */
function fieldOf(record: unknown, key: string): unknown {
  const isPlain = typeof record === 'object' && record?.constructor?.name === 'Object';
  return isPlain ? (record as Record<string, unknown>)[key] : undefined;
}

function numberOf(node: ts.Node, constants: Constants): number | undefined {
  let value: unknown;
  if (ts.isIdentifier(node) && isRead(node)) value = constants.get(node.text);
  else if (ts.isPropertyAccessExpression(node) && ts.isIdentifier(node.expression))
    value = fieldOf(constants.get(node.expression.text), node.name.text);
  else if (ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.SlashToken) {
    // The scale of a shift. As a literal it needs no temporary where a helper is written out.
    const divisor = node.left.getText() === '1' ? numberOf(node.right, constants) : undefined;
    value = divisor && 1 / divisor;
  }
  return typeof value === 'number' && Number.isFinite(value) && !Object.is(value, -0) ? value : undefined;
}

/** The initializer of a constant number or a layout, as a literal, which a bundler drops once nothing refers to it. */
function literalFor(node: ts.Node, constants: Constants): string | undefined {
  const { parent } = node;
  if (!parent || !ts.isVariableDeclaration(parent) || parent.initializer !== node) return undefined;
  const value = constants.get(parent.name.getText());
  const isLayout = typeof fieldOf(value, 'stride') === 'number';
  return isLayout || Number.isFinite(value) ? JSON.stringify(value) : undefined;
}

/** `row + column + field` as the part that is not constant, and the sum of the layouts' offsets that follow it. */
function offsetSumOf(node: ts.Node, constants: Constants): [base: ts.Node, offset: number] {
  const isSum = ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.PlusToken;
  if (!isSum || !ts.isPropertyAccessExpression(node.right)) return [node, 0];
  const isLayout = typeof fieldOf(constants.get(node.right.expression.getText()), 'stride') === 'number';
  const offset = isLayout ? numberOf(node.right, constants) : undefined;
  if (offset === undefined) return [node, 0];
  const [base, earlier] = offsetSumOf(node.left, constants);
  return [base, earlier + offset];
}

export function foldConstants(code: string): string {
  const source = ts.createSourceFile('chunk.js', code, ts.ScriptTarget.Latest, true, ts.ScriptKind.JS);
  const constants = constantsOf(source);
  const parts: string[] = [];
  let position = 0;
  const visit = (node: ts.Node): void => {
    const [base, offset] = offsetSumOf(node, constants);
    if (base !== node) {
      visit(base);
      parts.push(code.slice(position, base.end), offset === 0 ? '' : ` + ${offset}`);
      position = node.end;
      return;
    }
    const value = numberOf(node, constants);
    const needsBrackets = value !== undefined && (value < 0 || ts.isPropertyAccessExpression(node.parent));
    const text = literalFor(node, constants) ?? (needsBrackets ? `(${value})` : value?.toString());
    if (text === undefined) {
      node.forEachChild(visit);
      return;
    }
    parts.push(code.slice(position, node.getStart()), text);
    position = node.end;
  };
  visit(source);
  return parts.join('') + code.slice(position);
}

/** Writes powers of two as 1 << n or 1 / 2ⁿ, which compress better than their digits. Parsers fold them again. */
export function respellPowers(code: string): string {
  const source = ts.createSourceFile('chunk.js', code, ts.ScriptTarget.Latest, true, ts.ScriptKind.JS);
  const spell = (power: number): string => (power < 20 || power > 30 ? `${2 ** power}` : `(1 << ${power})`);
  const textOf = (node: ts.Node): string | undefined => {
    const power = ts.isNumericLiteral(node) ? Math.log2(Number(node.text)) : 0;
    if (!Number.isInteger(power) || Math.abs(power) < 12 || Number(node.getText()) !== 2 ** power) return undefined;
    return power < 0 ? `(1 / ${spell(-power)})` : spell(power);
  };
  return applyEdits(code, editsUnder(source, textOf));
}
