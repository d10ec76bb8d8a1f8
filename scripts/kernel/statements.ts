// Translates a function's body.
import ts from 'typescript';
import { type Cell, type Instruction, isConstant, isPrimitive, NOTHING, numberConstant, type Operand } from './code.js';
import { at, evaluate, evaluateCondition } from './expressions.js';
import type { Frame } from './frame.js';
import { readMember } from './members.js';

/** A counted loop is written out if it has no more rounds than this, and they come to no more instructions. */
const MAX_UNROLLED_ROUNDS = 6;
const MAX_UNROLLED_SIZE = 600;

export type Callable = ts.FunctionDeclaration | ts.MethodDeclaration | ts.GetAccessorDeclaration;

/** Gives the function's result. */
export function translateBody(frame: Frame, { parameters, body }: Callable, operands: readonly Operand[]): Operand {
  parameters.forEach(({ name, initializer }, index) => {
    const given = operands[index] ?? NOTHING;
    bind(frame, name, initializer ? withDefault(frame, given, initializer) : given);
  });
  frame.writer.block((exit) => {
    frame.exit = exit;
    translate(frame, body);
  });
  return frame.writer.meet(frame.returns);
}

function withDefault(frame: Frame, given: Operand, initializer: ts.Expression): Operand {
  if (isPrimitive(given.type)) return given;
  return frame.writer.branch(
    given,
    () => given,
    () => evaluate(frame, initializer),
  );
}

function bind(frame: Frame, name: ts.BindingName, value: Operand): void {
  if (ts.isArrayBindingPattern(name)) throw new Error('it takes an array apart');
  if (ts.isObjectBindingPattern(name)) {
    for (const { name: inner, propertyName = inner, initializer } of name.elements) {
      const member = readMember(frame, value, propertyName.getText());
      bind(frame, inner, initializer ? withDefault(frame, member, initializer) : member);
    }
  } else if (ts.getCombinedNodeFlags(name.parent) & ts.NodeFlags.Let) {
    const type = value.type === 'undefined' ? frame.compiler.classes.typeOf(name) : value.type;
    const variable: Cell = { type, isVariable: true };
    if (value.type !== 'undefined' || type !== 'number') frame.writer.assign(variable, value);
    frame.locals.set(name.parent, variable);
  } else frame.locals.set(name.parent, value);
}

function declare(frame: Frame, { declarations }: ts.VariableDeclarationList): void {
  for (const { name, initializer } of declarations) {
    if (ts.isArrayBindingPattern(name) && initializer && ts.isArrayLiteralExpression(initializer)) {
      name.elements.forEach((element, index) => {
        bind(frame, (element as ts.BindingElement).name, evaluate(frame, initializer.elements[index]));
      });
    } else bind(frame, name, initializer ? evaluate(frame, initializer) : NOTHING);
  }
}

function translate(frame: Frame, node: ts.Statement | undefined): undefined {
  const { writer } = frame;
  if (!node || writer.hasLeft) return;
  at(node, () => {
    if (ts.isBlock(node)) for (const statement of node.statements) translate(frame, statement);
    else if (ts.isVariableStatement(node)) declare(frame, node.declarationList);
    else if (ts.isExpressionStatement(node)) evaluate(frame, node.expression);
    else if (ts.isIfStatement(node)) {
      const condition = evaluateCondition(frame, node.expression);
      writer.branch(
        condition,
        () => translate(frame, node.thenStatement),
        () => translate(frame, node.elseStatement),
      );
    } else if (ts.isReturnStatement(node)) {
      const value = node.expression ? evaluate(frame, node.expression) : NOTHING;
      frame.returns.push({ body: writer.body, value });
      writer.leave(frame.exit as Instruction);
    } else if (ts.isBreakStatement(node) && frame.loop && !node.label) writer.leave(frame.loop.whole);
    else if (ts.isContinueStatement(node) && frame.loop && !node.label) writer.leave(frame.loop.round);
    else if (ts.isForStatement(node) || ts.isWhileStatement(node) || ts.isDoStatement(node)) translateLoop(frame, node);
    else if (!ts.isEmptyStatement(node)) throw new Error(`it has no translation for a ${ts.SyntaxKind[node.kind]}`);
  });
}

function translateRound(frame: Frame, whole: Instruction, body: ts.Statement): void {
  const outer = frame.loop;
  frame.writer.block((round) => {
    frame.loop = { whole, round };
    translate(frame, body);
  });
  frame.loop = outer;
}

function translateLoop(frame: Frame, node: ts.ForStatement | ts.WhileStatement | ts.DoStatement): void {
  const { writer } = frame;
  const { initializer, condition, incrementor } = ts.isForStatement(node)
    ? node
    : ({ condition: node.expression } as Partial<ts.ForStatement>);
  writer.block((whole) => {
    if (ts.isForStatement(node) && unroll(frame, node, whole)) return;
    if (initializer && ts.isVariableDeclarationList(initializer)) declare(frame, initializer);
    else if (initializer) evaluate(frame, initializer);
    const test = (): void => {
      if (condition)
        writer.branch(
          evaluateCondition(frame, condition),
          () => undefined,
          () => void writer.leave(whole),
        );
    };
    // V8 moves work out of a loop only if every round does it. With the test first, it even moves work in.
    if (!ts.isDoStatement(node)) test();
    if (writer.hasLeft) return;
    writer.loop(() => {
      translateRound(frame, whole, node.statement);
      if (incrementor) evaluate(frame, incrementor);
      test();
    });
  });
}

/** Writes out a short loop of the form `for (let counter = first; counter < end; counter++)`, and says if it did. */
function unroll(
  frame: Frame,
  { initializer, condition, incrementor, statement }: ts.ForStatement,
  whole: Instruction,
): boolean {
  const { writer, compiler } = frame;
  if (!initializer || !ts.isVariableDeclarationList(initializer) || initializer.declarations.length > 1) return false;
  const [counter] = initializer.declarations;
  const name = counter.name.getText();
  const isCounted = incrementor?.getText() === `${name}++` && condition?.getText().startsWith(`${name} < `);
  if (!isCounted || !condition || !ts.isBinaryExpression(condition) || condition.left.getText() !== name) return false;
  if (
    !counter.initializer ||
    new RegExp(`\\b${name}(\\+\\+|--| [-+|]?= )|(\\+\\+|--)${name}\\b`).test(statement.getText())
  )
    return false;
  const [first, end] = [counter.initializer, condition.right].map(
    (bound) => writer.aside(() => evaluate(frame, bound)).value,
  );
  if (!isConstant(first) || !isConstant(end) || Number(end.value) - Number(first.value) > MAX_UNROLLED_ROUNDS)
    return false;
  const returnCount = frame.returns.length;
  const { body } = writer.aside(() => {
    for (let count = Number(first.value); count < Number(end.value); count++) {
      frame.locals.set(counter, numberConstant(count));
      translateRound(frame, whole, statement);
    }
    return undefined;
  });
  const isShort = compiler.sizeOf(body) <= MAX_UNROLLED_SIZE;
  if (isShort) writer.body.push(...body);
  else frame.returns.length = returnCount;
  return isShort;
}
