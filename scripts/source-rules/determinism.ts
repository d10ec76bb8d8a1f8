// What the core may take from its host. The lists say what is allowed, so that an alias has nowhere to start from.
import ts from 'typescript';

const EXACT_MATH = 'abs min max floor ceil trunc sign sqrt imul clz32 PI'.split(' ');

/** Globals that every host has, and that tell nothing of the time, the locale or the machine. */
const PORTABLE_GLOBALS = new Set(
  `undefined NaN Infinity Object Array Boolean Number BigInt String Symbol RegExp JSON Reflect Proxy Promise
  Map Set WeakMap WeakSet WeakRef Error RangeError SyntaxError TypeError ArrayBuffer DataView TextEncoder TextDecoder
  Int8Array Uint8Array Int16Array Uint16Array Int32Array Uint32Array BigInt64Array BigUint64Array
  Float32Array Float64Array`.split(/\s+/),
);
/**
 * A host may lack WebAssembly, or be slow to collect its memories, which changes no result. What the substitutes
 * declare, the kernel imports. Transports and rooms keep time, but outside the game. A sealed engine is source text.
 * A session's random id only tells it from an earlier one at its address.
 */
const GLOBALS_BY_FILE: Record<string, RegExp | undefined> = {
  'src/kernel/web-assembly.ts': /^(WebAssembly|FinalizationRegistry)$/,
  'src/kernel/packing.ts': /^WebAssembly$/,
  'src/kernel/substitutes.ts': /^host[A-Z]/,
  'src/net/core.ts': /^crypto$/,
  'src/revisions/sealed.ts': /^Function$/,
  'src/net/transport/websocket.ts': /^((set|clear)Timeout|performance)$/,
  'src/colyseus/transport.ts': /^(set|clear)Timeout$/,
  'src/colyseus/room.ts': /^(performance|console)$/,
};
const NODE_TYPES = ['Buffer', 'NodeJS'];
const LOCALE_MEMBER = /^(toLocale|localeCompare$)/;

/** Whether an identifier reads a variable, and is not a property's name, a label, a type or a declaration. */
function readsVariable(node: ts.Identifier): boolean {
  const { parent } = node;
  if (ts.isShorthandPropertyAssignment(parent)) return true;
  if (ts.isQualifiedName(parent) && parent.right === node) return false;
  const names = parent as { name?: ts.Node; propertyName?: ts.Node; label?: ts.Node };
  if ([names.name, names.propertyName, names.label].includes(node)) return false;
  return !ts.findAncestor(parent, ts.isPartOfTypeNode);
}

/** The program has no library, so a global has no declaration, unless the file itself claims one with `declare`. */
function isGlobal(checker: ts.TypeChecker, node: ts.Identifier): boolean {
  const symbol = checker.resolveName(node.text, node, ts.SymbolFlags.Value | ts.SymbolFlags.Alias, true);
  const isAmbient = (declaration: ts.Declaration): boolean =>
    (ts.getCombinedModifierFlags(declaration) & ts.ModifierFlags.Ambient) !== 0;
  return (symbol?.declarations ?? []).every(isAmbient);
}

function mathFault({ parent }: ts.Identifier): string | undefined {
  if (!ts.isPropertyAccessExpression(parent)) return 'Math may be used only as Math.name, not aliased or indexed';
  const member = parent.name.text;
  return EXACT_MATH.includes(member) ? undefined : `Math.${member} is not one of ${EXACT_MATH.join(', ')}`;
}

function globalFault(checker: ts.TypeChecker, node: ts.Identifier): string | undefined {
  const isTypeName = ts.isTypeReferenceNode(node.parent) || ts.isQualifiedName(node.parent);
  if (isTypeName && NODE_TYPES.includes(node.text)) return `${node.text} is a Node API`;
  if (GLOBALS_BY_FILE[node.getSourceFile().fileName]?.test(node.text)) return undefined;
  if (PORTABLE_GLOBALS.has(node.text) || !readsVariable(node) || !isGlobal(checker, node)) return undefined;
  return node.text === 'Math' ? mathFault(node) : `${node.text} is not a global that is the same on every host`;
}

/** The text of a name, or as much of the start of a string as literals give. */
function spelling(node: ts.Node): string {
  if (ts.isIdentifier(node) || ts.isStringLiteralLike(node)) return node.text;
  if (ts.isTemplateExpression(node)) return node.head.text;
  const isSum = ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.PlusToken;
  return isSum ? spelling(node.left) + spelling(node.right) : '';
}

export function determinismFault(checker: ts.TypeChecker, node: ts.Node): string | undefined {
  if (node.kind === ts.SyntaxKind.AsteriskAsteriskToken || node.kind === ts.SyntaxKind.AsteriskAsteriskEqualsToken)
    return '** is not exact on every engine';
  if (ts.isMetaProperty(node) && node.keywordToken === ts.SyntaxKind.ImportKeyword)
    return 'import.meta differs between hosts';
  if (LOCALE_MEMBER.test(spelling(node))) return `${spelling(node)} depends on the locale`;
  return ts.isIdentifier(node) ? globalFault(checker, node) : undefined;
}
