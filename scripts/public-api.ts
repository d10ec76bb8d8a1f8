// What users can rely on, read from the built declarations and from the command's own definition.
import type { Command } from 'commander';
import ts from 'typescript';

/** The parts of a vector, a rotation or a range, which their type's comment explains. */
const PLAIN_MEMBERS = ['x', 'y', 'z', 'w', 'min', 'max'];

type Named = ts.Node & { readonly name?: ts.Node };

function nameOf(node: Named): string {
  if (ts.isVariableStatement(node)) return nameOf(node.declarationList.declarations[0]);
  return node.name?.getText() ?? (ts.isConstructorDeclaration(node) ? 'constructor' : '');
}

function declarationsIn(files: readonly ts.SourceFile[]): ts.Statement[] {
  return files.flatMap(({ statements }) => statements.filter((statement) => nameOf(statement) !== ''));
}

/** Each entry point's exports, then the types that those name but that none exports. `entries` maps names to files. */
export function listDeclarations(program: ts.Program, entries: ReadonlyMap<string, string>): string {
  const checker = program.getTypeChecker();
  const printer = ts.createPrinter({ removeComments: true, newLine: ts.NewLineKind.LineFeed });
  const unlisted = new Set(declarationsIn(ownFiles(program)));
  const section = (
    title: string,
    statements: ts.Statement[],
    isTypeOnly = (_name: string): boolean => false,
  ): string => {
    const lines = statements
      .sort((a, b) => Number(nameOf(a) > nameOf(b)) - Number(nameOf(a) < nameOf(b)))
      .map((statement) => {
        unlisted.delete(statement);
        const text = printer.printNode(ts.EmitHint.Unspecified, statement, statement.getSourceFile());
        const note = ts.isClassDeclaration(statement) && isTypeOnly(nameOf(statement)) ? '(type only) ' : '';
        return note + text.replace(/^declare /, '').replace(/^ *#private;\n/m, '');
      });
    return `== ${title}\n\n${lines.join('\n')}\n`;
  };
  const sections = Array.from(entries, ([title, path]) => {
    const module = checker.getSymbolAtLocation(program.getSourceFile(path) as ts.SourceFile) as ts.Symbol;
    const symbols = checker.getExportsOfModule(module);
    const statements = symbols
      .flatMap((symbol) => checker.getAliasedSymbol(symbol).declarations ?? [])
      .map((declaration) => ts.findAncestor(declaration, ({ parent }) => ts.isSourceFile(parent)) as ts.Statement);
    const isTypeOnly = (name: string): boolean =>
      symbols.some((symbol) => symbol.name === name && !!symbol.declarations?.some(ts.isTypeOnlyExportDeclaration));
    return section(title, statements, isTypeOnly);
  });
  return [...sections, section('Named by the above, but not exported', [...unlisted])].join('\n');
}

/** The names and members that have no doc comment, such as `Body.setMass`. */
export function findUndocumented(files: readonly ts.SourceFile[]): string[] {
  const found: string[] = [];
  const visit = (node: ts.Node, path: readonly string[]): void => {
    if (ts.isModuleDeclaration(node)) return;
    const isDeclaration = ts.isSourceFile(node.parent) || ts.isClassElement(node) || ts.isTypeElement(node);
    const name = isDeclaration ? nameOf(node) : '';
    const isHidden = /^(#private|private |readonly \[format\])/.test(node.getText());
    const isPlain = ts.isPropertySignature(node) && PLAIN_MEMBERS.includes(name);
    const hasComment = /\/\*\*[^@]*\w/.test(node.getFullText().slice(0, node.getLeadingTriviaWidth()));
    if (name && !isHidden && !isPlain && !hasComment) found.push([...path, name].join('.'));
    node.forEachChild((child) => visit(child, name ? [...path, name] : path));
  };
  for (const statement of declarationsIn(files)) visit(statement, []);
  return found;
}

export function ownFiles(program: ts.Program): ts.SourceFile[] {
  return program.getSourceFiles().filter(({ fileName }) => fileName.includes('/dist/types/'));
}

export function listCommands(program: Command): string {
  const lines = [program, ...program.commands].flatMap((command) => [
    `${command.parent ? `${program.name()} ` : ''}${command.name()} ${command.usage()}`,
    ...command.options.map(({ flags, mandatory, defaultValue }) => {
      const usual = defaultValue === undefined ? '' : ` = ${JSON.stringify(defaultValue)}`;
      return `    ${flags}${mandatory ? ' (required)' : usual}`;
    }),
  ]);
  return `== The command\n\n${lines.join('\n')}\n`;
}
