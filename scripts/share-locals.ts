// A build step that lets a function's variables share a few, as a compiler shares registers.
//
// A minifier names variables in the order of their declarations. With few of them, all declared at the top, like code gets
// like names, which gzip can match. An optimizing compiler follows values and not variables, so it makes the same code.
import ts from 'typescript';

/** The temporaries of inline-arithmetic.ts start at this place, so that what it writes out is alike in all functions. */
const FIRST_TEMPORARY = 6;
const TEMPORARY = /^\$\d+$/;

interface Local {
  /** A parameter or a variable's declaration, with all else that it destructures. */
  readonly declaration: ts.Node;
  readonly uses: ts.Identifier[];
  /** Its live range, in the text. */
  readonly start: number;
  end: number;
  isCaptured: boolean;
}

function ownerOf(node: ts.Node): ts.Node | undefined {
  return ts.findAncestor(node.parent, (outer) => ts.isFunctionLike(outer) || ts.isClassLike(outer));
}

function declarationOf(node: ts.Identifier, checker: ts.TypeChecker): ts.Node | undefined {
  const { parent } = node;
  const { name, propertyName, label } = parent as { name?: ts.Node; propertyName?: ts.Node; label?: ts.Node };
  const declares = ts.isVariableDeclaration(parent) || ts.isParameter(parent) || ts.isBindingElement(parent);
  if (declares && name === node) return parent;
  if ([name, propertyName, label].includes(node) && !ts.isShorthandPropertyAssignment(parent)) return undefined;
  return checker.resolveName(node.text, node, ts.SymbolFlags.Value, true)?.valueDeclaration;
}

/** By function. */
function localsIn(source: ts.SourceFile): Map<ts.Node, Map<ts.Node, Local>> {
  const options = { noLib: true, noResolve: true, types: [] };
  const host = { ...ts.createCompilerHost(options), getSourceFile: () => source };
  const checker = ts.createProgram([source.fileName], options, host).getTypeChecker();
  const byOwner = new Map<ts.Node, Map<ts.Node, Local>>();
  const visit = (node: ts.Node): void => {
    node.forEachChild(visit);
    const named = ts.isIdentifier(node) ? declarationOf(node, checker) : undefined;
    const owner = named && ownerOf(named);
    if (!named || !owner) return;
    const locals = byOwner.get(owner) ?? new Map<ts.Node, Local>();
    const declaration = ts.isBindingElement(named) ? ts.walkUpBindingElementsAndPatterns(named) : named;
    // A pattern may write before all of its source has been read.
    const start = declaration === named ? declaration.end : declaration.pos;
    const local = locals.get(named) ?? { declaration, uses: [], start, end: declaration.end + 1, isCaptured: false };
    byOwner.set(owner, locals.set(named, local));
    local.uses.push(node as ts.Identifier);
    local.isCaptured ||= ownerOf(node) !== owner;
    local.end = Math.max(local.end, node.end);
    // What comes into a loop is needed in every round.
    for (let outer = node; outer !== owner; outer = outer.parent)
      if (ts.isIterationStatement(outer, false) && outer.statement.pos >= declaration.end)
        local.end = Math.max(local.end, outer.end);
  };
  visit(source);
  return byOwner;
}

class Sharer {
  private readonly source: ts.SourceFile;
  private readonly names = new Map<ts.Node, string>();
  /** Declarations that become assignments, and what the bodies of functions declare instead. */
  private readonly hoisted = new Set<ts.Node>();
  private readonly prologues = new Map<ts.Node, string>();

  constructor(code: string) {
    this.source = ts.createSourceFile('chunk.ts', code, ts.ScriptTarget.Latest, true);
    for (const [owner, locals] of localsIn(this.source)) {
      const { body } = owner as ts.FunctionLikeDeclaration;
      if (body && ts.isBlock(body)) this.allocate(body, [...locals.values()]);
    }
  }

  run(): string {
    return this.print(this.source);
  }

