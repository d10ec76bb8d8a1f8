// Compiles the phases of a step from their TypeScript to WebAssembly. See docs/kernel.md.
import ts from 'typescript';
import type { Manifest } from '../../src/kernel/manifest.js';
import { addAnchors } from './anchors.js';
import { assemble, pack } from './assemble.js';
import { isArray, type Routine, reachedFrom } from './code.js';
import { Compiler } from './compiler.js';
import { Image } from './image.js';
import { findIntegers } from './integers.js';
import { prune } from './prune.js';
import { simplify } from './simplify.js';
import { Sources } from './sources.js';
import { moduleText } from './text.js';

/** `entries` exports the functions to compile. `substitutes` has a `ROOT` like the one that they will be given. */
export interface KernelSources {
  readonly entries: string;
  readonly substitutes: string;
}

function entriesOf(compiler: Compiler, file: ts.SourceFile): Map<string, Routine> {
  const { checker } = compiler.sources;
  const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(file) as ts.Symbol);
  const symbols = exported.map((symbol) =>
    symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol,
  );
  const routines = compiler.compile(symbols.map(({ valueDeclaration }) => valueDeclaration as ts.FunctionDeclaration));
  return new Map(exported.map(({ name }, index) => [name, routines[index]]));
}

/** With `keepsNames`, a profile shows each function by its name. */
export async function compileKernel(paths: KernelSources, keepsNames = false): Promise<Manifest> {
  const sources = await Sources.load([paths.substitutes, paths.entries]);
  const substitutes = sources.file(paths.substitutes);
  const root = sources.checker.resolveName('ROOT', substitutes, ts.SymbolFlags.Value, true)?.valueDeclaration;
  const compiler = new Compiler(sources, substitutes, sources.valueOf(root as ts.NamedDeclaration) as object);
  const entries = entriesOf(compiler, sources.file(paths.entries));
  simplify(reachedFrom(entries.values()));
  const routines = reachedFrom(entries.values());
  prune(routines, [...compiler.fixtures.keys()]);
  findIntegers(routines);
  const image = new Image(routines, compiler.fixtures);
  addAnchors(routines);
  const copied = routines.flatMap(({ isImported, result }) => (isImported && result ? [result.type] : []));
  return {
    code: pack(assemble(moduleText(routines, entries, image), keepsNames)),
    heapStart: image.end,
    shared: image.sharedObjects((owner, name) => compiler.isSettled(owner, name)),
    layouts: image.layoutsFrom(copied.filter((type) => type !== 'number' && !isArray(type))),
  };
}
