// Lowers expressions to the IR. Each gives the operand that holds its value.
import ts from 'typescript';
import { constantOf } from './classes.js';
import type { Frame } from './frame.js';
import {
  isConstant,
  isPrimitive,
  isPure,
  numberConstant,
  type Operand,
  type PureOperation,
  type Register,
  UNDEFINED,
} from './ir.js';
import { callMethod, checkFits, elementLValue, type LValue, memberLValue } from './members.js';

const ARITHMETIC: Record<string, PureOperation | undefined> = {
  '+': 'add',
  '-': 'subtract',
  '*': 'multiply',
  '/': 'divide',
  '%': 'remainder',
  '&': 'and',
  '|': 'or',
  '^': 'xor',
  '<<': 'shiftLeft',
  '>>': 'shiftRight',
  '>>>': 'shiftUnsigned',
};

export function evaluate(frame: Frame, node: ts.Expression): Operand {
  return frame.builder.at(node, () => {
    if (ts.isNumericLiteral(node)) return numberConstant(Number(node.text));
    if (node.kind === ts.SyntaxKind.TrueKeyword) return constantOf(true);
    if (node.kind === ts.SyntaxKind.FalseKeyword) return constantOf(false);
    if (node.kind === ts.SyntaxKind.ThisKeyword) return frame.self;
    if (ts.isParenthesizedExpression(node) || ts.isSatisfiesExpression(node)) return evaluate(frame, node.expression);
    if (ts.isAsExpression(node)) return evaluateCast(frame, node);
    if (ts.isBinaryExpression(node)) return evaluateBinary(frame, node);
    if (ts.isPrefixUnaryExpression(node) || ts.isPostfixUnaryExpression(node)) return evaluateUnary(frame, node);
    if (ts.isCallExpression(node)) return evaluateCall(frame, node);
    if (!ts.isConditionalExpression(node)) return lvalueOf(frame, node).get();
    return frame.builder.branch(
      evaluateCondition(frame, node.condition),
      () => evaluate(frame, node.whenTrue),
      () => evaluate(frame, node.whenFalse),
    );
  });
}

/** A cast changes nothing, unless it goes by way of `unknown`: then it reads the same address as another type. */
function evaluateCast(frame: Frame, node: ts.AsExpression): Operand {
  const value = evaluate(frame, node.expression);
  const isForced = ts.isAsExpression(node.expression) && node.expression.type.kind === ts.SyntaxKind.UnknownKeyword;
  return isForced ? frame.builder.compute('copy', frame.compiler.classes.typeOf(node), [value]) : value;
}

function asCondition(frame: Frame, value: Operand): Operand {
  return value.type === 'number'
    ? not(frame, frame.builder.compute('equal', 'boolean', [value, numberConstant(0)]))
    : value;
}

/** A boolean, or an object that may be undefined. */
export function evaluateCondition(frame: Frame, node: ts.Expression): Operand {
  if (ts.isParenthesizedExpression(node)) return evaluateCondition(frame, node.expression);
  const operator = ts.isBinaryExpression(node) ? node.operatorToken.getText() : '';
  if (ts.isBinaryExpression(node) && (operator === '&&' || operator === '||')) {
    const right = (): Operand => asBoolean(frame, evaluateCondition(frame, node.right));
    const shortCircuit = (): Operand => constantOf(operator === '||');
    const left = evaluateCondition(frame, node.left);
    return operator === '&&'
      ? frame.builder.branch(left, right, shortCircuit)
      : frame.builder.branch(left, shortCircuit, right);
  }
  return asCondition(frame, evaluate(frame, node));
}

function not({ builder }: Frame, value: Operand): Operand {
  return builder.compute('not', 'boolean', [value]);
}

/** In a word, 0, false and undefined look alike. */
function equal({ builder }: Frame, left: Operand, right: Operand): Operand {
  const areUnlike = left.type !== right.type && (isPrimitive(left.type) || isPrimitive(right.type));
  return areUnlike ? constantOf(false) : builder.compute('equal', 'boolean', [left, right]);
}

function asBoolean(frame: Frame, value: Operand): Operand {
  return value.type === 'boolean' ? value : not(frame, not(frame, value));
}

function lvalueOf(frame: Frame, node: ts.Expression): LValue {
  if (ts.isPropertyAccessExpression(node) && !node.questionDotToken)
    return memberLValue(frame, evaluate(frame, node.expression), node.name.text);
  if (ts.isElementAccessExpression(node))
    return elementLValue(frame, evaluate(frame, node.expression), evaluate(frame, node.argumentExpression));
  if (!ts.isIdentifier(node)) throw new Error(`it has no translation for a ${ts.SyntaxKind[node.kind]}`);
  if (node.text === 'undefined') return readOnly(UNDEFINED);
  const declaration = frame.compiler.sources.declarationOf(node) as ts.NamedDeclaration;
  const local = frame.locals.get(declaration) as Register | undefined;
  if (!local) return globalLValue(frame, declaration);
  if (!local.isVariable) return readOnly(local);
  return {
    get: () => frame.builder.compute('copy', local.type, [local]),
    set: (value) => frame.builder.assign(local, checkFits(value, local.type)),
  };
}

