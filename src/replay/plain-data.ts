// Game state and config as canonical JSON: keys in their own order, -0 as 0, and nothing that JSON would drop or alter.
import { CairnError, type CairnErrorCode, describe } from '../errors.js';
import { childPath } from '../state/diff.js';

/** `Data`, read-only at every depth. */
export type DeepReadonly<Data> = Data extends object ? { readonly [Key in keyof Data]: DeepReadonly<Data[Key]> } : Data;

const MAX_NESTING = 200;
const MAX_PATH_LENGTH = 200;
const ALLOWED = 'Use only finite numbers, strings, booleans, null, arrays and plain objects.';

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Whether JSON gives a value back as it is. It gives -0 as 0. */
function isKept(value: unknown): boolean {
  if (typeof value === 'number') return value === 0 ? 1 / value > 0 : Number.isFinite(value);
  return typeof value === 'string' || typeof value === 'boolean' || value === null;
}

/** Makes the copy that a round trip through JSON would, and refuses what that would drop or alter. */
class Copier {
  /** The keys that lead to the value that is being copied are the first `depth` of these. */
  private readonly keys: (string | number)[] = [];
  private readonly root: string;
  private readonly code: CairnErrorCode;
  /** The objects met so far; absent where one may appear twice. */
  private readonly seen: Set<object> | undefined;

  constructor(root: string, code: CairnErrorCode, seen?: Set<object>) {
    this.root = root;
    this.code = code;
    this.seen = seen;
  }

  copy(value: unknown, depth = 0): unknown {
    if (isKept(value)) return value;
    if (value === 0) return 0;
    const { seen } = this;
    if (typeof value !== 'object' || value === null) throw this.refusal(depth, `is ${describe(value)}. ${ALLOWED}`);
    if (seen && seen.size === seen.add(value).size)
      throw this.refusal(depth, 'is an object that appears twice. Store a copy of it, or an id.');
    if (depth >= MAX_NESTING) throw this.refusal(depth, `is nested more than ${MAX_NESTING} deep.`);
    if (Object.getOwnPropertySymbols(value).length > 0) throw this.refusal(depth, `has a symbol as a key. ${ALLOWED}`);
    return Array.isArray(value) ? this.copyArray(value, depth) : this.copyObject(value, depth);
  }

  private copyArray(array: unknown[], depth: number): unknown[] {
    const { length } = array;
    const copy: unknown[] = [];
    for (let index = 0; index < length; index++) {
      let value = array[index];
      if (!isKept(value)) {
        this.keys[depth] = index;
        value = this.copy(value, depth + 1);
      }
      copy.push(value);
    }
    // Unlike its keys, its values need no text for each index.
    if (Object.values(array).length > length)
      throw this.refusal(depth, `is an array with named properties. ${ALLOWED}`);
    return copy;
  }

  private copyObject(object: object, depth: number): object {
    const prototype = Object.getPrototypeOf(object);
    // Counting prototypes, unlike comparing them, also accepts objects from another realm.
    if (prototype !== Object.prototype && prototype !== null && Object.getPrototypeOf(prototype) !== null) {
      const kind = describe(prototype.constructor?.name);
      throw this.refusal(depth, `is an instance of ${kind}. ${ALLOWED} Hold a body by its id.`);
    }
    const copy: Record<string, unknown> = { ...object };
    for (const key in copy) {
      if (isKept(copy[key]) || !Object.hasOwn(copy, key)) continue;
      this.keys[depth] = key;
      copy[key] = this.copy(copy[key], depth + 1);
    }
    return copy;
  }

  private refusal(depth: number, problem: string): CairnError {
    let path = this.root;
    for (const key of this.keys.slice(0, depth)) path = childPath(path, String(key), typeof key === 'number');
    return new CairnError(
      this.code,
      `${path.length > MAX_PATH_LENGTH ? `${path.slice(0, MAX_PATH_LENGTH)}…` : path} ${problem}`,
    );
  }
}

/** An object that appears twice is refused, since a restore would make two of it. */
export function copyState(state: unknown): unknown {
  return new Copier('state', 'invalid-state', new Set()).copy(state);
}

export function encodeState(state: unknown): string {
  return JSON.stringify(copyState(state));
}

export function parseFrozen(json: string): unknown {
  return freezeDeeply(JSON.parse(json));
}

function freezeDeeply(value: unknown): unknown {
  if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(freezeDeeply);
  return value;
}

/** A frozen copy, exactly as a replay would give it back. */
export function copyConfig(config: unknown): unknown {
  return config === undefined ? undefined : copyData('config', config);
}

export function copyData(name: string, data: unknown): unknown {
  return freezeDeeply(new Copier(name, 'invalid-argument').copy(data));
}

/** Whether two trees hold the same values, in any order of keys. It goes no deeper than the shallower one. */
export function isSameData(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, index) => isSameData(item, b[index]));
  }
  if (!isRecord(a) || !isRecord(b)) return false;
  const covers = (one: typeof a, other: typeof a): boolean =>
    Object.keys(one).every((key) => one[key] === undefined || Object.hasOwn(other, key));
  return covers(a, b) && covers(b, a) && Object.keys(a).every((key) => isSameData(a[key], b[key]));
}
