import ts from 'typescript';
import { findCycles } from './cycles.js';
import { determinismFault } from './determinism.js';
import { importFault, isCore, placeFault, viewerImportFault } from './imports.js';
import { rowFault } from './rows.js';

/** The text of each file, by its path from the repository's root. */
type Sources = ReadonlyMap<string, string>;

function programOf(sources: Sources, settings: ts.CompilerOptions): ts.Program {
  const options = { ...settings, allowJs: true, types: [], moduleDetection: ts.ModuleDetectionKind.Force };
  const host = ts.createCompilerHost(options, true);
  const { readFile } = host;
  host.readFile = (path) => sources.get(path) ?? readFile(path);
  return ts.createProgram([...sources.keys()], options, host);
}

function faultAt(node: ts.Node, why: string): string {
  const file = node.getSourceFile();
  return `${file.fileName}:${file.getLineAndCharacterOfPosition(node.getStart()).line + 1}: ${why}`;
}

function faultsUnder(root: ts.Node, rule: (node: ts.Node) => (string | undefined)[]): string[] {
  const faults: string[] = [];
  const visit = (node: ts.Node): void => {
    for (const why of rule(node)) if (why) faults.push(faultAt(node, why));
    ts.forEachChild(node, visit);
  };
  visit(root);
  return faults;
}

/** Gives a `path:line: why` for each fault against the rules on imports and on determinism. */
export function findFaults(sources: Sources): string[] {
  const program = programOf(sources, { noLib: true, noResolve: true });
  const checker = program.getTypeChecker();
  const faults = program
    .getSourceFiles()
    .flatMap((file) =>
      faultsUnder(file, (node) => [
        node === file ? placeFault(file.fileName) : importFault(file.fileName, node),
        isCore(file.fileName) ? determinismFault(checker, node) : undefined,
      ]),
    );
  findCycles(program.getSourceFiles(), (node, why) => faults.push(faultAt(node, why)));
  return faults;
}

/** The same for the rule on rows, which needs types, and so the standard library that the others must not see. */
export function findRowFaults(sources: Sources): string[] {
  const program = programOf(sources, { strict: true, lib: ['lib.es2022.d.ts'], module: ts.ModuleKind.NodeNext });
  const checker = program.getTypeChecker();
  return [...sources.keys()]
    .filter(isCore)
    .flatMap((path) => faultsUnder(program.getSourceFile(path) as ts.SourceFile, (node) => [rowFault(checker, node)]));
}

/** The same for the rule on what the viewer imports. */
export function findViewerFaults(sources: Sources): string[] {
  return programOf(sources, { noLib: true, noResolve: true })
    .getSourceFiles()
    .flatMap((file) => faultsUnder(file, (node) => [viewerImportFault(file.fileName, node)]));
}