  /** Linear scan. Parameters come first, and are used again too. */
  private allocate(body: ts.Block, locals: readonly Local[]): void {
    const captured = new Set(
      locals.filter(({ isCaptured }) => isCaptured).map(({ declaration }) => declaration.parent),
    );
    const parameters = locals.filter(({ declaration }) => ts.isParameter(declaration));
    const variables = locals.filter(
      ({ declaration: { parent } }) =>
        ts.isVariableDeclarationList(parent) && parent.flags & ts.NodeFlags.BlockScoped && !captured.has(parent),
    );
    /** For each place, where it is next free. */
    const ends: number[] = [];
    const give = (local: Local, place: number, end: number): void => {
      ends[place] = end;
      if (!local.isCaptured) for (const use of local.uses) this.names.set(use, `$v${place}`);
    };
    for (const local of parameters) give(local, ends.length, local.isCaptured ? Infinity : local.end);
    for (const local of variables.sort((first, second) => first.start - second.start)) {
      const isTemporary = TEMPORARY.test(local.uses[0].text);
      let place = isTemporary ? FIRST_TEMPORARY : 0;
      while (ends[place] > local.start || (isTemporary && place < parameters.length)) place++;
      give(local, place, isTemporary ? Infinity : local.end);
      this.hoisted.add(local.declaration.parent);
    }
    const declared = Array.from(ends, (_, place) => `$v${place}`).slice(parameters.length);
    if (declared.length > 0) this.prologues.set(body, `let ${declared.join(', ')};`);
  }

  private print(node: ts.Node): string {
    const [name, { parent }] = [this.names.get(node), node];
    if (name) {
      const isKey =
        ts.isBindingElement(parent) && ts.isObjectBindingPattern(parent.parent) && parent.getChildAt(0) === node;
      return isKey || ts.isShorthandPropertyAssignment(parent) ? `${node.getText()}: ${name}` : name;
    }
    if (this.prologues.has(node)) return `{\n\t${this.prologues.get(node)}${this.printChildren(node).slice(1)}`;
    if (!this.hoisted.has(node)) return this.printChildren(node);
    const { declarations } = node as ts.VariableDeclarationList;
    if (ts.isForOfStatement(parent) || ts.isForInStatement(parent)) return this.print(declarations[0].name);
    return declarations.flatMap((declaration) => this.assignmentsOf(declaration)).join(', ');
  }

  private assignmentsOf(declaration: ts.VariableDeclaration): string[] {
    const { name, initializer } = declaration;
    if (!initializer) return TEMPORARY.test(name.getText()) ? [] : [`${this.print(name)} = void 0`];
    const isPlain = (element: ts.BindingElement): boolean => /^([\w$]+: )?[\w$]+$/.test(element.getText());
    if (ts.isArrayBindingPattern(name) && ts.isArrayLiteralExpression(initializer)) {
      const { elements } = initializer;
      const isFlat = name.elements.every((element) => ts.isBindingElement(element) && isPlain(element));
      if (isFlat && elements.length === name.elements.length && !elements.some(ts.isSpreadElement))
        return name.elements.map((element, index) => `${this.print(element)} = ${this.print(elements[index])}`);
    }
    const isRepeatable =
      /^[\w$]+$/.test(initializer.getText()) || (!ts.isIdentifier(name) && name.elements.length === 1);
    if (!ts.isObjectBindingPattern(name) || !isRepeatable || !name.elements.every(isPlain))
      return [`(${this.printChildren(declaration)})`];
    return name.elements.map(
      (element) =>
        `${this.names.get(element.name)} = (${this.print(initializer)}).${(element.propertyName ?? element.name).getText()}`,
    );
  }

  private printChildren(node: ts.Node): string {
    let [text, position] = ['', node.getStart()];
    node.forEachChild((child) => {
      text += this.source.text.slice(position, child.getStart()) + this.print(child);
      position = child.end;
    });
    return text + this.source.text.slice(position, node.end);
  }
}

export function shareLocals(code: string): string {
  return new Sharer(code).run();
}
