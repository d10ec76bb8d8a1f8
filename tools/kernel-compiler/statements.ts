// Lowers statements to the IR.
import ts from 'typescript';
import { constantOf } from './classes.js';
import { evaluate, evaluateCondition } from './expressions.js';
import type { Frame } from './frame.js';
import {
  type Instruction,
  isConstant,
  isPrimitive,
  numberConstant,
  type Operand,
  type Register,
  UNDEFINED,
} from './ir.js';
import { isLaneCounter, lowerLaneLoop } from './lane-loop.js';
import { readMember } from './members.js';
import { SourceError } from './sources.js';

/** A counted loop is unrolled if it has no more iterations than this, and they come to no more instructions. */
const MAX_UNROLLED_ROUNDS = 6;
const MAX_UNROLLED_SIZE = 600;
/** In a lane loop, whose many live vectors would be spilled at the head of each round. */
const MAX_UNROLLED_SIZE_IN_LANES = 1200;

export type Callable = ts.FunctionDeclaration | ts.MethodDeclaration | ts.GetAccessorDeclaration;

/** Gives the function's result. */
export function lowerBody(frame: Frame, { parameters, body }: Callable, operands: readonly Operand[]): Operand {
  parameters.forEach(({ name, initializer }, index) => {
    const given = operands[index] ?? UNDEFINED;
    frame.builder.at(name, () => bind(frame, name, initializer ? withDefault(frame, given, initializer) : given));
  });
  frame.builder.block((exit) => {
    frame.exit = exit;
    lower(frame, body);
  });
  return frame.builder.phi(frame.returns);
}

function withDefault(frame: Frame, given: Operand, initializer: ts.Expression): Operand {
  if (isPrimitive(given.type)) return given;
  return frame.builder.branch(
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
    const variable: Register = { type, isVariable: true };
    if (value.type !== 'undefined' || type !== 'number') frame.builder.assign(variable, value);
    frame.locals.set(name.parent, variable);
  } else frame.locals.set(name.parent, value);
}

function declare(frame: Frame, { declarations }: ts.VariableDeclarationList): void {
  for (const { name, initializer } of declarations) {
    if (ts.isArrayBindingPattern(name) && initializer && ts.isArrayLiteralExpression(initializer)) {
      name.elements.forEach((element, index) => {
        bind(frame, (element as ts.BindingElement).name, evaluate(frame, initializer.elements[index]));
      });
    } else bind(frame, name, initializer ? evaluate(frame, initializer) : UNDEFINED);
  }
}

function lower(frame: Frame, node: ts.Statement | undefined): undefined {
  const { builder } = frame;
  if (!node || builder.isTerminated) return;
  builder.at(node, () => {
    if (ts.isBlock(node)) for (const statement of node.statements) lower(frame, statement);
    else if (ts.isVariableStatement(node)) declare(frame, node.declarationList);
    else if (ts.isExpressionStatement(node)) evaluate(frame, node.expression);
    else if (ts.isIfStatement(node)) {
      const condition = evaluateCondition(frame, node.expression);
      builder.branch(
        condition,
        () => lower(frame, node.thenStatement),
        () => lower(frame, node.elseStatement),
      );
    } else if (ts.isReturnStatement(node)) {
      const value = node.expression ? evaluate(frame, node.expression) : UNDEFINED;
      frame.returns.push({ body: builder.body, value });
      builder.jump(frame.exit as Instruction);
    } else if (ts.isBreakStatement(node) && frame.breakTarget && !node.label) builder.jump(frame.breakTarget);
    else if (ts.isContinueStatement(node) && frame.continueTarget && !node.label) builder.jump(frame.continueTarget);
    else if (ts.isSwitchStatement(node)) lowerSwitch(frame, node);
    else if (ts.isForStatement(node) || ts.isWhileStatement(node) || ts.isDoStatement(node)) lowerLoop(frame, node);
    else if (!ts.isEmptyStatement(node)) throw new Error(`it has no translation for a ${ts.SyntaxKind[node.kind]}`);
  });
}

/** The labels that share a list of statements. */
interface SwitchArm {
  readonly labels: readonly Operand[];
  readonly isDefault: boolean;
  readonly statements: readonly ts.Statement[];
}

function endsInJump(node: ts.Statement | undefined): boolean {
  if (!node) return false;
  if (ts.isBlock(node)) return endsInJump(node.statements.at(-1));
  if (ts.isIfStatement(node)) return endsInJump(node.thenStatement) && endsInJump(node.elseStatement);
  return ts.isBreakOrContinueStatement(node) || ts.isReturnStatement(node) || ts.isThrowStatement(node);
}

function armsOf(frame: Frame, clauses: readonly ts.CaseOrDefaultClause[]): SwitchArm[] {
  const arms: SwitchArm[] = [];
  let [labels, isDefault] = [[] as Operand[], false];
  for (const clause of clauses) {
    const { statements } = clause;
    if (ts.isCaseClause(clause)) {
      const label = evaluate(frame, clause.expression);
      if (!isConstant(label) || label.type !== 'number')
        throw new SourceError(clause, 'a case is not a constant number');
      labels.push(label);
    } else isDefault = true;
    if (clause !== clauses.at(-1)) {
      if (statements.length === 0) continue;
      if (!endsInJump(statements.at(-1))) throw new SourceError(clause, 'a case falls through to the next');
    }
    arms.push({ labels, isDefault, statements });
    [labels, isDefault] = [[], false];
  }
  return arms;
}

