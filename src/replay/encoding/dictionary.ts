// What a replay has defined so far: shapes, and the pages of a state. Writer and reader each keep one, so that nothing
// is stored again until it changes.
import { CairnError } from '../../errors.js';
import { invalid } from '../../world/input.js';

/** A name, its text, and the shapes that it needs. A name alone drops what it stood for. */
export type Definition = readonly string[];
export type Definitions = ReadonlyMap<string, Definition>;

const MAX_SIZE = 0x4000_0000;
/** What a string counts for beyond its characters. */
const OVERHEAD = 64;
const MIN_LOG_SIZE = 0x1_0000;

/** About the bytes of memory that it takes. */
export function sizeOf(definition: Definition | undefined): number {
  return definition?.reduce((sum, text) => sum + text.length + OVERHEAD, 0) ?? 0;
}

export function isSameDefinition(a: Definition | undefined, b: Definition | undefined): boolean {
  return a === b || (a?.length === b?.length && !!a?.every((text, index) => text === b?.[index]));
}

export function applyDefinition(definitions: Map<string, Definition>, definition: Definition): void {
  if (definition.length > 1) definitions.set(definition[0], definition);
  else definitions.delete(definition[0]);
}

export function readDefinitions(value: unknown = []): Definition[] {
  if (!Array.isArray(value)) throw invalid('define', value, 'an array');
  const at = value.findIndex(
    (item) => !Array.isArray(item) || item.length === 0 || item.some((text) => typeof text !== 'string'),
  );
  if (at >= 0) throw invalid(`define[${at}]`, value[at], 'an array of strings that starts with a name');
  return value;
}

export class Dictionary {
  size = 0;
  private readonly definitions = new Map<string, Definition>();
  // The same again, as an earlier copy and the changes since. Neither is ever overwritten, so a view needs no copy.
  private base: Definitions = new Map();
  private log: Definition[] = [];
  private logSize = 0;

  get current(): Definitions {
    return this.definitions;
  }

  get isOverfull(): boolean {
    return this.size > MAX_SIZE;
  }

  apply(definition: Definition): void {
    this.size -= sizeOf(this.definitions.get(definition[0]));
    applyDefinition(this.definitions, definition);
    this.size += sizeOf(this.definitions.get(definition[0]));
    if (this.isOverfull) {
      throw new CairnError('limit-exceeded', 'A replay may hold at most 1 GiB of shapes and state at a time.');
    }
    this.log.push(definition);
    this.logSize += sizeOf(definition);
    if (this.logSize <= this.size + MIN_LOG_SIZE) return;
    [this.base, this.log, this.logSize] = [new Map(this.definitions), [], 0];
  }

  /** Gives the definitions as they are now, whenever it is called. */
  view(): () => Map<string, Definition> {
    const { base, log } = this;
    const { length } = log;
    return () => {
      const definitions = new Map(base);
      for (let index = 0; index < length; index++) applyDefinition(definitions, log[index]);
      return definitions;
    };
  }
}
