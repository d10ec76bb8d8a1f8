import ts from 'typescript';

/** The name of each variable and parameter under a node, once for each declaration. */
export function namesDeclaredIn(node: ts.Node, names: string[] = []): string[] {
  const declares = ts.isVariableDeclaration(node) || ts.isParameter(node) || ts.isBindingElement(node);
  if (declares && ts.isIdentifier(node.name)) names.push(node.name.text);
  node.forEachChild((child) => void namesDeclaredIn(child, names));
  return names;
}
