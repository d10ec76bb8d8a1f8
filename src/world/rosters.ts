// What a group's children were when `groupOf` was called, worked out only if someone asks. A parent that has been asked
// about gets a log of its later changes, and the past is the present with those taken back.
import { loadGyration, type MassProperties, momentsAt, propertiesOfSum } from '../engine/bodies/mass.js';
import { isCarried } from '../engine/bodies/motion.js';
import type { BodyRow } from '../engine/tables.js';
import { BODY } from '../engine/tables.js';
import { loadPose, Pose } from '../fixed/pose.js';
import { load, Vector } from '../fixed/vector.js';
import { layout } from '../state/schema.js';
import type { Body } from './body/body.js';
import type { Host } from './host.js';

/** The pose is in the parent's frame, or in the world's if that is static. */
const MEMBER = layout({ mass: 1, center: 3, gyration: 6, pose: 7 });

interface Member {
  readonly body: Body;
  readonly values: readonly number[];
}

function memberOf({ core: { engine }, bodyHandles }: Host, child: BodyRow): Member {
  const { data } = engine.bodies;
  const pose = isCarried(engine, child) ? BODY.localPosition : BODY.position;
  const values = [data[child + BODY.mass]];
  for (let index = 0; index < 3; index++) values.push(data[child + BODY.localCenterOfMass + index]);
  for (let index = 0; index < 6; index++) values.push(data[child + BODY.gyration + index]);
  for (let index = 0; index < 7; index++) values.push(data[child + pose + index]);
  return { body: bodyHandles.of(child), values };
}

/** The changes to one parent's children. */
class Log {
  /** What each body was before the change: undefined if it was no child. */
  readonly changes: { readonly id: number; readonly member: Member | undefined }[] = [];
  /** The children at the log's end, once it is no longer kept. */
  last: Member[] | undefined;
  /** Serves every call until the next change. */
  latest: Roster | undefined;
  private readonly host: Host;
  private readonly parentId: number;

  constructor(host: Host, parentId: number) {
    this.host = host;
    this.parentId = parentId;
  }

  /** In no set order. */
  members(): Member[] {
    if (this.last) return this.last;
    const { bodies, childrenOfBody: list } = this.host.core.engine;
    const members: Member[] = [];
    for (let child = list.first(bodies.find(this.parentId)); child !== 0; child = list.next(child))
      members.push(memberOf(this.host, child));
    return members;
  }
}

/** A parent's children at one moment. */
export class Roster {
  readonly #log: Log;
  readonly #start: number;
  #members: Member[] | undefined;
  #children: readonly Body[] | undefined;
  #properties: MassProperties | undefined;

  constructor(log: Log) {
    this.#log = log;
    this.#start = log.changes.length;
  }

  /** In id order. */
  get children(): readonly Body[] {
    this.#children ??= Object.freeze(this.#list.map(({ body }) => body).sort((a, b) => a.id - b.id));
    return this.#children;
  }

  /** Of the children alone. */
  get properties(): MassProperties {
    this.#properties ??= propertiesOfSum(
      this.#list.map(({ values }) => {
        const center = load(new Vector(), values, MEMBER.center);
        const pose = loadPose(new Pose(), values, MEMBER.pose);
        return momentsAt({ mass: values[MEMBER.mass], center, gyration: loadGyration(values, MEMBER.gyration) }, pose);
      }),
    );
    return this.#properties;
  }

  get #list(): Member[] {
    if (this.#members) return this.#members;
    const byId = new Map(this.#log.members().map((member) => [member.body.id, member]));
    for (const { id, member } of this.#log.changes.slice(this.#start).reverse()) {
      if (member) byId.set(id, member);
      else byId.delete(id);
    }
    this.#members = [...byId.values()];
    return this.#members;
  }
}

export class Rosters {
  private readonly host: Host;
  /** By the parent's id. */
  private readonly logs = new Map<number, Log>();

  constructor(host: Host) {
    this.host = host;
  }

  /** Of a root that has children. */
  of(parent: BodyRow): Roster {
    const { engine } = this.host.core;
    const id = engine.idOf(parent);
    const log = this.logs.get(id) ?? new Log(this.host, id);
    this.logs.set(id, log);
    engine.beforeRegroup = this.note;
    log.latest ??= new Roster(log);
    return log.latest;
  }

  /** Call this before the whole state is replaced. */
  closeAll(): void {
    for (const [id, log] of this.logs) this.close(id, log);
  }

  private close(id: number, log: Log): void {
    log.last = log.members();
    this.logs.delete(id);
  }

  private readonly note = (parent: BodyRow, child: BodyRow): void => {
    const { engine } = this.host.core;
    const log = this.logs.get(engine.idOf(parent));
    if (!log) return;
    const list = engine.childrenOfBody;
    // A log that is longer than any list of children has paid for making one, and would otherwise grow without end.
    const isLastChild = list.first(parent) === child && list.next(child) === 0;
    if (isLastChild || log.changes.length > engine.bodies.count) this.close(engine.idOf(parent), log);
    else {
      const member = engine.rootOf(child) === parent ? memberOf(this.host, child) : undefined;
      log.changes.push({ id: engine.idOf(child), member });
      log.latest = undefined;
    }
  };
}
