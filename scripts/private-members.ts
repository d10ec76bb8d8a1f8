// Finds, by their types, the members that nothing outside the package can name, and every place that names one.
//
// All such members of one name are treated alike, so they can stand in for each other as before. A name is given up if it is
// looked up as a string, or if a value passes between a type in which it is private and one in which it is not.
import ts from 'typescript';

/** No class of these is in the API. No other type of the first two is either, or is ever stored. */
const HIDDEN_CLASSES = /src\/(engine\/|mergesplit\/|kernel\/|state\/|fixed\/|world\/host\.ts)/;
const HIDDEN_TYPES = /src\/(engine|mergesplit)\//;
/** A class of these is public if the API has its name. */
const PARTLY_HIDDEN_CLASSES = /src\/(world|replay)\//;
/** These work on the objects of other copies of the library too. */
const FOREIGN = /src\/(revisions|cli)\//;
/** This one picks the members that a sealed engine has too. */
const FOREIGN_TYPES = /src\/replay\/run\//;
/** A shorter name gains nothing. */
const MIN_NAME_LENGTH = 3;
/** Types are compared to so many levels of members. Generic ones may have no end. */
const MAX_DEPTH = 6;

export interface PrivateMembers {
  readonly uses: readonly ts.Identifier[];
  /** Sets of names that one object may have, or that tell it from another. Those that are not private are among them. */
  readonly groups: readonly (readonly string[])[];
}

function partsOf(type: ts.Type | undefined): readonly ts.Type[] {
  return type?.isUnion() ? type.types : type ? [type] : [];
}

class Finder {
  readonly uses: ts.Identifier[] = [];
  readonly groups: string[][] = [];
  readonly kept = new Set<string>();
  private readonly checker: ts.TypeChecker;
  private readonly publicNames: ReadonlySet<string>;
  private readonly compared = new Map<ts.Type, Set<ts.Type>>();
  /** By interface, the members of all its classes, by which the kernel tells those apart. */
  private readonly siblings = new Map<ts.Type, string[]>();

  constructor(program: ts.Program, publicNames: ReadonlySet<string>) {
    this.checker = program.getTypeChecker();
    this.publicNames = publicNames;
    for (const file of program.getSourceFiles()) if (!file.isDeclarationFile) this.visit(file);
    this.groups.push(...this.siblings.values());
  }

