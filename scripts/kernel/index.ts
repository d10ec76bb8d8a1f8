// Compiles the phases of a step from their TypeScript to WebAssembly. See docs/kernel.md.
import { deflateSync } from 'fflate';
import ts from 'typescript';
import type { Manifest } from '../../src/kernel/manifest.js';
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

async function assemble(text: string, keepsNames: boolean): Promise<Uint8Array> {
  const { default: binaryen } = await import('binaryen');
  const { SIMD128, NontrappingFPToInt, BulkMemory, BulkMemoryOpt, SignExt } = binaryen.Features;
  const module = binaryen.parseText(text);
  module.setFeatures(SIMD128 | NontrappingFPToInt | BulkMemory | BulkMemoryOpt | SignExt);
  if (!module.validate()) throw new Error('The kernel is not valid WebAssembly.');
  binaryen.setDebugInfo(keepsNames);
  binaryen.setOptimizeLevel(2);
  binaryen.setShrinkLevel(1);
  binaryen.setZeroFilledMemory(true);
  if (keepsNames) binaryen.setOneCallerInlineMaxSize(0);
  module.optimize();
  const bytes = module.emitBinary();
  module.dispose();
  return bytes;
}

function entriesOf(compiler: Compiler, file: ts.SourceFile): Map<string, Routine> {
  const { checker } = compiler.sources;
  const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(file) as ts.Symbol);
  return new Map(
    exported.map((symbol) => {
      const { valueDeclaration } = symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol;
      return [symbol.name, compiler.entry(valueDeclaration as ts.FunctionDeclaration)];
    }),
  );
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
  const copied = routines.flatMap(({ isImported, result }) => (isImported && result ? [result.type] : []));
  const text = moduleText(routines, entries, image);
  if (process.env.WAT) (await import('node:fs')).writeFileSync(process.env.WAT, text);
  const code = await assemble(text, keepsNames);
  return {
    code: Buffer.from(deflateSync(code, { level: 9, mem: 12 })).toString('base64'),
    heapStart: image.end,
    shared: image.sharedObjects((owner, name) => compiler.isSettled(owner, name)),
    layouts: image.layoutsFrom(copied.filter((type) => type !== 'number' && !isArray(type))),
  };
}
