// Compares two listings in the form of api.txt, and finds what is gone or has changed in a way that is not growth.
import ts from 'typescript';

const UNEXPORTED = 'Named by the above, but not exported';
const COMMAND = 'The command';
/** The types whose values users make. These may take more, but must not ask for more. */
const GIVEN = /(Options|Query|Filter|Ranges|Conditions|Controls|Context|Like|Transport|Sink|Plan)$|^(Game|Channel)$/;

const nameOf = (node): string => (node.declarationList?.declarations[0] ?? node).name?.getText() ?? 'constructor';
const isOptional = (node): boolean => !!(node.questionToken ?? node.dotDotDotToken ?? node.default);
const alternativesOf = (node): readonly ts.Node[] => (ts.isUnionTypeNode(node) ? node.types : [node]);

/** The lists that may get further items at their end. */
const TAILS = {
  parameters: isOptional,
  // Those of a function are inferred.
  typeParameters: (node) => isOptional(node) || ts.isFunctionLike(node.parent),
  typeArguments: () => true,
  heritageClauses: () => true,
};

function changedMembers(old, now, isGiven: boolean): string[] {
  const changed = old.members.filter((member) => !now.members.some((other) => hasGrown(member, other, isGiven)));
  const names = old.members.map(nameOf);
  const demanded = now.members.filter((member) => isGiven && !isOptional(member) && !names.includes(nameOf(member)));
  return [...changed, ...demanded].map(nameOf);
}

/** `isGiven` says that users make the value, and do not just read it. */
function hasGrown(old, now, isGiven: boolean): boolean {
  if (!old || !now) return old === now;
  if (ts.isUnionTypeNode(old) || ts.isUnionTypeNode(now)) {
    const [before, after] = [old, now].map(alternativesOf);
    const added = after.filter((type) => !before.some((other) => hasGrown(other, type, isGiven)));
    const isKept = (type) => after.some((other) => hasGrown(type, other, isGiven));
    return before.every(isKept) && (isGiven || added.every((type) => type.getText().startsWith("'")));
  }
  if (old.kind !== now.kind) return false;
  return hasHeadGrown(old, now, isGiven) && (!old.members || changedMembers(old, now, isGiven).length === 0);
}

/** Compares all but the members. */
function hasHeadGrown(old, now, isGiven: boolean): boolean {
  if (old.getChildCount() === 0) return old.getText() === now.getText();
  if (old.operator !== now.operator) return false;
  const tailsFit = Object.entries(TAILS).every(([key, mayBeAdded]) => {
    const [before = [], after = []] = [old[key], now[key]];
    const isKept = (item, at) => hasGrown(item, after[at], isGiven || key === 'parameters');
    return before.every(isKept) && after.slice(before.length).every(mayBeAdded);
  });
  const [before, after] = [old, now].map((node) => {
    const listed = ['members', ...Object.keys(TAILS)].flatMap((key) => node[key] ?? []);
    const parts: ts.Node[] = [];
    node.forEachChild((child) => void (listed.includes(child) || parts.push(child)));
    return parts;
  });
  return tailsFit && before.length === after.length && before.every((part, at) => hasGrown(part, after[at], isGiven));
}

function sectionsOf(listing: string): Map<string, string> {
  return new Map(Array.from(listing.matchAll(/^== (.*)\n((?:(?!== ).*\n)*)/gm), ([, title, text]) => [title, text]));
}

function declarationsIn(text = ''): ts.Statement[] {
  // The mark becomes a modifier, which is compared like any other.
  const source = text.replaceAll('(type only) ', 'declare ');
  const { statements } = ts.createSourceFile('api.d.ts', source, ts.ScriptTarget.ES2022, true);
  // What is added to another package's module follows that package's declarations.
  return statements.filter((statement) => !ts.isModuleDeclaration(statement));
}

/** Each usage line, and each flag with the name of its command. */
function usagesIn(text = ''): string[] {
  return text.split(/\n(?=\S)/).flatMap((command) => {
    const [usage, ...flags] = command.trim().split(/\n +/);
    return [usage, ...flags.map((flag) => `${usage.split(' [')[0]} ${flag}`)];
  });
}

/** Such as `Body.setMass`, `defineGame` or `cairn verify --jobs <count>`. */
export function findBreaks(oldListing: string, newListing: string): string[] {
  const [before, after] = [oldListing, newListing].map(sectionsOf);
  const declared = new Map(
    Array.from(after, ([title, text]) => [title, title === COMMAND ? [] : declarationsIn(text)]),
  );
  return [...before].flatMap(([title, text]) => {
    if (title === COMMAND) {
      const [old, now] = [text, after.get(title)].map(usagesIn);
      const demanded = now.filter((usage) => usage.endsWith('(required)') && !old.includes(usage));
      const isOfOldCommand = (flag) => old.some((usage) => usage.startsWith(`${flag.split(' -')[0]} [`));
      return [...old.filter((usage) => !now.includes(usage)), ...demanded.filter(isOfOldCommand)];
    }
    const candidates = title === UNEXPORTED ? [...declared.values()].flat() : (declared.get(title) ?? []);
    return declarationsIn(text).flatMap((old) => {
      const name = nameOf(old);
      const isGiven = GIVEN.test(name) && !ts.isClassDeclaration(old);
      const namesakes = candidates.filter((now) => nameOf(now) === name && now.kind === old.kind);
      if (namesakes.some((now) => hasGrown(old, now, isGiven))) return [];
      const [now] = namesakes;
      if (!now || !hasHeadGrown(old, now, isGiven)) return [name];
      return changedMembers(old, now, isGiven).map((member) => `${name}.${member}`);
    });
  });
}
