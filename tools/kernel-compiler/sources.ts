// The TypeScript that is compiled: its declarations, and the values that its modules hold once they have run.
import { readFileSync } from 'node:fs';
import { relative, resolve } from 'node:path';
import { build } from 'esbuild';
import ts from 'typescript';
import { namesDeclaredIn } from '../../scripts/declared-names.js';

type Scopes = Record<string, Record<string, unknown>>;

const CONSTANT_NAME = /^[A-Z][A-Z0-9_]*$/;

/** As `path:line`. */
export function positionOf(node: ts.Node): string {
  const file = node.getSourceFile();
  const { line } = file.getLineAndCharacterOfPosition(node.getStart());
  return `${relative('.', file.fileName)}:${line + 1}`;
}

export function nameOf({ name, parent }: ts.SignatureDeclaration): string {
  return `${ts.isClassDeclaration(parent) ? `${parent.name?.text}.` : ''}${name?.getText()}`;
}

/** Says which line the compiler cannot take. */
export class SourceError extends Error {
  constructor(node: ts.Node, why: string) {
    super(`${positionOf(node)}: the kernel cannot compile this: ${why}`);
  }
}

function topLevelNames(file: ts.SourceFile): string[] {
  return file.statements.flatMap((statement) => {
    if (ts.isClassDeclaration(statement) && statement.name) return [statement.name.text];
    if (!ts.isVariableStatement(statement)) return [];
    return statement.declarationList.declarations.flatMap(({ name }) =>
      ts.isIdentifier(name) ? [name.text] : namesDeclaredIn(name),
    );
  });
}

/** A plain object or an array with a constant's name is never written to, so reads of it can be folded. */
function freeze(value: unknown): void {
  const isPlain = Array.isArray(value) || (typeof value === 'object' && value?.constructor === Object);
  if (isPlain) Object.values(Object.freeze(value)).forEach(freeze);
}

async function runModules(paths: readonly string[], program: ts.Program): Promise<Scopes> {
  const exposeScope = ({ path }: { path: string }): { contents: string; loader: 'ts' } => {
    const file = program.getSourceFile(path) as ts.SourceFile;
    const scope = `scopes[${JSON.stringify(file.fileName)}] = { ${topLevelNames(file).join(', ')} };`;
    return { contents: `${readFileSync(path, 'utf8')}\n${scope}`, loader: 'ts' };
  };
  const { outputFiles } = await build({
    stdin: { contents: paths.map((path) => `import ${JSON.stringify(path)};`).join('\n'), resolveDir: '.' },
    bundle: true,
    write: false,
    keepNames: true,
    ignoreAnnotations: true,
    plugins: [{ name: 'expose-scopes', setup: (bundler) => bundler.onLoad({ filter: /\.ts$/ }, exposeScope) }],
  });
  const scopes: Scopes = {};
  new Function('scopes', outputFiles[0].text)(scopes);
  for (const [name, value] of Object.values(scopes).flatMap(Object.entries))
    if (CONSTANT_NAME.test(name)) freeze(value);
  return scopes;
}

export class Sources {
  readonly checker: ts.TypeChecker;
  readonly files: readonly ts.SourceFile[];
  private readonly scopes: Scopes;

  private constructor(program: ts.Program, scopes: Scopes) {
    this.checker = program.getTypeChecker();
    this.files = program.getSourceFiles().filter(({ fileName }) => fileName in scopes);
    this.scopes = scopes;
  }

  static async load(entries: readonly string[]): Promise<Sources> {
    const paths = entries.map((entry) => resolve(entry));
    const program = ts.createProgram(paths, {
      strict: true,
      target: ts.ScriptTarget.ES2022,
      module: ts.ModuleKind.NodeNext,
      lib: ['lib.es2022.d.ts'],
      types: [],
    });
    return new Sources(program, await runModules(paths, program));
  }

  file(path: string): ts.SourceFile {
    return this.files.find(({ fileName }) => resolve(fileName) === resolve(path)) as ts.SourceFile;
  }

  /** What a name refers to, through any imports. */
  declarationOf(name: ts.Node): ts.Declaration | undefined {
    const symbol = this.checker.getSymbolAtLocation(name);
    const isAlias = symbol && symbol.flags & ts.SymbolFlags.Alias;
    return (isAlias ? this.checker.getAliasedSymbol(symbol) : symbol)?.valueDeclaration;
  }

  /** The value of a module's own variable or class. */
  valueOf(declaration: ts.NamedDeclaration): unknown {
    return this.scopes[declaration.getSourceFile().fileName][(declaration.name as ts.Identifier).text];
  }
}
