// Cycles of value imports. In one, the order in which modules run depends on which is loaded first.
import ts from 'typescript';
import { importedPath, isTypeOnly } from './imports.js';

interface Edge {
  readonly node: ts.Node;
  readonly target: string;
}

function valueImportsOf(file: ts.SourceFile): Edge[] {
  const edges: Edge[] = [];
  const visit = (node: ts.Node): void => {
    const target = importedPath(file.fileName, node);
    if (target && !isTypeOnly(node)) edges.push({ node, target: target.replace(/\.([cm]?)js$/, '.$1ts') });
    ts.forEachChild(node, visit);
  };
  visit(file);
  return edges;
}

/** Reports each import that closes a cycle: the back edges of a depth-first search. */
export function findCycles(files: readonly ts.SourceFile[], report: (node: ts.Node, why: string) => void): void {
  const unvisited = new Map(files.map((file) => [file.fileName, file]));
  const visit = (path: string, trail: readonly string[]): void => {
    const file = unvisited.get(path);
    if (!file) return;
    unvisited.delete(path);
    const paths = [...trail, path];
    for (const { node, target } of valueImportsOf(file)) {
      const start = paths.indexOf(target);
      if (start < 0) visit(target, paths);
      else report(node, `a cycle of value imports: ${[...paths.slice(start), target].join(' → ')}`);
    }
  };
  for (const { fileName } of files) visit(fileName, []);
}
