// From WebAssembly's text format to the form in which the bundle holds a module.
import binaryen from 'binaryen';
import type { PackedModule } from '../../src/kernel/packing.js';
import { pack } from './pack.js';

/** An unsigned number in LEB128. */
function leb128(number: number): number[] {
  return number < 0x80 ? [number] : [0x80 | (number & 0x7f), ...leb128(number >> 7)];
}

function exportsOf(module: binaryen.Module): binaryen.ExportInfo[] {
  return Array.from({ length: module.getNumExports() }, (_, index) =>
    binaryen.getExportInfo(module.getExportByIndex(index)),
  );
}

/** The contents of a name section, so that a profile shows the phases. */
function namesOfExports(module: binaryen.Module): Uint8Array {
  const FUNCTION_NAMES = 1;
  const exported = exportsOf(module).filter(({ kind }) => kind === binaryen.ExternalFunction);
  const entries = Array.from({ length: module.getNumFunctions() }, (_, index) => {
    const internal = binaryen.getFunctionInfo(module.getFunctionByIndex(index)).name;
    const name = exported.find(({ value }) => value === internal)?.name;
    return name ? [...leb128(index), name.length, ...Buffer.from(name)] : [];
  });
  const list = [exported.length, ...entries.flat()];
  return Uint8Array.of(FUNCTION_NAMES, ...leb128(list.length), ...list);
}

function toBinary(text: string, keepsNames: boolean, optimizes: boolean): Uint8Array {
  const { SIMD128, NontrappingFPToInt, BulkMemory, BulkMemoryOpt, SignExt } = binaryen.Features;
  const module = binaryen.parseText(text);
  module.setFeatures(SIMD128 | NontrappingFPToInt | BulkMemory | BulkMemoryOpt | SignExt);
  if (!module.validate()) throw new Error('The kernel is not valid WebAssembly.');
  binaryen.setDebugInfo(keepsNames);
  // This is -Os. It is smaller than -O1 and no slower.
  binaryen.setOptimizeLevel(2);
  binaryen.setShrinkLevel(1);
  // No address is near 0, so a small constant that is added to one can be the offset of its load.
  binaryen.setLowMemoryUnused(true);
  // A host compiles a function whole when it is first called, so inlining large ones would slow the first step.
  binaryen.setOneCallerInlineMaxSize(keepsNames ? 0 : 1500);
  // The second round tidies what the first has inlined.
  for (let round = 0; optimizes && round < 2; round++) module.optimize();
  if (optimizes) module.runPasses(['code-folding', 'merge-blocks', 'remove-unused-brs', 'rse', 'vacuum']);
  if (!keepsNames) module.addCustomSection('name', namesOfExports(module));
  const code = module.emitBinary();
  module.dispose();
  return code;
}

export function assemble(text: string, keepsNames: boolean): PackedModule {
  // Binaryen would inline the unpacker's one function, which then would never be optimized by the host.
  return pack(toBinary(text, keepsNames, true), (unpacker) => toBinary(unpacker, false, false));
}