  private visit(node: ts.Node): void {
    const { fileName } = node.getSourceFile();
    node.forEachChild((child) => this.visit(child));
    if (ts.isClassLike(node) || ts.isObjectLiteralExpression(node)) this.groups.push(this.namesOf(this.typeAt(node)));
    if (ts.isExpression(node)) this.noteFlow(node);
    if (ts.isExpressionWithTypeArguments(node) && ts.isClassLike(node.parent.parent)) {
      const [own, base] = [this.typeAt(node.parent.parent), this.typeAt(node)];
      this.compare(own, base, 0);
      this.siblings.set(base, [...(this.siblings.get(base) ?? []), ...this.namesOf(own)]);
    }
    if (ts.isElementAccessExpression(node)) this.keepKeys(node.argumentExpression, node.expression);
    if (ts.isBinaryExpression(node) && node.operatorToken.kind === ts.SyntaxKind.InKeyword)
      this.keepKeys(node.left, node.right);
    if (ts.isTypeReferenceNode(node) && node.typeName.getText() === 'Pick' && FOREIGN_TYPES.test(fileName))
      for (const name of this.namesOf(this.typeAt(node))) this.kept.add(name);
    // The kernel's manifest knows a field by its name alone, and may know one of these.
    if (ts.isInterfaceDeclaration(node) && /src\/state\//.test(fileName))
      for (const name of this.namesOf(this.typeAt(node))) this.kept.add(name);
    if (!ts.isIdentifier(node)) return;
    const verdicts = this.declarationsOf(node).map((declaration) => this.isPrivate(declaration));
    if (!verdicts.includes(true)) return;
    this.uses.push(node);
    if (verdicts.includes(false) || FOREIGN.test(fileName)) this.kept.add(node.text);
  }

  private typeAt(node: ts.Node): ts.Type {
    return this.checker.getTypeAtLocation(node);
  }

  private namesOf(type: ts.Type): string[] {
    return type.getProperties().map(({ name }) => name);
  }

  /** What a type may be, with a type parameter taken as its constraint. */
  private optionsOf(type: ts.Type | undefined): readonly ts.Type[] {
    return partsOf(type).flatMap((part) =>
      part.flags & ts.TypeFlags.Instantiable ? partsOf(this.checker.getBaseConstraintOfType(part)) : [part],
    );
  }

  private keepKeys(key: ts.Expression, owner: ts.Expression): void {
    const names = this.optionsOf(this.typeAt(key)).flatMap((option) =>
      option.isStringLiteral() ? [option.value] : [],
    );
    for (const name of names)
      if (this.declarationsIn(this.typeAt(owner), name).some((member) => this.isPrivate(member))) this.kept.add(name);
  }

  /** Compares a value with the type that is expected of it, and an argument with its parameter before inference too. */
  private noteFlow(node: ts.Expression): void {
    const { parent } = node;
    if ('name' in parent && parent.name === node && !ts.isShorthandPropertyAssignment(parent)) return;
    const expected = this.checker.getContextualType(node);
    if (!expected || !this.optionsOf(expected).some(({ flags }) => flags & ts.TypeFlags.StructuredType)) return;
    this.compare(this.typeAt(node), expected, 0);
    if (!ts.isCallOrNewExpression(parent)) return;
    const declaration = this.checker.getResolvedSignature(parent)?.declaration;
    const parameter = declaration?.typeParameters && declaration.parameters[parent.arguments?.indexOf(node) ?? -1];
    if (parameter) this.compare(this.typeAt(node), this.typeAt(parameter), 0);
  }

  private compare(source: ts.Type, target: ts.Type, depth: number): void {
    const done = this.compared.get(source) ?? new Set();
    if (source === target || depth > MAX_DEPTH || done.has(target)) return;
    this.compared.set(source, done.add(target));
    const isObject = ({ flags }: ts.Type): boolean => (flags & ts.TypeFlags.StructuredType) !== 0;
    const targets = this.optionsOf(target).filter(isObject);
    for (const from of this.optionsOf(source).filter(isObject)) {
      const fitting = targets.length > 1 ? targets.filter((to) => this.checker.isTypeAssignableTo(from, to)) : [];
      for (const to of fitting.length > 0 ? fitting : targets)
        if (to !== from) this.compareObjects(from, to, depth + 1);
    }
  }

  private compareObjects(source: ts.Type, target: ts.Type, depth: number): void {
    const { checker } = this;
    const compare = (from: ts.Type | undefined, to: ts.Type | undefined): void =>
      from && to && this.compare(from, to, depth);
    const argumentsOf = (type: ts.Type): readonly ts.Type[] => checker.getTypeArguments(type as ts.TypeReference);
    // Of the language's collections, only the items matter.
    if (
      target.symbol?.declarations?.[0].getSourceFile().isDeclarationFile &&
      'target' in source &&
      'target' in target &&
      'node' in target
    ) {
      for (const from of argumentsOf(source)) for (const to of argumentsOf(target)) compare(from, to);
      if (!source.symbol?.declarations?.some((declaration) => ts.isClassLike(declaration))) return;
    }
    compare(source.getNumberIndexType(), target.getNumberIndexType());
    // An optional member must not be mistaken for another.
    const lacking = this.namesOf(target).filter((name) => !source.getProperty(name));
    if (lacking.length > 0) this.groups.push([...this.namesOf(source), ...lacking]);
    for (const from of source.getProperties()) {
      const to = target.getProperty(from.name);
      // What a destructuring pattern expects has no declaration.
      if (to?.declarations && this.isPrivateSymbol(from) !== this.isPrivateSymbol(to)) this.kept.add(from.name);
      if (from.declarations?.[0]?.getSourceFile().isDeclarationFile) continue;
      compare(checker.getTypeOfSymbol(from), to ? checker.getTypeOfSymbol(to) : target.getStringIndexType());
    }
    const [[from], [to]] = [source.getCallSignatures(), target.getCallSignatures()];
    if (!from || !to) return;
    compare(from.getReturnType(), to.getReturnType());
    for (let index = 0; index < Math.min(from.parameters.length, to.parameters.length); index++)
      compare(checker.getTypeOfSymbol(to.parameters[index]), checker.getTypeOfSymbol(from.parameters[index]));
  }

  private declarationsIn(type: ts.Type | undefined, name: string): ts.Declaration[] {
    return this.optionsOf(type).flatMap((option) => option.getProperty(name)?.declarations ?? []);
  }

  /** Of the member that an identifier names, if it names one. */
  private declarationsOf(node: ts.Identifier): ts.Declaration[] {
    const { parent, text } = node;
    if (ts.isPropertyAccessExpression(parent))
      return parent.name === node ? this.declarationsIn(this.typeAt(parent.expression), text) : [];
    if (ts.isBindingElement(parent) && ts.isObjectBindingPattern(parent.parent) && !parent.dotDotDotToken)
      return (parent.propertyName ?? parent.name) === node ? this.declarationsIn(this.typeAt(parent.parent), text) : [];
    const isMember = ts.isClassElement(parent) || ts.isObjectLiteralElement(parent) || ts.isTypeElement(parent);
    return isMember && parent.name === node ? [parent] : [];
  }

  private isPrivateSymbol({ declarations = [] }: ts.Symbol): boolean {
    return declarations.some((declaration) => this.isPrivate(declaration));
  }

  private isPrivate(declaration: ts.NamedDeclaration): boolean {
    const { parent, name } = declaration;
    const { fileName, isDeclarationFile } = declaration.getSourceFile();
    if (isDeclarationFile || !name || FOREIGN.test(fileName)) return false;
    if (ts.isObjectLiteralExpression(parent)) {
      const expected = this.declarationsIn(this.checker.getContextualType(parent), name.getText());
      const declared = expected.filter((member) => !ts.isObjectLiteralExpression(member.parent));
      if (declared.length > 0) return declared.some((member) => this.isPrivate(member));
      // The keys of a table's columns, and of a layout, are read as strings.
      return (
        HIDDEN_TYPES.test(fileName) &&
        !!ts.findAncestor(parent, (node) => ts.isFunctionLike(node) || ts.isClassLike(node))
      );
    }
    if (!ts.isClassLike(parent)) return ts.isTypeElement(declaration) && HIDDEN_TYPES.test(fileName);
    const isMarked = (ts.getCombinedModifierFlags(declaration) & ts.ModifierFlags.Private) !== 0;
    if (!PARTLY_HIDDEN_CLASSES.test(fileName)) return HIDDEN_CLASSES.test(fileName);
    return isMarked || !this.publicNames.has(parent.name?.text ?? '');
  }
}

/** `publicNames` has every word of the API. */
export function findPrivateMembers(program: ts.Program, publicNames: ReadonlySet<string>): PrivateMembers {
  const { uses, groups, kept } = new Finder(program, publicNames);
  return { uses: uses.filter(({ text }) => text.length >= MIN_NAME_LENGTH && !kept.has(text)), groups };
}
