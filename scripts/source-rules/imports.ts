// Which module may import which.
import { isBuiltin } from 'node:module';
import { posix } from 'node:path';
import ts from 'typescript';

/** The entries of src/. Each may import only from itself and from those before it. */
const LAYERS =
  'errors fixed state engine mergesplit kernel world replay index revisions compare scenes net colyseus three react node levels testing cli'.split(
    ' ',
  );
/** The entries of src/engine/, under the same rule. */
const ENGINE_LAYERS = `constants shapes tables joint-table events bodies collision constraints solver lifecycle queries
  engine rebuild invariants`.split(/\s+/);
/** `Engine` gathers the memory of all those before it, and their functions take it, so any may import its types. */
const ENGINE_MODULE = 'src/engine/engine.js';
/** The layers that run only in Node. All others but those that draw are the core, which runs anywhere and is deterministic. */
const NODE_LAYERS = ['node', 'levels', 'testing', 'cli'];
/** The layers that draw, and their packages. They run in a browser, but may use floats and clocks, as no simulation reads them. */
const DRAWING_PACKAGES: Record<string, RegExp> = {
  three: /^three(\/|$)/,
  react: /^(three|react|@react-three\/fiber)$/,
};
const DRAWING_LAYERS = Object.keys(DRAWING_PACKAGES);
/** They use only what users can, so that any other renderer can do all that they do. */
const ENTRY_POINT = /^src\/(\w+\/)?index\.js$/;
/** Packages that are known to run in a browser. The main file of seedrandom needs Node's crypto. */
const CORE_PACKAGES = /^(fflate$|@exodus\/bytes\/encoding-lite\.js$|seedrandom\/lib\/)/;
/** A project may lack these, so only their types are imported. */
const OPTIONAL_PEERS = /^(fast-check|vitest)(\/|$)/;
/**
 * All that viewer/ may take from src/. It draws the worlds of sealed engines too, whose tables and classes are not
 * today's, so it reads worlds only by the public API.
 */
const VIEWER_IMPORTS = /^src\/((index|errors|state\/(diff|snapshot))\.js$|(replay|revisions|compare|scenes)\/)/;
const OWN_PACKAGE = /^cairn-physics(\/|$)/;

/** `path` is from the repository's root, with forward slashes. */
function layerOf(path: string): string {
  return /^src\/([^/.]+)/.exec(path)?.[1] ?? '';
}

/** Undefined outside src/engine/. */
function engineLayerOf(path: string): string | undefined {
  return /^src\/engine\/([^/.]+)/.exec(path)?.[1];
}

export function isCore(path: string): boolean {
  return ![...NODE_LAYERS, ...DRAWING_LAYERS].includes(layerOf(path));
}

export function placeFault(path: string): string | undefined {
  const engineLayer = engineLayerOf(path);
  if (engineLayer && !ENGINE_LAYERS.includes(engineLayer))
    return `this file is in none of the engine's layers: ${ENGINE_LAYERS.join(', ')}`;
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

/** The path of the module, if the node is an import by a relative name. */
export function importedPath(path: string, node: ts.Node): string | undefined {
  const specifier = specifierOf(node);
  const isRelative = specifier && ts.isStringLiteralLike(specifier) && specifier.text.startsWith('.');
  return isRelative ? posix.join(posix.dirname(path), specifier.text) : undefined;
}

export function isTypeOnly(node: ts.Node): boolean {
  if (ts.isImportDeclaration(node)) return node.importClause?.isTypeOnly === true;
  return ts.isImportTypeNode(node) || (ts.isExportDeclaration(node) && node.isTypeOnly);
}

function orderFault(path: string, imported: string, node: ts.Node): string | undefined {
  const [layer, importedLayer] = [layerOf(path), layerOf(imported)];
  if (!LAYERS.includes(importedLayer)) return `${imported} is in none of the layers`;
  if (LAYERS.indexOf(importedLayer) > LAYERS.indexOf(layer)) return `${layer} must not import from ${importedLayer}`;
  if (DRAWING_LAYERS.includes(layer) && importedLayer !== layer && !ENTRY_POINT.test(imported))
    return `${imported} is internal: ${layer} uses only the entry points`;
  const [from, to] = [engineLayerOf(path), engineLayerOf(imported)];
  if (!from || !to || (imported === ENGINE_MODULE && isTypeOnly(node))) return undefined;
  const isInOrder = ENGINE_LAYERS.indexOf(to) <= ENGINE_LAYERS.indexOf(from);
  return isInOrder ? undefined : `engine/${from} must not import from engine/${to}`;
}

export function importFault(path: string, node: ts.Node): string | undefined {
  const specifier = specifierOf(node);
  if (!specifier) return undefined;
  if (!ts.isStringLiteralLike(specifier)) return isCore(path) ? 'the core imports no computed name' : undefined;
  const name = specifier.text;
  const imported = importedPath(path, node);
  if (imported?.startsWith('sealed/') && layerOf(path) === 'revisions') return undefined;
  if (imported) return orderFault(path, imported, node);
  if (OWN_PACKAGE.test(name)) return `${name} goes round the layers: import by a relative path`;
  const packages = DRAWING_PACKAGES[layerOf(path)];
  if (packages) return packages.test(name) ? undefined : `${name} is not one of the packages of ${layerOf(path)}`;
  if (!isCore(path)) {
    return OPTIONAL_PEERS.test(name) && !isTypeOnly(node)
      ? `${name} is an optional peer: import only its types`
      : undefined;
  }
  if (isBuiltin(name)) return `${name} is a Node API, and the core must run in a browser`;
  return CORE_PACKAGES.test(name) || path.endsWith('.d.ts') ? undefined : `${name} is not one of the core's packages`;
}

export function viewerImportFault(path: string, node: ts.Node): string | undefined {
  const imported = importedPath(path, node);
  const isInternal = imported?.startsWith('src/') && !VIEWER_IMPORTS.test(imported);
  return isInternal ? `${imported} is internal to the engine: the viewer reads worlds by the public API` : undefined;
}
