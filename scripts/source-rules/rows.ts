// `data[body + GEOMETRY.center]` adds a row of one table to a column of another. The type checker lets any two numbers
// be added, so this rule reads the tables from their types (`TableRow` and `ColumnOffset` in src/state/schema.ts).
import ts from 'typescript';

/** The name of the table, if the node is known to be a row or a column of one. */
function tableOf(checker: ts.TypeChecker, node: ts.Expression): string | undefined {
  const table = checker.getTypeAtLocation(node).getProperty('table');
  const name = table && checker.getNonNullableType(checker.getTypeOfSymbol(table));
  return name?.isStringLiteral() ? name.value : undefined;
}

export function rowFault(checker: ts.TypeChecker, node: ts.Node): string | undefined {
  if (!ts.isBinaryExpression(node) || node.operatorToken.kind !== ts.SyntaxKind.PlusToken) return undefined;
  const left = tableOf(checker, node.left);
  const right = left && tableOf(checker, node.right);
  return right && left !== right ? `${node.getText()} adds an offset in ${left} to one in ${right}` : undefined;
}
