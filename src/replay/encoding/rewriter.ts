// Turns a replay's records into those of a smaller one. What it leaves out may have defined things that later records
// need, so it holds definitions back until they are needed.
import type { Hashes, ReplayHeader } from '../format.js';
import type { TickInputs } from '../inputs.js';
import { applyDefinition, type Definition, type Definitions, isSameDefinition } from './dictionary.js';
import { TickPacker } from './packed-ticks.js';
import type { Fields } from './records.js';
import { isShapeName, mapGeometries } from './shapes.js';

/** Characters of keyframes for each tick, where they are thinned. The tick itself takes about 25. */
const KEYFRAME_LENGTH_A_TICK = 4;

export class Rewriter {
  /** What the records that come in have defined, and what those that go out have. */
  private readonly given: Map<string, Definition>;
  private readonly written: Map<string, Definition>;
  /** The names of the pages in which the two may differ. */
  private readonly unsettled: Set<string>;

  constructor(given: Definitions = new Map(), written: Definitions = new Map()) {
    [this.given, this.written] = [new Map(given), new Map(written)];
    this.unsettled = new Set([...given.keys(), ...written.keys()].filter((name) => !isShapeName(name)));
  }

  /** Takes in a record's definitions, and passes on those that are needed. Past `maxLength`, its keyframe is left out. */
  rewrite(record: Fields, maxLength = Number.POSITIVE_INFINITY): Fields {
    const define = new Map<string, Definition>();
    let hasPages = false;
    for (const definition of (record.define ?? []) as Definition[]) {
      const [name] = definition;
      applyDefinition(this.given, definition);
      if (!isShapeName(name)) {
        this.unsettled.add(name);
        hasPages = true;
      } else if (definition.length === 1 && this.written.has(name)) define.set(name, definition);
    }
    // What is dropped and defined again in one record stays.
    for (const name of define.keys()) if (this.given.has(name)) define.delete(name);
    mapGeometries(record.commands, (geometry) => {
      if (typeof geometry.shape.data === 'string') this.need(geometry.shape.data, define);
      return geometry;
    });

    let { keyframe } = record;
    if (record.snapshot || keyframe || (hasPages && maxLength === Number.POSITIVE_INFINITY)) {
      const changes = this.changes();
      const length = [...changes.values()].reduce((sum, [name, text = '']) => sum + name.length + text.length, 0);
      if (record.snapshot || length <= maxLength) {
        for (const [name, definition] of changes) define.set(name, definition);
        this.unsettled.clear();
      } else keyframe = undefined;
    }
    for (const definition of define.values()) applyDefinition(this.written, definition);
    return { ...record, keyframe, define: [...define.values()] };
  }

  private changes(): Map<string, Definition> {
    const changes = new Map<string, Definition>();
    for (const name of this.unsettled) {
      const page = this.given.get(name);
      for (const shape of page?.slice(2) ?? []) this.need(shape, changes);
      if (!isSameDefinition(page, this.written.get(name))) changes.set(name, page ?? [name]);
    }
    return changes;
  }

  private need(shape: string, define: Map<string, Definition>): void {
    if (!this.written.has(shape)) define.set(shape, this.given.get(shape) as Definition);
  }
}

/** Rewrites the records of a game without their calls. Unless it is to keep all, it keeps the keyframes that are small. */
export function withoutCalls(keepsKeyframes: boolean): (record: Fields) => Fields {
  const rewriter = new Rewriter();
  let packer: TickPacker;
  let ticksSinceState = 0;
  return (given) => {
    if ('tick' in given) ticksSinceState++;
    const maxLength = keepsKeyframes ? undefined : KEYFRAME_LENGTH_A_TICK * ticksSinceState;
    const record = rewriter.rewrite({ ...given, commands: undefined }, maxLength);
    if (record.keyframe || record.snapshot) ticksSinceState = 0;
    if ('cairn' in record) {
      const { input, players } = record.game as NonNullable<ReplayHeader['game']>;
      packer = new TickPacker(input, players);
      const { define, ...header } = record;
      return { ...header, calls: false, define };
    }
    if (!('tick' in record)) return record;
    const { tick: _, inputs, hash, stateHash, ...rest } = record;
    return { packed: packer.pack(inputs as TickInputs, { hash, stateHash } as Hashes), ...rest };
  };
}