function globalLValue(frame: Frame, declaration: ts.NamedDeclaration): LValue {
  const { sources } = frame.compiler;
  if (ts.getCombinedNodeFlags(declaration) & ts.NodeFlags.Const)
    return readOnly(constantOf(sources.valueOf(declaration)));
  if (!ts.isVariableDeclaration(declaration)) throw new Error('it has no functions or classes as values');
  const box = frame.compiler.boxOf(declaration);
  return memberLValue(frame, constantOf(box), Object.keys(box)[0]);
}

function readOnly(value: Operand): LValue {
  return {
    get: () => value,
    set() {
      throw new Error('it assigns to a parameter');
    },
  };
}

function evaluateUnary(frame: Frame, node: ts.PrefixUnaryExpression | ts.PostfixUnaryExpression): Operand {
  const { builder } = frame;
  const operator = ts.tokenToString(node.operator);
  if (operator === '!') return not(frame, evaluateCondition(frame, node.operand));
  if (operator === '-') return builder.compute('negate', 'number', [evaluate(frame, node.operand)]);
  if (operator === '~') return builder.compute('xor', 'number', [evaluate(frame, node.operand), numberConstant(-1)]);
  if (operator === '+') throw new Error('it has no + before a value');
  const place = lvalueOf(frame, node.operand);
  const previous = place.get();
  const next = builder.compute('add', 'number', [previous, numberConstant(operator === '++' ? 1 : -1)]);
  place.set(next);
  return ts.isPrefixUnaryExpression(node) ? next : previous;
}

export function isAssignment({ operatorToken: { kind } }: ts.BinaryExpression): boolean {
  return kind >= ts.SyntaxKind.FirstAssignment && kind <= ts.SyntaxKind.LastAssignment;
}

function evaluateBinary(frame: Frame, node: ts.BinaryExpression): Operand {
  const operator = node.operatorToken.getText();
  const right = (): Operand => evaluate(frame, node.right);
  if (!isAssignment(node)) return combine(frame, operator, evaluate(frame, node.left), right);
  const place = lvalueOf(frame, node.left);
  const assign = (value: Operand): Operand => {
    place.set(value);
    return value;
  };
  if (operator === '=') return assign(right());
  if (/^(&&|\|\||\?\?)=$/.test(operator))
    return combine(frame, operator.slice(0, -1), place.get(), () => assign(right()));
  return assign(combine(frame, operator.slice(0, -1), place.get(), right));
}

function combine(frame: Frame, operator: string, left: Operand, evaluateRight: () => Operand): Operand {
  const { builder } = frame;
  const shortCircuit = (): Operand => (left.type === 'boolean' ? constantOf(operator !== '&&') : left);
  if (operator === '??' && isPrimitive(left.type)) return left;
  if (operator === '&&')
    return builder.branch(asCondition(frame, left), evaluateRight, () =>
      isPrimitive(left.type) ? shortCircuit() : UNDEFINED,
    );
  if (operator === '||' || operator === '??')
    return builder.branch(asCondition(frame, left), shortCircuit, evaluateRight);
  const right = evaluateRight();
  if (operator === ',') return right;
  if (operator === '<') return builder.compute('less', 'boolean', [left, right]);
  if (operator === '>') return builder.compute('less', 'boolean', [right, left]);
  if (operator === '<=') return builder.compute('lessOrEqual', 'boolean', [left, right]);
  if (operator === '>=') return builder.compute('lessOrEqual', 'boolean', [right, left]);
  if (operator === '===') return equal(frame, left, right);
  if (operator === '!==') return not(frame, equal(frame, left, right));
  if (operator === '|' && isConstant(right) && right.value === 0) return builder.compute('toInteger', 'number', [left]);
  const operation = ARITHMETIC[operator];
  if (!operation || left.type !== 'number' || right.type !== 'number')
    throw new Error(`it has no ${operator} for a ${left.type} and a ${right.type}`);
  return builder.compute(operation, 'number', [left, right]);
}

function evaluateCall(frame: Frame, { expression: callee, arguments: given }: ts.CallExpression): Operand {
  const { compiler, builder } = frame;
  const operands = (): Operand[] => given.map((argument) => evaluate(frame, argument));
  if (!ts.isPropertyAccessExpression(callee)) {
    const declaration = compiler.sources.declarationOf(callee);
    if (!declaration || !ts.isFunctionDeclaration(declaration)) throw new Error('it calls only declared functions');
    return compiler.call(frame, declaration, UNDEFINED, operands());
  }
  const name = callee.name.text;
  if (callee.expression.getText() === 'Math') {
    const operation = name as PureOperation;
    if (!isPure(operation)) throw new Error(`it has no Math.${name}`);
    const [first, ...rest] = operands();
    if (rest.length === 0) return builder.compute(operation, 'number', [first]);
    return rest.reduce((result, next) => builder.compute(operation, 'number', [result, next]), first);
  }
  const owner = evaluate(frame, callee.expression);
  const call = (): Operand => callMethod(frame, owner, name, operands());
  return callee.questionDotToken ? builder.branch(owner, call) : call();
}
