// Turns functions into routines. A function gets a routine for each way in which it is called: each set of classes, and
// each of the engine's own objects, of which a kernel has only one. A short function is written out in its caller.
import ts from 'typescript';
import { Classes, constantOf } from './classes.js';
import {
  type Cell,
  type Instruction,
  instructionsIn,
  isConstant,
  NOTHING,
  type Operand,
  type Routine,
} from './code.js';
import { isAssignment } from './expressions.js';
import { Frame } from './frame.js';
import { SourceError, type Sources } from './sources.js';
import { type Callable, translateBody } from './statements.js';
import { Writer } from './writer.js';

/** In instructions. At 24 a step takes 6% longer; twice this gains 2% for 12 kB. */
const MAX_INLINED_SIZE = 60;
/** These come to nothing, or are part of a load or a store. */
const FREE_OPERATIONS = new Set(['block', 'copy', 'part', 'pointAt', 'leave', 'not']);

interface Instance {
  readonly routine: Routine;
  readonly isShort: boolean;
  /** What it returns: a constant, one of its parameters, or the routine's result. */
  readonly returned: Operand;
}

function hasTag(node: ts.Node, name: string): ts.JSDocTag | undefined {
  return ts.getJSDocTags(node).find(({ tagName }) => tagName.text === name);
}

function nameOf({ name, parent }: Callable): string {
  return `${ts.isClassDeclaration(parent) ? `${parent.name?.text}.` : ''}${name?.getText()}`;
}

/** The objects that a root holds for good, each with the names that lead to it. */
function fixturesOf(classes: Classes, root: object): Map<object, string[]> {
  const paths = new Map<object, string[]>([[root, []]]);
  for (const [owner, path] of paths) {
    for (const [name, value] of Object.entries(owner)) {
      const isPart = typeof value === 'object' && !ArrayBuffer.isView(value) && !Array.isArray(value);
      const isKept = owner.constructor === Object || classes.isReadonly(owner.constructor.name, name);
      if (isPart && isKept && !paths.has(value)) paths.set(value, [...path, name]);
    }
  }
  return paths;
}

/** The names of all properties that are assigned outside constructors. */
function assignedNames({ files }: Sources): Set<string> {
  const names = new Set<string>();
  const visit = (node: ts.Node): void => {
    if (ts.isBinaryExpression(node) && isAssignment(node) && ts.isPropertyAccessExpression(node.left))
      names.add(node.left.name.text);
    if (!ts.isConstructorDeclaration(node)) node.forEachChild(visit);
  };
  files.forEach(visit);
  return names;
}

export class Compiler {
  readonly sources: Sources;
  readonly classes: Classes;
  readonly fixtures: ReadonlyMap<object, string[]>;
  private readonly assignedNames: ReadonlySet<string>;
  private readonly substitutes = new Map<string, Callable>();
  private readonly instances = new Map<Callable, Map<string, Instance | undefined>>();
  private readonly holders = new Map<ts.Node, object>();
  private entries: readonly Callable[] = [];
  private routineCount = 0;

  constructor(sources: Sources, substitutes: ts.SourceFile, root: object) {
    this.sources = sources;
    this.classes = new Classes(sources);
    this.fixtures = fixturesOf(this.classes, root);
    this.assignedNames = assignedNames(sources);
    for (const declaration of substitutes.statements.filter(ts.isFunctionDeclaration)) {
      const replaced = hasTag(declaration, 'replaces')?.comment;
      if (typeof replaced === 'string') this.substitutes.set(replaced, declaration);
    }
  }

  /** The routines of functions whose one parameter is the root, or the first of its objects that has that class. */
  compile(entries: readonly Callable[]): Routine[] {
    this.entries = entries;
    const fixtures = [...this.fixtures.keys()].map(constantOf);
    return entries.map((entry) => {
      const wanted = this.classes.typeOf(entry.parameters[0]);
      const given = fixtures.find(({ type }) => type === wanted);
      if (!given) throw new SourceError(entry, `the root holds no ${wanted}`);
      return this.instance(entry, [NOTHING, given]).routine;
    });
  }

  /** The object in which a module's variable is kept. */
  holderOf(variable: ts.VariableDeclaration): object {
    const key = `${variable.name.getText()}:${this.classes.typeOf(variable)}`;
    const holder = this.holders.get(variable) ?? { [key]: this.sources.valueOf(variable) };
    this.holders.set(variable, holder);
    return holder;
  }

