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

class Encoder {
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

  encode(value: unknown): string {
    if (value === null || typeof value === 'boolean' || Number.isFinite(value)) return String(value);
    if (typeof value === 'string') return JSON.stringify(value);
    if (typeof value !== 'object') throw this.refusal(`is ${describe(value)}. ${ALLOWED}`);
    if (this.seen?.has(value)) throw this.refusal('is an object that appears twice. Store a copy of it, or an id.');
    this.seen?.add(value);
    if (this.keys.length >= MAX_NESTING) throw this.refusal(`is nested more than ${MAX_NESTING} deep.`);
    if (Object.getOwnPropertySymbols(value).length > 0) throw this.refusal(`has a symbol as a key. ${ALLOWED}`);
    return Array.isArray(value) ? this.encodeArray(value) : this.encodeObject(value as Record<string, unknown>);
  }

  private encodeArray(array: unknown[]): string {
    let items = '';
    for (let index = 0; index < array.length; index++) {
      items += (index === 0 ? '' : ',') + this.encodeChild(index, array[index]);
    }
    if (Object.keys(array).length > array.length) throw this.refusal(`is an array with named properties. ${ALLOWED}`);
    return `[${items}]`;
  }

  private encodeObject(object: Record<string, unknown>): string {
    const prototype = Object.getPrototypeOf(object);
    // Counting prototypes, unlike comparing them, also accepts objects from another realm.
    if (prototype !== null && Object.getPrototypeOf(prototype) !== null) {
      throw this.refusal(
        `is an instance of ${describe(prototype.constructor?.name)}. ${ALLOWED} Hold a body by its id.`,
      );
    }
    const members = Object.keys(object).map((key) => `${JSON.stringify(key)}:${this.encodeChild(key, object[key])}`);
    return `{${members.join(',')}}`;
  }

  private encodeChild(key: string | number, value: unknown): string {
    this.keys.push(key);
    const text = this.encode(value);
    this.keys.pop();
    return text;
  }

  private refusal(problem: string): CairnError {
    let path = this.root;
    for (const key of this.keys) path = childPath(path, String(key), typeof key === 'number');
    return new CairnError(
      this.code,
      `${path.length > MAX_PATH_LENGTH ? `${path.slice(0, MAX_PATH_LENGTH)}…` : path} ${problem}`,
    );
  }
}

/** An object that appears twice is refused, since a restore would make two of it. */
export function encodeState(state: unknown): string {
  return new Encoder('state', 'invalid-state', new Set()).encode(state);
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
  return parseFrozen(new Encoder(name, 'invalid-argument').encode(data));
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
