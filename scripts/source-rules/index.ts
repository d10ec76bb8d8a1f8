import ts from 'typescript';
import { determinismFault } from './determinism.js';
import { importFault, isCore, placeFault } from './imports.js';

/** Takes the text of each file by its path from the repository's root, and gives a `path:line: why` for each fault. */
export function findFaults(sources: ReadonlyMap<string, string>): string[] {
  const options = {
    noLib: true,
    noResolve: true,
    allowJs: true,
    types: [],
    moduleDetection: ts.ModuleDetectionKind.Force,
  };
  const program = ts.createProgram([...sources.keys()], options, {
    ...ts.createCompilerHost(options),
    getSourceFile: (path, language) => ts.createSourceFile(path, sources.get(path) ?? '', language, true),
  });
  const checker = program.getTypeChecker();
  return program.getSourceFiles().flatMap((file) => faultsOfFile(checker, file));
}

function faultsOfFile(checker: ts.TypeChecker, file: ts.SourceFile): string[] {
  const path = file.fileName;
  const faults: string[] = [];
  const report = (node: ts.Node, why: string | undefined): void => {
    if (why) faults.push(`${path}:${file.getLineAndCharacterOfPosition(node.getStart()).line + 1}: ${why}`);
  };
  const visit = (node: ts.Node): void => {
    report(node, importFault(path, node));
    if (isCore(path)) report(node, determinismFault(checker, node));
    ts.forEachChild(node, visit);
  };
  report(file, placeFault(path));
  visit(file);
  return faults;
}
