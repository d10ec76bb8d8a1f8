// Lowers functions to the IR. Each is monomorphized: it is specialized on the classes of its arguments, and on those
// arguments that are singletons (the engine's own objects, of which a kernel has one each). Short ones are inlined.
import ts from 'typescript';
import { Builder } from './builder.js';
import { Classes, constantOf } from './classes.js';
import { isAssignment } from './expressions.js';
import { Frame } from './frame.js';
import {
  type Instruction,
  type IrFunction,
  instructionsIn,
  isConstant,
  type Operand,
  type Register,
  UNDEFINED,
} from './ir.js';
import { nameOf, SourceError, type Sources } from './sources.js';
import { type Callable, lowerBody } from './statements.js';

/** In instructions. At 24 a step takes 6% longer; 60 is no quicker, and adds over 2 kB. */
const MAX_INLINED_SIZE = 40;
/** In a cold function, which unrolls no loop either. */
const MAX_INLINED_SIZE_IF_COLD = 8;
/** The phases that few contacts reach. Their functions are cold, as is a function marked `@cold`. */
const COLD_FILES =
  /continuous\/[^/]+$|\/(continuous|epa|impact[\w-]*|sweep-mesh|active-edges|seams|uneven|one-way|overlap|far-anchors|budget|frame-motion|shadows|tilts|buckling|contact-events|revert)\.ts$/;
/** These come to nothing, or are part of a load or a store. */
const FREE_OPERATIONS = new Set(['block', 'copy', 'fieldAddress', 'elementAddress', 'jump', 'not']);

interface Specialization {
  readonly func: IrFunction;
  /** In instructions, or infinite if it is never inlined. */
  readonly size: number;
  /** What it returns: a constant, one of its parameters, or the function's result. */
  readonly returned: Operand;
}

function hasTag(node: ts.Node, name: string): ts.JSDocTag | undefined {
  return ts.getJSDocTags(node).find(({ tagName }) => tagName.text === name);
}

