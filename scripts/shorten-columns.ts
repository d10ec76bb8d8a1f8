// A build step that renames the derived and scratch columns of tables. No snapshot holds their names, and once
// fold-constants.ts has written out their offsets, no code reads them.
import ts from 'typescript';
import { applyEdits, type Edit } from './shorten-members.js';

const UNSTORED_PART = /^(derived|scratch)$/;

export function shortenColumns(code: string): string {
  const edits: Edit[] = [];
  const visit = (node: ts.Node): void => {
    const isTable = ts.isCallExpression(node) && node.expression.getText() === 'declareTable';
    if (!isTable) return void node.forEachChild(visit);
    const names = (node.arguments[2] as ts.ObjectLiteralExpression).properties
      .filter(ts.isPropertyAssignment)
      .filter(({ name }) => UNSTORED_PART.test(name.getText()))
      .flatMap(({ initializer }) => (initializer as ts.ObjectLiteralExpression).properties)
      .filter(ts.isPropertyAssignment)
      .map(({ name }) => name)
      .filter((name) => !code.includes(`.${name.getText()}`));
    for (const [index, name] of names.entries()) edits.push([name.getStart(), name.end, `c${index.toString(36)}`]);
  };
  visit(ts.createSourceFile('chunk.js', code, ts.ScriptTarget.Latest, true, ts.ScriptKind.JS));
  return applyEdits(code, edits);
}