/** Whether some code, before any branch, uses a value of type `never`, as a check for exhaustiveness does. */
function usesNever(checker: ts.TypeChecker, node: ts.Node): boolean {
  const isBranch =
    ts.isIfStatement(node) ||
    ts.isSwitchStatement(node) ||
    ts.isIterationStatement(node, false) ||
    ts.isConditionalExpression(node) ||
    ts.isBinaryExpression(node);
  if (isBranch) return false;
  if (ts.isBlock(node)) return node.statements.length > 0 && usesNever(checker, node.statements[0]);
  const isValue = ts.isIdentifier(node) || ts.isPropertyAccessExpression(node);
  if (isValue && checker.getTypeAtLocation(node).flags & ts.TypeFlags.Never) return true;
  return node.forEachChild((child) => usesNever(checker, child)) ?? false;
}

/** A chain of comparisons, in the order of the cases. */
function lowerSwitch(frame: Frame, node: ts.SwitchStatement): void {
  const { builder, compiler, breakTarget } = frame;
  const value = evaluate(frame, node.expression);
  if (value.type !== 'number') throw new Error(`it has no switch on a ${value.type}`);
  const arms = armsOf(frame, node.caseBlock.clauses);
  const lowerAll = (statements: readonly ts.Statement[]): void => {
    for (const statement of statements) lower(frame, statement);
  };
  const matches = ([label, ...others]: readonly Operand[]): Operand => {
    const isEqual = builder.compute('equal', 'boolean', [value, label]);
    return others.length === 0
      ? isEqual
      : builder.branch(
          isEqual,
          () => constantOf(true),
          () => matches(others),
        );
  };
  builder.block((whole) => {
    frame.breakTarget = whole;
    for (const { labels, statements } of arms) {
      if (labels.length === 0 || builder.isTerminated) continue;
      builder.branch(matches(labels), () => {
        lowerAll(statements);
        if (!builder.isTerminated) builder.jump(whole);
        return undefined;
      });
    }
    const otherwise = arms.find(({ isDefault }) => isDefault)?.statements ?? [];
    if (otherwise.length === 0 || !usesNever(compiler.sources.checker, otherwise[0])) lowerAll(otherwise);
    else if (!builder.isTerminated) builder.emit('unreachable', []);
  });
  frame.breakTarget = breakTarget;
}

function lowerIteration(frame: Frame, whole: Instruction, body: ts.Statement): void {
  const { breakTarget, continueTarget } = frame;
  frame.builder.block((iteration) => {
    frame.breakTarget = whole;
    frame.continueTarget = iteration;
    lower(frame, body);
  });
  Object.assign(frame, { breakTarget, continueTarget });
}

function lowerLoop(frame: Frame, node: ts.ForStatement | ts.WhileStatement | ts.DoStatement): void {
  const { builder } = frame;
  const { initializer, condition, incrementor } = ts.isForStatement(node)
    ? node
    : ({ condition: node.expression } as Partial<ts.ForStatement>);
  builder.block((whole) => {
    if (ts.isForStatement(node) && unroll(frame, node, whole)) return;
    if (initializer && ts.isVariableDeclarationList(initializer)) declare(frame, initializer);
    else if (initializer) evaluate(frame, initializer);
    const test = (): void => {
      if (condition)
        builder.branch(
          evaluateCondition(frame, condition),
          () => undefined,
          () => void builder.jump(whole),
        );
    };
    // V8 moves work out of a loop only if every iteration does it. With the test first, it even moves work in.
    if (!ts.isDoStatement(node)) test();
    if (builder.isTerminated) return;
    builder.loop(() => {
      lowerIteration(frame, whole, node.statement);
      if (incrementor) evaluate(frame, incrementor);
      test();
    });
  });
}

/** Unrolls a short loop of the form `for (let counter = first; counter < end; counter++)`, or makes lanes of it. Says if it did. */
function unroll(
  frame: Frame,
  { initializer, condition, incrementor, statement }: ts.ForStatement,
  whole: Instruction,
): boolean {
  const { builder, compiler } = frame;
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
    (bound) => builder.capture(() => evaluate(frame, bound)).value,
  );
  if (!isConstant(first) || !isConstant(end)) return false;
  if (isLaneCounter(counter) && first.value === 0 && !builder.laneScratch) {
    if (compiler.usesLanes)
      lowerLaneLoop(frame, counter, Number(end.value), () => lowerIteration(frame, whole, statement));
    return compiler.usesLanes;
  }
  if (Number(end.value) - Number(first.value) > MAX_UNROLLED_ROUNDS) return false;
  if (builder.isCold && !builder.laneScratch) return false;
  const returnCount = frame.returns.length;
  const { body } = builder.capture(() => {
    for (let count = Number(first.value); count < Number(end.value); count++) {
      frame.locals.set(counter, numberConstant(count));
      lowerIteration(frame, whole, statement);
    }
    return undefined;
  });
  const isShort = compiler.sizeOf(body) <= (builder.laneScratch ? MAX_UNROLLED_SIZE_IN_LANES : MAX_UNROLLED_SIZE);
  if (isShort) builder.body.push(...body);
  else frame.returns.length = returnCount;
  return isShort;
}
