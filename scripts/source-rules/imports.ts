// Which module may import which.
import { isBuiltin } from 'node:module';
import { posix } from 'node:path';
import ts from 'typescript';

/** The entries of src/. Each may import only from itself and from those before it. */
const LAYERS = 'errors fixed state engine mergesplit kernel world replay index scenes net node testing cli'.split(' ');
/** The layers that run only in Node. All others are the core, which runs anywhere and is deterministic. */
const NODE_LAYERS = ['node', 'testing', 'cli'];
/** Packages that are known to run in a browser. The main file of seedrandom needs Node's crypto. */
const CORE_PACKAGES = /^(fflate$|@exodus\/bytes\/encoding-lite\.js$|seedrandom\/lib\/)/;
/** A project may lack these, so only their types are imported. */
const OPTIONAL_PEERS = /^(fast-check|vitest)(\/|$)/;
const OWN_PACKAGE = /^cairn-physics(\/|$)/;

/** `path` is from the repository's root, with forward slashes. */
function layerOf(path: string): string {
  return /^src\/([^/.]+)/.exec(path)?.[1] ?? '';
}

export function isCore(path: string): boolean {
  return !NODE_LAYERS.includes(layerOf(path));
}

export function placeFault(path: string): string | undefined {
  const isPlaced = LAYERS.includes(layerOf(path)) || /^src\/[^/]+\.d\.ts$/.test(path);
  return isPlaced ? undefined : `this file is in none of the layers: ${LAYERS.join(', ')}`;
}

/** What names the module, if the node is any form of import. */
function specifierOf(node: ts.Node): ts.Node | undefined {
  if (ts.isImportDeclaration(node) || ts.isExportDeclaration(node)) return node.moduleSpecifier;
  if (ts.isExternalModuleReference(node)) return node.expression;
  if (ts.isImportTypeNode(node) && ts.isLiteralTypeNode(node.argument)) return node.argument.literal;
  const isImportCall = ts.isCallExpression(node) && node.expression.kind === ts.SyntaxKind.ImportKeyword;
  return isImportCall ? node.arguments[0] : undefined;
}

function isTypeOnly(node: ts.Node): boolean {
  if (ts.isImportDeclaration(node)) return node.importClause?.isTypeOnly === true;
  return ts.isImportTypeNode(node) || (ts.isExportDeclaration(node) && node.isTypeOnly);
}

export function importFault(path: string, node: ts.Node): string | undefined {
  const specifier = specifierOf(node);
  if (!specifier) return undefined;
  if (!ts.isStringLiteralLike(specifier)) return isCore(path) ? 'the core imports no computed name' : undefined;
  const name = specifier.text;
  const layer = layerOf(path);
  if (name.startsWith('.')) {
    const imported = layerOf(posix.join(posix.dirname(path), name));
    if (!LAYERS.includes(imported)) return `${name} is in none of the layers`;
    return LAYERS.indexOf(imported) > LAYERS.indexOf(layer) ? `${layer} must not import from ${imported}` : undefined;
  }
  if (OWN_PACKAGE.test(name)) return `${name} goes round the layers: import by a relative path`;
  if (!isCore(path)) {
    return OPTIONAL_PEERS.test(name) && !isTypeOnly(node)
      ? `${name} is an optional peer: import only its types`
      : undefined;
  }
  if (isBuiltin(name)) return `${name} is a Node API, and the core must run in a browser`;
  return CORE_PACKAGES.test(name) || path.endsWith('.d.ts') ? undefined : `${name} is not one of the core's packages`;
}
