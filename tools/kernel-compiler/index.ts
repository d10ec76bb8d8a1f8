// Compiles the phases of a step from their TypeScript to WebAssembly. See docs/kernel.md.
import ts from 'typescript';
import { assembled } from './cache.js';
import { Compiler } from './compiler.js';
import { eliminateDeadCode } from './dead-code.js';
import { emitModule } from './emit.js';
import { callGraphPostorder, type IrFunction, isArray } from './ir.js';
import { threadJumps } from './jump-threading.js';
import { MemoryImage } from './memory-image.js';
import { narrowIntegers } from './narrowing.js';
import { packImage } from './pack.js';
import { SANITIZER_RUNTIME, sanitize } from './sanitizer.js';
import { pinValues } from './scheduling.js';
import { Sources } from './sources.js';
import type { CompiledKernel } from './trap-handler.js';
import { numberValues } from './value-numbering.js';
import { vectorize } from './vectorize.js';

/** `entries` exports the functions to compile. `substitutes` has a `ROOT` like the one that they will be given. */
export interface KernelSources {
  readonly entries: string;
  readonly substitutes: string;
}

export interface KernelOptions {
  /** A profile or a stack trace shows each function by its name. */
  readonly keepsNames?: boolean;
  /** The kernel checks the rules that the build cannot. It needs `withTrapHandler`. */
  readonly traps?: boolean;
}

function entriesOf(compiler: Compiler, file: ts.SourceFile): Map<string, IrFunction> {
  const { checker } = compiler.sources;
  const exported = checker.getExportsOfModule(checker.getSymbolAtLocation(file) as ts.Symbol);
  const symbols = exported.map((symbol) =>
    symbol.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol,
  );
  const functions = compiler.compile(symbols.map(({ valueDeclaration }) => valueDeclaration as ts.FunctionDeclaration));
  return new Map(exported.map(({ name }, index) => [name, functions[index]]));
}

export async function compileKernel(
  paths: KernelSources,
  { keepsNames = false, traps = false }: KernelOptions = {},
): Promise<CompiledKernel> {
  const sources = await Sources.load([paths.substitutes, paths.entries]);
  const substitutes = sources.file(paths.substitutes);
  const root = sources.checker.resolveName('ROOT', substitutes, ts.SymbolFlags.Value, true)?.valueDeclaration;
  const compiler = new Compiler(sources, substitutes, sources.valueOf(root as ts.NamedDeclaration) as object, !traps);
  const entries = entriesOf(compiler, sources.file(paths.entries));
  numberValues(callGraphPostorder(entries.values()));
  const functions = callGraphPostorder(entries.values());
  eliminateDeadCode(functions, [...compiler.singletons.keys()]);
  narrowIntegers(functions);
  vectorize(functions);
  const trapMessages = traps ? sanitize(functions) : undefined;
  const image = new MemoryImage(functions, compiler.singletons);
  pinValues(functions);
  threadJumps(functions);
  const copied = functions.flatMap(({ isImported, result }) => (isImported && result ? [result.type] : []));
  return {
    code: await assembled(emitModule(functions, entries, image, traps ? SANITIZER_RUNTIME : ''), keepsNames),
    trapMessages,
    image: packImage(image.bytes()),
    heapStart: image.end,
    shared: image.sharedObjects((owner, name) => compiler.isImmutable(owner, name)),
    layouts: image.layoutsFrom(copied.filter((type) => type !== 'number' && !isArray(type))),
  };
}
