// Keeps a replay's definitions up with a world, at the cost of what has changed. A page of a replay is a page of a
// table, whose stamp tells whether it has been written to.
import { isCarried } from '../../engine/bodies/motion.js';
import type { Shape } from '../../engine/shapes/shape.js';
import { toBase64 } from '../../state/base64.js';
import { checkJsonLimits } from '../../state/json-limits.js';
import { checkSnapshotSize, encodeSnapshot } from '../../state/snapshot.js';
import { storeTable } from '../../state/stored-tables.js';
import { PAGE_ROWS, type Table } from '../../state/table.js';
import { SIMULATION_REVISION } from '../../state/versions.js';
import type { Command } from '../../world/commands.js';
import type { Host } from '../../world/host.js';
import { buildShape, type ShapeOptions } from '../../world/shape/options.js';
import { type Definition, Dictionary, isSameDefinition, sizeOf } from './dictionary.js';
import { Checksum, encodePage, GAME, LAYOUT } from './pages.js';
import { defineShape, isShapeName, mapGeometries, shapeName } from './shapes.js';

const GAME_PIECE_LENGTH = 0x1_0000;
/** A world of no more pages than this is written at its keyframe alone. */
const FEW_PAGES = 64;
/** A page that has not changed for one to two times this many ticks is taken to be at rest. */
const QUIET_TICKS = 8;
/** How many pages are looked at ahead of a keyframe, for each that may be written. */
const LOOKS_A_WRITE = 8;
/** Bytes of shapes that nothing uses, which are kept in case they come back. */
const SPARE_SHAPES_SIZE = 8 * 0x10_0000;

/** A page as it was last written. */
interface Written {
  readonly stamp: number;
  /** The pages of the parents that carry its bodies, whose poses and velocities follow from theirs. */
  readonly parents: readonly number[];
  /** The bytes that a snapshot takes for it. */
  readonly size: number;
}

const UNWRITTEN: Written = { stamp: 0, parents: [], size: 0 };

export class StateWriter {
  readonly dictionary = new Dictionary();
  /** Characters of all the state that has been written, shapes apart. */
  writtenLength = 0;
  private readonly host: Host;
  private readonly checksum = new Checksum();
  /** By table, then by page. */
  private readonly written: Written[][];
  private pending: Definition[] = [];
  private layoutSize = 0;
  private pagesSize = 0;
  private shapesSize = 0;
  private shapesSizeToSweep = SPARE_SHAPES_SIZE;
  private gamePieces = 0;
  private readonly cursor = { table: 0, page: 0 };
  private readonly quiet = { ticks: 0, before: 0, next: 0 };

  constructor(host: Host) {
    this.host = host;
    this.written = host.core.store.stateTables.map(() => []);
  }

  /** The definitions made since the last call. */
  take(): Definition[] {
    const { pending } = this;
    this.pending = [];
    return pending;
  }

  /** The commands with a name in place of each shape's data, which it defines if need be. */
  nameShapes(commands: readonly Command[]): unknown {
    return withShapeNames(commands, (shape) => this.defineShape(shape));
  }

  /** Writes all that has changed, and gives the checksum. It throws if the state is more than a snapshot may hold. */
  writeState(game: string): string {
    const { store } = this.host.core;
    if (this.layoutSize === 0) this.writeLayout();
    store.stateTables.forEach((table, index) => {
      for (let page = 0, count = this.pageCount(index); page < count; page++) {
        const written = this.written[index][page] ?? UNWRITTEN;
        if (stampOf(table, page, written.parents) !== written.stamp) this.writePage(index, page);
      }
    });
    store.clock.now++;
    this.checkSize(game);
    const pieces = Math.ceil(game.length / GAME_PIECE_LENGTH);
    for (let index = 0; index < Math.max(pieces, this.gamePieces); index++) {
      const text = game.slice(index * GAME_PIECE_LENGTH, (index + 1) * GAME_PIECE_LENGTH);
      this.define(text === '' ? [`${GAME}/${index}`] : [`${GAME}/${index}`, text]);
    }
    this.gamePieces = pieces;
    return this.checksum.toString();
  }

  /** Writes a share of the pages that have come to rest, so that a keyframe in `ticksLeft` has only what still moves. */
  writeAhead(ticksLeft: number): void {
    const { cursor, quiet } = this;
    const { stateTables, clock } = this.host.core.store;
    if (quiet.ticks++ % QUIET_TICKS === 0) [quiet.before, quiet.next] = [quiet.next, clock.now];
    const total = stateTables.reduce((sum, _, index) => sum + this.pageCount(index), 0);
    if (total <= FEW_PAGES) return;
    let writes = Math.ceil(total / ticksLeft);
    for (let looks = Math.min(total, LOOKS_A_WRITE * writes); looks > 0 && writes > 0; looks--, cursor.page++) {
      while (cursor.page >= this.pageCount(cursor.table)) {
        [cursor.table, cursor.page] = [(cursor.table + 1) % stateTables.length, 0];
      }
      const written = this.written[cursor.table][cursor.page] ?? UNWRITTEN;
      const stamp = stampOf(stateTables[cursor.table], cursor.page, written.parents);
      if (stamp === written.stamp || stamp >= quiet.before) continue;
      this.writePage(cursor.table, cursor.page);
      writes--;
    }
    clock.now++;
  }

