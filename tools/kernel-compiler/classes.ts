// The types of values and declarations, and the members of classes.
import ts from 'typescript';
import type { Constant, Field, Type } from './ir.js';
import type { Sources } from './sources.js';

const TYPED_ARRAYS = ['Float64Array', 'Int32Array', 'Uint8Array'];

function plainType(keys: string[]): Type {
  return `{${keys.sort().join(',')}}`;
}

export function typeOfValue(value: unknown): Type {
  if (typeof value !== 'object' || value === null) return typeof value;
  if (!Array.isArray(value))
    return value.constructor === Object ? plainType(Object.keys(value)) : value.constructor.name;
  const hasOnlyIntegers = Object.isFrozen(value) && value.every((item) => item === (item | 0));
  return hasOnlyIntegers ? 'Int32Array' : `${typeOfValue(value[0])}[]`;
}

export function constantOf(value: unknown): Constant {
  return { type: typeOfValue(value), value };
}

function isReadonly(member: ts.Declaration | undefined): member is ts.PropertyDeclaration {
  return member !== undefined && (ts.getCombinedModifierFlags(member) & ts.ModifierFlags.Readonly) !== 0;
}

/** Whether a property always holds an object that was made for it. */
function ownsItsObject(member: ts.Declaration | undefined): boolean {
  const maker = isReadonly(member) ? member.initializer : undefined;
  if (!maker) return false;
  return ts.isNewExpression(maker) || (ts.isCallExpression(maker) && maker.expression.getText() === 'vector');
}

export class Classes {
  private readonly checker: ts.TypeChecker;
  private readonly declarations = new Map<Type, ts.ClassDeclaration>();
  private readonly names = new Map<ts.Node | undefined, Type>();
  private readonly fields = new Map<string, Field>();

  constructor(sources: Sources) {
    this.checker = sources.checker;
    for (const declaration of sources.files.flatMap(({ statements }) => statements.filter(ts.isClassDeclaration))) {
      let name = declaration.name?.text ?? '';
      // Two modules may each have a class of one name.
      while (this.declarations.has(name)) name += '_';
      Object.defineProperty(sources.valueOf(declaration), 'name', { value: name });
      this.names.set(declaration, name);
      this.declarations.set(name, declaration);
    }
  }

  typeOf(node: ts.Node): Type {
    return this.nameOf(this.checker.getTypeAtLocation(node));
  }

  nameOf(declared: ts.Type): Type {
    const { checker } = this;
    if (declared.flags & (ts.TypeFlags.Void | ts.TypeFlags.Undefined)) return 'undefined';
    const isParameter = declared.flags & ts.TypeFlags.TypeParameter;
    const type = checker.getNonNullableType((isParameter && checker.getBaseConstraintOfType(declared)) || declared);
    const parts = type.isIntersection() ? type.types : [type];
    // A brand, as in `number & { table: 'body' }`, exists only for the type checker.
    if (parts.some(({ flags }) => flags & ts.TypeFlags.NumberLike)) return 'number';
    if (type.flags & ts.TypeFlags.BooleanLike) return 'boolean';
    if (type.isUnionOrIntersection()) return this.nameOf(type.types[0]);
    if (type.aliasSymbol?.name === 'Readonly' && type.aliasTypeArguments)
      return this.nameOf(type.aliasTypeArguments[0]);
    if (checker.isArrayType(type)) return `${this.nameOf(checker.getTypeArguments(type as ts.TypeReference)[0])}[]`;
    const name = this.names.get(type.symbol?.valueDeclaration) ?? type.symbol?.name;
    if (TYPED_ARRAYS.includes(name) || this.declarations.has(name)) return name;
    return this.implementersOf(name).join('|') || plainType(type.getProperties().map((property) => property.name));
  }

  private implementersOf(name: string): Type[] {
    const implementsIt = ({ heritageClauses }: ts.ClassDeclaration): boolean =>
      heritageClauses?.some(({ types }) => types.some((type) => type.getText() === name)) ?? false;
    return [...this.declarations.keys()]
      .filter((candidate) => implementsIt(this.declarations.get(candidate) as ts.ClassDeclaration))
      .sort();
  }

  /** A method, a getter or a property of a class. */
  member(owner: Type, name: string): ts.Declaration | undefined {
    const declaration = this.declarations.get(owner);
    return declaration && this.checker.getTypeAtLocation(declaration).getProperty(name)?.valueDeclaration;
  }

  isReadonly(owner: Type, name: string): boolean {
    return isReadonly(this.member(owner, name));
  }

  /** Undefined if there is no such field. Those of a plain object are numbers, unless the name ends in `:` and a type. */
  field(owner: Type, name: string): Field | undefined {
    const key = `${owner}.${name}`;
    const member = this.member(owner, name);
    if (!this.fields.has(key) && (member || owner.startsWith('{'))) {
      const type = member ? this.typeOf(member) : (name.split(':')[1] ?? 'number');
      this.fields.set(key, { owner, name, type, isEmbedded: this.declarations.has(type) && ownsItsObject(member) });
    }
    return this.fields.get(key);
  }
}