/** The objects that a root holds for good, each with the names that lead to it. */
function singletonsOf(classes: Classes, root: object): Map<object, string[]> {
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
  readonly singletons: ReadonlyMap<object, string[]>;
  /** If not, a lane loop is a plain loop. */
  readonly usesLanes: boolean;
  private readonly assignedNames: ReadonlySet<string>;
  private readonly substitutes = new Map<string, Callable>();
  private readonly specializations = new Map<Callable, Map<string, Specialization | undefined>>();
  private readonly boxes = new Map<ts.Node, object>();
  private entries: readonly Callable[] = [];
  private functionCount = 0;

  constructor(sources: Sources, substitutes: ts.SourceFile, root: object, usesLanes: boolean) {
    this.usesLanes = usesLanes;
    this.sources = sources;
    this.classes = new Classes(sources);
    this.singletons = singletonsOf(this.classes, root);
    this.assignedNames = assignedNames(sources);
    for (const declaration of substitutes.statements.filter(ts.isFunctionDeclaration)) {
      const replaced = hasTag(declaration, 'replaces')?.comment;
      if (typeof replaced === 'string') this.substitutes.set(replaced, declaration);
    }
  }

  /** The IR of functions whose one parameter is the root, or the first of its objects that has that class. */
  compile(entries: readonly Callable[]): IrFunction[] {
    this.entries = entries;
    const singletons = [...this.singletons.keys()].map(constantOf);
    return entries.map((entry) => {
      const wanted = this.classes.typeOf(entry.parameters[0]);
      const given = singletons.find(({ type }) => type === wanted);
      if (!given) throw new SourceError(entry, `the root holds no ${wanted}`);
      return this.specialization(entry, [UNDEFINED, given]).func;
    });
  }

  /** The object in which a module's variable is kept. */
  boxOf(variable: ts.VariableDeclaration): object {
    const key = `${variable.name.getText()}:${this.classes.typeOf(variable)}`;
    const box = this.boxes.get(variable) ?? { [key]: this.sources.valueOf(variable) };
    this.boxes.set(variable, box);
    return box;
  }

  substitute(name: string): Callable {
    const substitute = this.substitutes.get(name);
    if (!substitute) throw new Error(`it has no ${name}`);
    return substitute;
  }

  /** Whether a field of a known object has for good the value that it has now. */
  isImmutable(owner: Record<string, unknown>, name: string): boolean {
    if (Object.isFrozen(owner)) return true;
    const value = owner[name];
    if (this.singletons.has(value as object)) return this.singletons.has(owner);
    if (!this.classes.isReadonly(owner.constructor.name, name)) return false;
    // Each engine has arrays of its own, and a cast may make a number writable.
    return typeof value === 'object' ? !this.singletons.has(owner) : !this.assignedNames.has(name);
  }

  sizeOf(body: readonly Instruction[]): number {
    return [...instructionsIn(body)].filter(({ operation }) => !FREE_OPERATIONS.has(operation)).length;
  }

  call(caller: Frame, declaration: Callable, self: Operand, operands: readonly Operand[]): Operand {
    const substitute = this.substitutes.get(nameOf(declaration));
    if (substitute)
      return this.call(caller, substitute, UNDEFINED, self === UNDEFINED ? operands : [self, ...operands]);
    if (nameOf(declaration) === 'anyLane') return caller.builder.compute('anyLane', 'boolean', [...operands]);
    if (nameOf(declaration) === 'shiftBounded')
      return caller.builder.compute('nearest', 'number', [caller.builder.compute('multiply', 'number', [...operands])]);
    const given = [self, ...operands];
    const specialization = this.specialization(declaration, given);
    const isInLanes = caller.builder.laneScratch !== undefined && declaration.body && !hasTag(declaration, 'cold');
    const maxSize = caller.builder.isCold ? MAX_INLINED_SIZE_IF_COLD : MAX_INLINED_SIZE;
    if (specialization.size <= maxSize || isInLanes) return this.lower(caller.builder, declaration, given);
    const { func: callee, returned } = specialization;
    const passed = given.filter((operand) => !this.isSpecializedOn(callee.isImported, operand));
    if (callee.result) return caller.builder.compute('call', callee.result.type, passed, { callee });
    caller.builder.emit('call', passed, { callee });
    return isConstant(returned) ? returned : passed[callee.parameters.indexOf(returned)];
  }

  /** Whether a function is specialized on this very operand, which then is not passed. */
  private isSpecializedOn(isImported: boolean | undefined, operand: Operand): boolean {
    return (
      isConstant(operand) &&
      (operand.value === undefined || (!isImported && this.singletons.has(operand.value as object)))
    );
  }

  private lower(builder: Builder, declaration: Callable, [self, ...operands]: readonly Operand[]): Operand {
    const frame = new Frame(this, builder);
    frame.self = self;
    return lowerBody(frame, declaration, operands);
  }

  private specialization(declaration: Callable, given: readonly Operand[]): Specialization {
    const isImported = !declaration.body;
    const signatureOf = (operand: Operand): string =>
      isConstant(operand) && this.isSpecializedOn(isImported, operand)
        ? `@${this.singletons.get(operand.value as object)}`
        : operand.type;
    const signature = given.map(signatureOf).join(' ');
    const known = this.specializations.get(declaration) ?? new Map<string, Specialization | undefined>();
    this.specializations.set(declaration, known);
    if (!known.has(signature))
      known.set(signature, undefined).set(signature, this.build(declaration, given, isImported));
    const specialization = known.get(signature);
    if (!specialization) throw new Error(`${nameOf(declaration)} calls itself`);
    return specialization;
  }

  private build(declaration: Callable, given: readonly Operand[], isImported: boolean): Specialization {
    const operands = given.map(
      (operand): Operand => (this.isSpecializedOn(isImported, operand) ? operand : { type: operand.type }),
    );
    const parameters = operands.filter((operand): operand is Register => !isConstant(operand));
    const name = `${nameOf(declaration)}.${this.functionCount++}`;
    if (isImported) {
      const isGeneric = declaration.typeParameters !== undefined;
      const result = { type: isGeneric ? parameters[0].type : this.classes.typeOf(declaration.type as ts.Node) };
      return { func: { name, parameters, body: [], result, isImported }, size: Infinity, returned: result };
    }
    const builder = new Builder();
    builder.isCold = !!hasTag(declaration, 'cold') || COLD_FILES.test(declaration.getSourceFile().fileName);
    const returned = this.lower(builder, declaration, operands);
    const result =
      isConstant(returned) || parameters.includes(returned) ? undefined : { type: returned.type, isVariable: true };
    if (result) builder.assign(result, returned);
    const func = { name, parameters, body: builder.body, result };
    const isKept = this.entries.includes(declaration) || hasTag(declaration, 'cold');
    return { func, size: isKept ? Infinity : this.sizeOf(builder.body), returned };
  }
}
