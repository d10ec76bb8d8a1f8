// A project that has the built package installed, in which modules are compiled and run as a user's would be.
import { spawnSync } from 'node:child_process';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';
import { beforeAll } from 'vitest';
import { toJavaScript } from '../../scripts/examples.js';
import { ROOT } from '../cli/run.js';
import { scratchFolder } from '../node/scratch.js';

export function errorsIn(file: ts.SourceFile | undefined, program: ts.Program): string[] {
  if (!file) throw new Error('The file is not in the program.');
  return [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)].map(
    ({ messageText }) => `${file.fileName}: ${ts.flattenDiagnosticMessageText(messageText, '\n')}`,
  );
}

/** Each of `sources` is a whole TypeScript module. `packages` are installed beside the library. */
export function userProject(sources: readonly string[], packages: readonly string[] = []) {
  const folder = scratchFolder();
  const nameOf = (code: string) => `example-${sources.indexOf(code)}.mts`;
  let program: ts.Program | undefined;

  function write(name: string, contents: string | Uint8Array): string {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), contents);
    return join(folder, name);
  }

  function compiled(): ts.Program {
    program ??= ts.createProgram(
      sources.map((code) => write(nameOf(code), code)),
      {
        strict: true,
        declaration: true,
        target: ts.ScriptTarget.ES2022,
        module: ts.ModuleKind.NodeNext,
        lib: ['lib.es2022.d.ts'],
        types: ['node'],
        typeRoots: [`${ROOT}node_modules/@types`],
      },
    );
    return program;
  }

  beforeAll(() => {
    mkdirSync(join(folder, 'node_modules'));
    symlinkSync(ROOT, join(folder, 'node_modules/cairn-physics'), 'junction');
    for (const name of packages) {
      symlinkSync(`${ROOT}node_modules/${name}`, join(folder, 'node_modules', name), 'junction');
    }
  });

  const fileOf = (code: string) => compiled().getSourceFile(join(folder, nameOf(code)));
  const node = (...args: string[]) =>
    spawnSync(process.execPath, args, { cwd: folder, encoding: 'utf8', timeout: 100_000 });
  return {
    folder,
    write,
    compiled,
    fileOf,
    node,
    errorsOf: (code: string) => errorsIn(fileOf(code), compiled()),
    run: (code: string) => node(write('main.mjs', toJavaScript(code))),
  };
}
