// A build step that writes out each call of a function marked @inline.
//
// V8 boxes a number past 31 bits whenever it crosses a call, and inlines only up to a budget, and only calls that are
// often made. The arithmetic helpers pass such numbers all the time, so leaving them to V8 fills a step with garbage.
// Each call that is written out adds to the bundle, so a long helper is marked only if that spares garbage.
// A marked function must be `const` declarations and one `return`, and change nothing. A call becomes a comma expression over temporaries.
// An argument needs none if it cannot change, or if it is used once and nothing can tell when it is worked out.
import ts from 'typescript';
import { namesDeclaredIn } from './declared-names.js';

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

/** A macro's parameter or local: a name or a literal, or what writes it out with the temporaries from `depth` upward. */
type Binding = string | ((depth: number) => string);
type Bindings = ReadonlyMap<string, Binding>;

const LITERAL = /^\(?-?\(?-?[\d.][\w.+-]*\)*$/;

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

function nodesIn(node: ts.Node, nodes: ts.Node[] = []): ts.Node[] {
  nodes.push(node);
  node.forEachChild((child) => void nodesIn(child, nodes));
  return nodes;
}

function partsOf({ locals, result }: Macro): ts.Node[] {
  return [...locals.map(([, value]) => value), result].flatMap((part) => nodesIn(part));
}

function isWrite(node: ts.Node): boolean {
  const { PlusPlusToken, MinusMinusToken, FirstAssignment, LastAssignment } = ts.SyntaxKind;
  if (ts.isPrefixUnaryExpression(node) || ts.isPostfixUnaryExpression(node))
    return node.operator === PlusPlusToken || node.operator === MinusMinusToken;
  return node.kind >= FirstAssignment && node.kind <= LastAssignment;
}

/** Whether a part of a macro may be passed over. */
function isConditional({ parent, pos }: ts.Node): boolean {
  if (!ts.isExpression(parent)) return false;
  const branches =
    ts.isConditionalExpression(parent) ||
    (ts.isBinaryExpression(parent) && /^(&&|\|\||\?\?)$/.test(parent.operatorToken.getText()));
  return (branches && pos > parent.pos) || isConditional(parent);
}

function isUsedOnce(macro: Macro, name: string): boolean {
  const uses = partsOf(macro).filter((node) => isReference(node) && node.text === name);
  return uses.length === 1 && !isConditional(uses[0]);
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
      const binding = bindings.get(node.text) ?? node.text;
      return typeof binding === 'string' ? binding : `(${binding(depth)})`;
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

  /** Whether any of these calls a function that is neither a macro nor of `Math`. */
  private mayWrite(nodes: readonly ts.Node[]): boolean {
    const callees = nodes.filter(ts.isCallOrNewExpression).map(({ expression }) => expression.getText());
    return callees.some((callee) => !callee.startsWith('Math.') && !this.macros.has(callee));
  }

  /** Whether it, or a macro that it calls, reads a field or an element of an argument. */
  private readsMemory(macro: Macro): boolean {
    return partsOf(macro).some((node) => {
      const callee = ts.isCallExpression(node) && this.macros.get(node.expression.getText());
      if (callee) return this.readsMemory(callee);
      const isAccess = ts.isPropertyAccessExpression(node) || ts.isElementAccessExpression(node);
      return isAccess && macro.parameters.includes(node.expression.getText());
    });
  }

  private expand(
    macro: Macro,
    call: ts.CallExpression,
    scope: Scope,
    outer: Bindings | undefined,
    depth: number,
  ): string {
    const bindings = new Map<string, Binding>();
    const steps: string[] = [];
    const writes = nodesIn(call).some(isWrite);
    const isSettled = (value: ts.Expression, context: Bindings | undefined): boolean => {
      if (!ts.isIdentifier(value)) return LITERAL.test(value.getText());
      return context ? typeof context.get(value.text) === 'string' : !writes && scope.hidden.has(value.text);
    };
    const unsettled = call.arguments.filter((value) => !isSettled(value, outer));
    const mayMove = !writes && (!this.mayWrite(nodesIn(call)) || (unsettled.length === 1 && !this.readsMemory(macro)));
    const bind = (name: string, value: ts.Expression, context: Bindings | undefined): void => {
      const printAt = (free: number): string => this.print(value, scope, context, free);
      if (isSettled(value, context)) bindings.set(name, printAt(depth).replace(/^-.*/, '($&)'));
      else if (mayMove && isUsedOnce(macro, name)) bindings.set(name, printAt);
      else {
        const temporary = `$${depth + steps.length}`;
        steps.push(`${temporary} = ${printAt(depth + steps.length)}`);
        bindings.set(name, temporary);
        scope.temporaryCount = Math.max(scope.temporaryCount, depth + steps.length);
      }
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
