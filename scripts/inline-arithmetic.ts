// A build step that writes out each call of a function marked @inline.
//
// V8 boxes a number past 31 bits whenever it crosses a call, and inlines only up to a budget, and only calls that are
// often made. The arithmetic helpers pass such numbers all the time, so leaving them to V8 fills a step with garbage.
// Each call that is written out adds to the bundle, so a long helper is marked only if that spares garbage.
// A marked function must be `const` declarations and one `return`; a call becomes a comma expression over temporaries.
import ts from 'typescript';
import { namesDeclaredIn } from './declared-names.js';

/**
 * A minifier names a function's variables in order. With unused ones up to this place, the temporaries of most functions
 * get the same names, so that what is written out compresses better.
 */
const FIRST_TEMPORARY = 6;

interface Macro {
  readonly parameters: readonly string[];
  readonly locals: readonly (readonly [name: string, value: ts.Expression])[];
  readonly result: ts.Expression;
}

/** What is known while one function's body is rewritten. */
interface Scope {
  /** Names declared here or around here, which would hide those of the module. */
  readonly hidden: ReadonlySet<string>;
  temporaryCount: number;
}

type Bindings = ReadonlyMap<string, string>;

function macroOf(declaration: ts.FunctionDeclaration): Macro {
  const statements = [...(declaration.body?.statements ?? [])];
  const last = statements.pop();
  if (!last || !ts.isReturnStatement(last) || !last.expression || !statements.every(ts.isVariableStatement)) {
    throw new Error(`${declaration.name?.text} is marked @inline, but is more than declarations and a return.`);
  }
  return {
    parameters: declaration.parameters.map(({ name }) => name.getText()),
    locals: statements
      .flatMap(({ declarationList }) => declarationList.declarations)
      .map(({ name, initializer }) => [name.getText(), initializer as ts.Expression]),
    result: last.expression,
  };
}

function isReference(node: ts.Node): node is ts.Identifier {
  return ts.isIdentifier(node) && !(ts.isPropertyAccessExpression(node.parent) && node.parent.name === node);
}

class Inliner {
  private readonly source: ts.SourceFile;
  private readonly macros = new Map<string, Macro>();

  constructor(code: string) {
    this.source = ts.createSourceFile('chunk.js', code, ts.ScriptTarget.Latest, true, ts.ScriptKind.JS);
    for (const statement of this.source.statements.filter(ts.isFunctionDeclaration)) {
      const isMarked = ts.getJSDocTags(statement).some(({ tagName }) => tagName.text === 'inline');
      if (isMarked && statement.name) this.macros.set(statement.name.text, macroOf(statement));
    }
  }

  run(): string {
    return this.source.text.slice(0, this.source.getStart()) + this.print(this.source, undefined, undefined, 0);
  }

  /** `bindings` is set within a macro's body. Temporaries from `depth` upward are free. */
  private print(node: ts.Node, scope: Scope | undefined, bindings: Bindings | undefined, depth: number): string {
    if (bindings && isReference(node)) {
      if (!bindings.has(node.text) && scope?.hidden.has(node.text))
        throw new Error(`A local ${node.text} hides the one that an @inline function uses.`);
      return bindings.get(node.text) ?? node.text;
    }
    if (scope && ts.isCallExpression(node) && ts.isIdentifier(node.expression)) {
      const macro = this.macros.get(node.expression.text);
      if (macro && (bindings || !scope.hidden.has(node.expression.text)))
        return this.expand(macro, node, scope, bindings, depth);
    }
    if (ts.isBlock(node) && ts.isFunctionLike(node.parent)) {
      const inner = { hidden: new Set([...(scope?.hidden ?? []), ...namesDeclaredIn(node.parent)]), temporaryCount: 0 };
      const body = this.printChildren(node, inner, undefined, 0);
      const temporaries = Array.from({ length: inner.temporaryCount }, (_, index) => `$${index}`);
      if (temporaries.length === 0) return body;
      const parameterCount = node.parent.parameters.flatMap((parameter) => namesDeclaredIn(parameter)).length;
      for (let place = parameterCount; place < FIRST_TEMPORARY; place++) temporaries.unshift(`$unused${place}`);
      return `{\n\tlet ${temporaries.join(', ')};${body.slice(1)}`;
    }
    // A function with no block has nowhere to declare temporaries, so its calls stay calls.
    const hasNoBlock = ts.isArrowFunction(node) && !ts.isBlock(node.body);
    return this.printChildren(node, hasNoBlock || ts.isParameter(node) ? undefined : scope, bindings, depth);
  }

  private printChildren(
    node: ts.Node,
    scope: Scope | undefined,
    bindings: Bindings | undefined,
    depth: number,
  ): string {
    let text = '';
    let position = node.getStart();
    node.forEachChild((child) => {
      if (child.getStart() < position) return;
      text += this.source.text.slice(position, child.getStart()) + this.print(child, scope, bindings, depth);
      position = child.end;
    });
    return text + this.source.text.slice(position, node.end);
  }

  private expand(
    macro: Macro,
    call: ts.CallExpression,
    scope: Scope,
    outer: Bindings | undefined,
    depth: number,
  ): string {
    const bindings = new Map<string, string>();
    const steps: string[] = [];
    const bind = (name: string, value: ts.Expression, context: Bindings | undefined): void => {
      const text = this.print(value, scope, context, depth + steps.length);
      // A literal, or a temporary that is already set, cannot change before it is used.
      const isSettled = ts.isNumericLiteral(value) || (context !== undefined && ts.isIdentifier(value));
      bindings.set(name, isSettled ? text : `$${depth + steps.length}`);
      if (!isSettled) steps.push(`${bindings.get(name)} = ${text}`);
      scope.temporaryCount = Math.max(scope.temporaryCount, depth + steps.length);
    };
    macro.parameters.forEach((name, index) => {
      bind(name, call.arguments[index], outer);
    });
    for (const [name, value] of macro.locals) bind(name, value, bindings);
    return `(${[...steps, this.print(macro.result, scope, bindings, depth + steps.length)].join(', ')})`;
  }
}

export function inlineArithmetic(code: string): string {
  return code.includes('@inline') ? new Inliner(code).run() : code;
}