  /** Drops the shapes that neither the world nor a page uses, once there are many. So a reader's memory stays flat. */
  sweepShapes(): void {
    if (this.shapesSize <= this.shapesSizeToSweep) return;
    const definitions = [...this.dictionary.current.values()];
    const used = new Set([...this.liveShapes().keys(), ...definitions.flatMap((definition) => definition.slice(2))]);
    for (const [name] of definitions) if (isShapeName(name) && !used.has(name)) this.define([name]);
    this.shapesSizeToSweep = 2 * this.shapesSize + SPARE_SHAPES_SIZE;
  }

  private pageCount(table: number): number {
    return Math.max(
      this.written[table].length,
      Math.ceil(this.host.core.store.stateTables[table].usedRows / PAGE_ROWS),
    );
  }

  private writeLayout(): void {
    const tables = this.host.core.store.stateTables.map((table) => storeTable(table, new Float64Array(0)));
    const bytes = encodeSnapshot({ revision: SIMULATION_REVISION, tables, blobs: [], game: '' });
    // Each table's count of values, and that of the shapes, will take up to four bytes more.
    this.layoutSize = bytes.length + 4 * (tables.length + 2);
    this.define([LAYOUT, toBase64(bytes)]);
  }

  private writePage(index: number, page: number): void {
    const { core } = this.host;
    const { engine } = core;
    const table = core.store.stateTables[index];
    const rows: number[] = [];
    for (let at = page * PAGE_ROWS; at < Math.min((page + 1) * PAGE_ROWS, table.usedRows); at++) {
      if (table.data[at * table.stride] !== 0) rows.push(at * table.stride);
    }
    const carried = table === engine.bodies ? rows.filter((body) => isCarried(engine, body)) : [];
    const parents = carried.map((body) => Math.floor(engine.rootOf(body) / table.stride / PAGE_ROWS));
    const shapes = table === engine.geometries ? rows.map((geometry) => engine.geometries.attachment(geometry)) : [];
    const names = new Set(shapes.filter(({ data }) => data).map((shape) => this.defineShape(shape)));
    const { text, size } = encodePage(core.storedRows(table, rows), table.schema.stateWidth);
    const name = `${table.schema.name}/${page}`;
    this.define(rows.length > 0 ? [name, text, ...names] : [name]);

    const written = this.written[index];
    while (written.length <= page) written.push(UNWRITTEN);
    this.pagesSize += size - written[page].size;
    written[page] = { stamp: stampOf(table, page, parents), parents, size };
  }

  private defineShape({ digest, data }: Shape): string {
    const name = shapeName(digest);
    if (!this.dictionary.current.has(name)) this.define(defineShape(name, data as Float64Array));
    return name;
  }

  private define(definition: Definition): void {
    const [name, text] = definition;
    const previous = this.dictionary.current.get(name);
    if (isSameDefinition(previous ?? [name], definition)) return;
    this.dictionary.apply(definition);
    this.pending.push(definition);
    this.checksum.add(previous, -1);
    this.checksum.add(definition);
    if (isShapeName(name)) this.shapesSize += sizeOf(this.dictionary.current.get(name)) - sizeOf(previous);
    else this.writtenLength += name.length + (text?.length ?? 0);
  }

  private liveShapes(): Map<string, Shape> {
    const shapes = new Set(this.host.core.engine.geometries.attachments);
    return new Map([...shapes].flatMap((shape) => (shape?.data ? [[shapeName(shape.digest), shape]] : [])));
  }

  /** A reader makes a snapshot of the state, so what could not be one is not called a state. */
  private checkSize(game: string): void {
    let numbers = game.length;
    for (const { count, schema } of this.host.core.store.stateTables) numbers += count * schema.stateWidth;
    let bytes = this.layoutSize + this.pagesSize + 3 * game.length;
    // Only where the shapes could tip the balance are they worth a walk over all geometries.
    const shapes =
      numbers + bytes + this.shapesSize > SPARE_SHAPES_SIZE && this.shapesSize > 0 ? this.liveShapes() : [];
    let shapeCount = 0;
    for (const [name, { data }] of shapes) {
      numbers += data?.length ?? 0;
      bytes += (3 * (this.dictionary.current.get(name)?.[1].length ?? 0)) / 4;
      shapeCount++;
    }
    checkSnapshotSize(numbers, bytes, shapeCount);
    if (game.length > GAME_PIECE_LENGTH) checkJsonLimits("The game's state", game);
  }
}

/** Two looks at a page that give the same stamp have seen the same state. */
function stampOf({ pageStamps }: Table, page: number, parents: readonly number[]): number {
  let stamp = pageStamps[page] ?? 0;
  for (const parent of parents) stamp = Math.max(stamp, pageStamps[parent] ?? 0);
  return stamp;
}

export function withShapeNames(commands: readonly Command[], nameOf: (shape: Shape) => string): unknown {
  return mapGeometries(commands, (geometry) => {
    const { type } = geometry.shape;
    if (type !== 'hull' && type !== 'mesh' && type !== 'heightfield') return geometry;
    return { ...geometry, shape: { type, data: nameOf(buildShape(geometry.shape as ShapeOptions)) } };
  });
}
