import { load, type Vector } from '../fixed/vector.js';
import { IntList } from '../state/arrays.js';
import type { OrderedRows } from '../state/ordered-rows.js';
import { RowList } from '../state/row-list.js';
import type { Store } from '../state/store.js';
import type { Table } from '../state/table.js';
import { ManifoldPool } from './collision/manifold/pool.js';
import { NearContacts } from './collision/near-contacts.js';
import { MIN_SUBSTEP_RATE } from './constants.js';
import { SolverMemory } from './constraints/solver-memory.js';
import { JOINT, JOINT_SCHEMA } from './joint-table.js';
import type { Shape } from './shapes/shape.js';
import {
  BODY,
  BODY_SCHEMA,
  type BodyRow,
  CACHED_MANIFOLD_SCHEMA,
  CONTACT,
  CONTACT_SCHEMA,
  type ContactRow,
  EVENT_SCHEMA,
  FORCE,
  FORCE_SCHEMA,
  GEOMETRY,
  GEOMETRY_SCHEMA,
  type GeometryRow,
  INERTIA_SCHEMA,
  MATERIAL_SCHEMA,
  NODE_SCHEMA,
  PATCH_SCHEMA,
  TARGET_SCHEMA,
  WORLD,
  WORLD_ROW,
  WORLD_SCHEMA,
} from './tables.js';

/** How far a step has come. */
export const BEGUN = 0;
export const COLLIDED = 1;
export const SOLVED = 2;
export const STORED = 3;
export const ENDED = 4;

/** The engine's tables and working memory. The functions of this folder act on it. */
export class Engine {
  readonly world: Table<'world'>;
  readonly bodies: Table<'bodies'>;
  readonly geometries: Table<'geometries', Shape>;
  readonly joints: Table<'joints'>;
  readonly contacts: Table<'contacts'>;
  readonly patches: Table<'patches'>;
  readonly cachedManifolds: Table<'footprints'>;
  readonly forces: Table<'forces'>;
  readonly materials: Table<'materials'>;
  readonly inertias: Table<'inertias'>;
  readonly targets: Table<'targets'>;
  readonly events: Table<'events'>;
  readonly nodes: Table<'nodes'>;

  readonly awakeBodies: OrderedRows<'bodies'>;
  readonly movedGeometries: OrderedRows<'geometries'>;
  readonly activeContacts: OrderedRows<'contacts'>;
  readonly activeJoints: OrderedRows<'joints'>;
  readonly pendingForces: OrderedRows<'forces'>;

  readonly geometriesOfBody: RowList<'bodies', 'geometries'>;
  readonly childrenOfBody: RowList<'bodies', 'bodies'>;
  readonly jointsOfBody: RowList<'bodies', 'joints'>;
  readonly contactsOfGeometry: RowList<'geometries', 'contacts'>;

  readonly manifolds = new ManifoldPool();
  readonly near = new NearContacts();
  readonly solver = new SolverMemory();
  private readonly store: Store;
  /** Scratch columns that are stamped with another value than this are out of date. */
  pass = 0;
  stage = STORED;
  /** Whether the next step is likely to be hashed, and should do the bulk of that while it is in the kernel. */
  expectsHash = false;
  /** What `countRest` has found. */
  readonly restedKinematics = new IntList<BodyRow>();
  hasRestedDynamic = false;
  /** False only while each active contact is known to have an awake side and two roots. */
  mayHaveIdleContacts = true;
  /** Is told before a body joins a parent, leaves it, or is moved within it. */
  beforeRegroup: ((parent: BodyRow, child: BodyRow) => void) | undefined = undefined;

