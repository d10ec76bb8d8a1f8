// The one handle that each body, geometry or joint has.

import type { Engine } from '../engine/engine.js';
import { JOINT } from '../engine/joint-table.js';
import { BODY, GEOMETRY } from '../engine/tables.js';
import { CairnError } from '../errors.js';
import type { Table } from '../state/table.js';
import type { Attribute } from './body/attribute.js';
import type { Host } from './host.js';
import { invalid } from './input.js';

export type HandleKind = 'body' | 'geometry' | 'joint';

const BIRTH_COLUMNS = { body: BODY.birth, geometry: GEOMETRY.birth, joint: JOINT.birth };

/** What a handle knows. It is private to the library, so that a handle shows callers nothing but its id. */
export class Ticket {
  readonly host: Host;
  readonly kind: HandleKind;
  readonly id: number;
  readonly birth: number;
  /** Set by a restore to before the thing was made. Its id may be given out again, but not to this handle. */
  isEnded = false;
  /** Where it was last found, which saves looking it up while it is still there. */
  private lastRow = 0;
  private readonly birthColumn: number;

  constructor(host: Host, kind: HandleKind, id: number, birth: number) {
    this.host = host;
    this.kind = kind;
    this.id = id;
    this.birth = birth;
    this.birthColumn = BIRTH_COLUMNS[kind];
  }

  /** The thing's row, or 0. */
  find(): number {
    const table = tableOf(this.host, this.kind);
    if (this.isEnded) return 0;
    if (table.data[this.lastRow] !== this.id) this.lastRow = table.find(this.id);
    const birth = table.data[this.lastRow + this.birthColumn];
    // A snapshot of another revision comes without births.
    return birth === this.birth || birth === 0 ? this.lastRow : 0;
  }

  row(): number {
    const row = this.find();
    if (row !== 0) return row;
    throw new CairnError(
      'invalid-handle',
      `The ${this.kind} with id ${this.id} is gone: it was removed, or made after a restored tick.`,
    );
  }

  /** The id, for a command. */
  liveId(): number {
    this.row();
    return this.id;
  }

  get engine(): Engine {
    return this.host.core.engine;
  }

  read(column: number): number {
    return tableOf(this.host, this.kind).get(this.row(), column) + 0;
  }

  attribute<Value>(attribute: Attribute<Value>): Value {
    return attribute.decode(this.read(attribute.column));
  }

  /** Runs a command on the thing. */
  run(op: string, value: unknown, point?: unknown): void {
    this.host.call(op, this.id, this.row(), value, point);
  }
}

function tableOf({ core: { engine } }: Host, kind: HandleKind): Table {
  return kind === 'body' ? engine.bodies : kind === 'geometry' ? engine.geometries : engine.joints;
}

/** Undefined for anything but a handle. */
let findTicket: (value: unknown) => Ticket | undefined;

/** The one object that stands for a body, a geometry or a joint. */
export abstract class Handle {
  /** The same on every peer, and never used again along one timeline. Keep this, not the handle, in game state. */
  readonly id: number;
  readonly #ticket: Ticket;

  static {
    findTicket = (value) =>
      typeof value === 'object' && value !== null && #ticket in value ? value.#ticket : undefined;
  }

  /** @internal */
  constructor(ticket: Ticket) {
    this.id = ticket.id;
    this.#ticket = ticket;
  }

  /**
   * False once the thing or a body of it is removed, or a restore goes back to before it was made. Every member but
   * `id` then throws.
   */
  get isValid(): boolean {
    return this.#ticket.find() !== 0;
  }
}

export function ticketOf(handle: Handle): Ticket {
  return findTicket(handle) as Ticket;
}

export class Handles<Item extends Handle> {
  private readonly host: Host;
  private readonly kind: HandleKind;
  private readonly create: new (
    ticket: Ticket,
  ) => Item;
  /** A removed thing's handle is held weakly: a restore may revive it, but only a caller who kept it can tell. */
  private readonly byId = new Map<number, Item | WeakRef<Item>>();
  private sizeAtNextSweep = 1024;

  constructor(host: Host, kind: HandleKind, create: new (ticket: Ticket) => Item) {
    this.host = host;
    this.kind = kind;
    this.create = create;
  }

  /** The handle of a live row. */
  of(row: number): Item {
    const table = tableOf(this.host, this.kind);
    const id = table.data[row];
    const known = this.known(id);
    if (known && findTicket(known)?.find() === row) return known;
    if (known) this.end(id);
    if (this.byId.size >= this.sizeAtNextSweep) this.sweep();
    const ticket = new Ticket(this.host, this.kind, id, table.get(row, BIRTH_COLUMNS[this.kind]));
    const handle = new this.create(ticket);
    this.byId.set(id, handle);
    return handle;
  }

  withId(id: number): Item | undefined {
    // Passing the handle itself is a slip that would otherwise look like a thing that is gone.
    if (typeof id === 'object' && id !== null) throw invalid('id', id, `the number in a ${this.kind}'s id`);
    const row = tableOf(this.host, this.kind).find(id);
    return row === 0 ? undefined : this.of(row);
  }

  /** The ticket of a handle that a caller passed. */
  ticketOf(field: string, handle: unknown): Ticket {
    const ticket = findTicket(handle);
    if (ticket?.kind !== this.kind) throw invalid(field, handle, `a ${this.kind}`);
    if (ticket.host !== this.host)
      throw new CairnError('wrong-world', `${field} is a ${this.kind} of another world (id ${ticket.id}).`);
    return ticket;
  }

  /** Ends the handles with ids above `after`, up to `last`. */
  endBetween(after: number, last: number): void {
    if (last - after <= this.byId.size) for (let id = after + 1; id <= last; id++) this.end(id);
    else for (const id of this.byId.keys()) if (id > after) this.end(id);
  }

  private known(id: number): Item | undefined {
    const entry = this.byId.get(id);
    return entry instanceof WeakRef ? entry.deref() : entry;
  }

  private end(id: number): void {
    const ticket = findTicket(this.known(id));
    if (ticket) ticket.isEnded = true;
    this.byId.delete(id);
  }

  private sweep(): void {
    for (const id of this.byId.keys()) {
      const handle = this.known(id);
      const isGone = handle !== undefined && findTicket(handle)?.find() === 0;
      if (!handle || (isGone && !this.host.revivesHandles)) this.byId.delete(id);
      else this.byId.set(id, isGone ? new WeakRef(handle) : handle);
    }
    this.sizeAtNextSweep = Math.max(1024, 2 * this.byId.size);
  }
}