  substitute(name: string): Callable {
    const substitute = this.substitutes.get(name);
    if (!substitute) throw new Error(`it has no ${name}`);
    return substitute;
  }

  /** Whether a field of a known object has for good the value that it has now. */
  isSettled(owner: Record<string, unknown>, name: string): boolean {
    if (Object.isFrozen(owner)) return true;
    const value = owner[name];
    if (this.fixtures.has(value as object)) return this.fixtures.has(owner);
    if (!this.classes.isReadonly(owner.constructor.name, name)) return false;
    // Each engine has arrays of its own, and a cast may make a number writable.
    return typeof value === 'object' ? !this.fixtures.has(owner) : !this.assignedNames.has(name);
  }

  sizeOf(body: readonly Instruction[]): number {
    return [...instructionsIn(body)].filter(({ operation }) => !FREE_OPERATIONS.has(operation)).length;
  }

  call(caller: Frame, declaration: Callable, self: Operand, operands: readonly Operand[]): Operand {
    const substitute = this.substitutes.get(nameOf(declaration));
    if (substitute) return this.call(caller, substitute, NOTHING, self === NOTHING ? operands : [self, ...operands]);
    const given = [self, ...operands];
    const instance = this.instance(declaration, given);
    if (instance.isShort) return this.translate(caller.writer, declaration, given);
    const { routine: callee, returned } = instance;
    const passed = given.filter((operand) => !this.isBuiltIn(callee.isImported, operand));
    if (callee.result) return caller.writer.compute('call', callee.result.type, passed, { callee });
    caller.writer.perform('call', passed, { callee });
    return isConstant(returned) ? returned : passed[callee.parameters.indexOf(returned)];
  }

  /** Whether a routine is made for this very operand, which then is not passed. */
  private isBuiltIn(isImported: boolean | undefined, operand: Operand): boolean {
    return (
      isConstant(operand) &&
      (operand.value === undefined || (!isImported && this.fixtures.has(operand.value as object)))
    );
  }

  private translate(writer: Writer, declaration: Callable, [self, ...operands]: readonly Operand[]): Operand {
    const frame = new Frame(this, writer);
    frame.self = self;
    return translateBody(frame, declaration, operands);
  }

  private instance(declaration: Callable, given: readonly Operand[]): Instance {
    const isImported = !declaration.body;
    const signatureOf = (operand: Operand): string =>
      isConstant(operand) && this.isBuiltIn(isImported, operand)
        ? `@${this.fixtures.get(operand.value as object)}`
        : operand.type;
    const signature = given.map(signatureOf).join(' ');
    const known = this.instances.get(declaration) ?? new Map<string, Instance | undefined>();
    this.instances.set(declaration, known);
    if (!known.has(signature))
      known.set(signature, undefined).set(signature, this.build(declaration, given, isImported));
    const instance = known.get(signature);
    if (!instance) throw new Error(`${nameOf(declaration)} calls itself`);
    return instance;
  }

  private build(declaration: Callable, given: readonly Operand[], isImported: boolean): Instance {
    const operands = given.map(
      (operand): Operand => (this.isBuiltIn(isImported, operand) ? operand : { type: operand.type }),
    );
    const parameters = operands.filter((operand): operand is Cell => !isConstant(operand));
    const name = `${nameOf(declaration)}.${this.routineCount++}`;
    if (isImported) {
      const isGeneric = declaration.typeParameters !== undefined;
      const result = { type: isGeneric ? parameters[0].type : this.classes.typeOf(declaration.type as ts.Node) };
      return { routine: { name, parameters, body: [], result, isImported }, isShort: false, returned: result };
    }
    const writer = new Writer();
    const returned = this.translate(writer, declaration, operands);
    const result =
      isConstant(returned) || parameters.includes(returned) ? undefined : { type: returned.type, isVariable: true };
    if (result) writer.assign(result, returned);
    const routine = { name, parameters, body: writer.body, result };
    const isShort = !this.entries.includes(declaration) && this.sizeOf(writer.body) <= MAX_INLINED_SIZE;
    return { routine, isShort, returned };
  }
}