  constructor(store: Store) {
    this.store = store;
    this.world = store.createTable(WORLD_SCHEMA);
    this.bodies = store.createTable(BODY_SCHEMA, {
      findById: true,
      settledColumns: [BODY.mass, BODY.previousPosition],
    });
    this.geometries = store.createTable(GEOMETRY_SCHEMA, { findById: true, hasAttachments: true });
    this.joints = store.createTable(JOINT_SCHEMA, { findById: true, settledColumns: [0, JOINT.angle] });
    this.contacts = store.createTable(CONTACT_SCHEMA);
    this.patches = store.createTable(PATCH_SCHEMA);
    this.cachedManifolds = store.createTable(CACHED_MANIFOLD_SCHEMA);
    this.forces = store.createTable(FORCE_SCHEMA, { findById: true });
    this.materials = store.createTable(MATERIAL_SCHEMA);
    this.inertias = store.createTable(INERTIA_SCHEMA, { findById: true });
    this.targets = store.createTable(TARGET_SCHEMA, { findById: true });
    this.events = store.createTable(EVENT_SCHEMA);
    this.nodes = store.createTable(NODE_SCHEMA);
    this.awakeBodies = store.createList(this.bodies, BODY.isAwake);
    this.movedGeometries = store.createList(this.geometries, GEOMETRY.hasMoved);
    this.activeContacts = store.createList(this.contacts, CONTACT.isActive);
    this.activeJoints = store.createList(this.joints, JOINT.isActive);
    this.pendingForces = store.createList(this.forces, FORCE.isPending);
    this.geometriesOfBody = new RowList(this.bodies, BODY.firstGeometry, this.geometries, GEOMETRY.bodyLinks);
    this.childrenOfBody = new RowList(this.bodies, BODY.firstChild, this.bodies, BODY.childLinks);
    this.jointsOfBody = new RowList(this.bodies, BODY.firstJoint, this.joints, JOINT.links);
    this.contactsOfGeometry = new RowList(this.geometries, GEOMETRY.firstContact, this.contacts, CONTACT.links);
    this.beginPass();
  }

  /** Puts every cached placement and manifold out of date. Call it whenever a pose or a velocity has changed. */
  beginPass(): void {
    this.pass = this.newStamp();
    this.manifolds.clear();
    this.solver.forgetAttempts();
  }

  /** Gives back the working memory that the world needed while it was busier. Call it once a step is done. */
  trim(): void {
    if (this.awakeBodies.current().length === 0) {
      this.solver.clear(0, this.substepRate);
      this.manifolds.clear();
    }
    this.solver.trim();
    this.manifolds.trim();
  }

  /** A number that no scratch column holds yet, in this world or in any of its checkpoints. */
  newStamp(): number {
    return ++this.store.clock.now;
  }

  get tickRate(): number {
    return this.world.link(WORLD_ROW, WORLD.tickRate);
  }

  /** The fewest in a tick: those of an island at level 0. */
  get substeps(): number {
    return Math.ceil(MIN_SUBSTEP_RATE / this.tickRate) | 0;
  }

  get substepRate(): number {
    return this.substeps * this.tickRate;
  }

  gravity(out: Vector): Vector {
    return load(out, this.world.data, WORLD_ROW + WORLD.gravity);
  }

  idOf(body: BodyRow): number {
    return this.bodies.data[body + BODY.id];
  }

  typeOf(body: BodyRow): number {
    return this.bodies.data[body + BODY.type] | 0;
  }

  isDisabled(body: BodyRow): boolean {
    return this.bodies.data[body + BODY.isDisabled] !== 0;
  }

  rootOf(body: BodyRow): BodyRow {
    return this.bodies.data[body + BODY.root] | 0;
  }

  bodyOf(geometry: GeometryRow): BodyRow {
    return this.geometries.data[geometry + GEOMETRY.body] | 0;
  }

  /** The original body on side A of a contact. */
  bodyA(contact: ContactRow): BodyRow {
    return this.bodyOf(this.contacts.data[contact + CONTACT.geometryA] | 0);
  }

  bodyB(contact: ContactRow): BodyRow {
    return this.bodyOf(this.contacts.data[contact + CONTACT.geometryB] | 0);
  }
}
