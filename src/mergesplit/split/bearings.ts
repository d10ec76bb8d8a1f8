// The forces on one child: its weight, and each area in which it bears on another body.
import { contactAt, firstEntryOf, nextEntry } from '../engine/bodies/contact-walk.js';
import { centerOf, poseOf } from '../engine/bodies/motion.js';
import { firstPatch, nextPatch } from '../engine/collision/manifold/warm-start.js';
import { constraintOf } from '../engine/constraints/contact/store.js';
import type { Engine } from '../engine/engine.js';
import { BODY } from '../engine/tables.js';
import { Pose } from '../fixed/pose.js';
import { bitLength, FIXED_ONE, shift, twoTo, UNIT_ONE } from '../fixed/rounding.js';
import { copy, dotUnit, taxicabLength, Vector } from '../fixed/vector.js';
import { divide, multiplyDivide, multiplyFixed } from '../fixed/wide.js';
import { IntList } from '../state/arrays.js';
import { heapSort } from '../state/ordered-rows.js';
import { Bearing, FIRM, FREE, MAX_GRIP, MERGED } from './bearing.js';
import { contactAt, firstEntryOf, nextEntry } from '../../engine/bodies/contact-walk.js';
import { centerOf, poseOf } from '../../engine/bodies/motion.js';
import { firstPatch, nextPatch } from '../../engine/collision/patches.js';
import type { Engine } from '../../engine/engine.js';
import { constraintOf } from '../../engine/solver/results.js';
import { BODY } from '../../engine/tables.js';
import { Pose } from '../../fixed/pose.js';
import { bitLength, FIXED_ONE, shift, twoTo, UNIT_ONE } from '../../fixed/rounding.js';
import { copy, dotUnit, taxicabLength, Vector } from '../../fixed/vector.js';
import { divide, multiplyDivide, multiplyFixed } from '../../fixed/wide.js';
import { IntList } from '../../state/arrays.js';
import { heapSort } from '../../state/ordered-rows.js';
import type { MergeState } from '../state.js';
import { liesAsRubble, SQUARE_COSINE } from './rubble.js';
import { Bearing, FIRM, FREE, MAX_GRIP, MERGED } from './support-contacts.js';

/** All the forces on a body add up to under 2^FORCE_BITS, which keeps a footing's products exact. */
const FORCE_BITS = 22;
export const FULL_STRENGTH = twoTo(FORCE_BITS + 2);
const WEIGHT_BITS = 8;
/** In the body's own weights. */
const MAX_FREE_PINNING = 2;
/** Force units that rounding may leave over. */
const ROUNDING = 16;
const ANY_LEAN = Number.MAX_SAFE_INTEGER;

/** In bearings. A kernel has no more, and leaves a child that needs more to the TypeScript. */
const FIRST_ROOM = 24;

const contacts = new IntList();

/** Lists in id order those of a body's contacts that have a patch. */
function listContacts(engine: Engine, body: number): void {
  contacts.length = 0;
  for (let entry = firstEntryOf(engine, body); entry !== 0; entry = nextEntry(engine, entry)) {
    const contact = contactAt(engine, entry);
    if (firstPatch(engine, contact) !== 0) contacts.push(contact);
  }
  heapSort(engine.contacts, contacts.items, contacts.length);
}

/** Everything is in world axes. Forces share one unit, which is chosen for each body. */
export class Bearings {
  readonly list = Array.from({ length: FIRST_ROOM }, () => new Bearing());
  count = 0;
  body = 0;
  readonly rootPose = new Pose();
  readonly center = new Vector();
  /** m: the unit of arms. */
  halfReach = 0;
  readonly down = new Vector();
  /** Its own; and with all that lies on it. */
  weight = 0;
  borneWeight = 0;
  /** What lies on it, less the most of any blow. */
  private pinningWeight = 0;
  leastGrip = 0;
  /** Whether it lies askew among other bodies, as rocks do and as crates and bricks do not. */
  isRubble = false;

  /** `pull` is in m/s² along `down`. The forces are those of this pass's solve where it has any. */
  survey(state: MergeState, body: number, down: Vector, pull: number): this {
    const { engine } = state;
    this.body = body;
    this.count = 0;
    this.halfReach = Math.max(engine.bodies.link(body, BODY.reach) >> 1, 1);
    centerOf(this.center, engine, body);
    copy(this.down, down);
    poseOf(this.rootPose, engine, engine.rootOf(body));
    listContacts(engine, body);
    for (let at = 0; at < contacts.length; at++) {
      const contact = contacts.items[at];
      for (let patch = firstPatch(engine, contact), index = 0; patch !== 0; patch = nextPatch(engine, patch)) {
        if (this.count === this.list.length) this.lengthenList();
        if (this.list[this.count].read(state, this, contact, patch, constraintOf(engine, contact, index++)))
          this.count++;
      }
    }
    this.shareUnit(engine, pull);
    this.sumUp();
    this.findSpreadFaces();
    this.isRubble = liesAsRubble(this);
    return this;
  }

  /** Whether the other body lies on this one. */
  liesOn({ kind, normal }: Bearing): boolean {
    return kind !== FIRM && dotUnit(this.down, normal) > SQUARE_COSINE;
  }

  standsOn({ normal }: Bearing): boolean {
    return dotUnit(this.down, normal) < -SQUARE_COSINE;
  }

  /** The weight of the lighter of a bearing's two bodies. */
  lesserWeight({ bodies }: Engine, { other }: Bearing): number {
    const mass = bodies.get(this.body, BODY.mass);
    return multiplyDivide(this.weight, Math.min(bodies.get(other, BODY.mass), mass), mass);
  }

  /** The tangent of the lean past which rubble may slide as a whole, which no single footing shows. */
  get sweepingLean(): number {
    return this.isRubble ? this.leastGrip : ANY_LEAN;
  }

  /** A force that may be left unbalanced. Rubble shifts by a hair under it and is wedged again, above all where it is buried. */
  get tolerance(): number {
    const least = shift(this.borneWeight, 1 / 128) + ROUNDING;
    if (!this.isRubble) return least;
    const pinning = shift(this.pinningWeight, 1 / 2) + shift(this.weight, 1 / 8);
    return least + multiplyFixed(pinning, Math.min(this.leastGrip, FIXED_ONE));
  }

  /** The part of a bearing's force that is along the pull. */
  downForceOf({ normal, pressure, friction }: Bearing): number {
    return shift(dotUnit(this.down, normal) * pressure, 1 / UNIT_ONE) + dotUnit(friction, this.down);
  }

  private lengthenList(): void {
    this.list.push(new Bearing());
  }

  private shareUnit({ bodies, substepRate }: Engine, pull: number): void {
    const mass = bodies.get(this.body, BODY.mass);
    const weightExponent = bitLength(mass) - WEIGHT_BITS;
    const weight = multiplyDivide(divide(pull * twoTo(WEIGHT_BITS), substepRate), mass, twoTo(bitLength(mass)));
    let top = bitLength(weight) + weightExponent;
    for (let index = 0; index < this.count; index++) {
      const { pressure, friction, exponent } = this.list[index];
      const size = pressure + taxicabLength(friction);
      if (size > 0) top = Math.max(top, bitLength(size) + exponent);
    }
    const exponent = top + bitLength(this.count) - FORCE_BITS;
    this.weight = shift(weight, twoTo(weightExponent - exponent));
    for (let index = 0; index < this.count; index++) this.list[index].changeUnit(exponent, FULL_STRENGTH);
  }

  /** The legs of a stool pass on leverage together, as a face does. */
  private findSpreadFaces(): void {
    const { list, count } = this;
    for (let first = 0; first < count; first++) {
      if (list[first].kind !== MERGED) continue;
      for (let second = first + 1; second < count; second++)
        if (list[first].other === list[second].other) list[first].isFace = list[second].isFace = true;
    }
  }

  private sumUp(): void {
    this.borneWeight = this.weight;
    this.pinningWeight = 0;
    this.leastGrip = MAX_GRIP;
    for (let index = 0; index < this.count; index++) {
      const bearing = this.list[index];
      const carried = this.liesOn(bearing) ? Math.max(this.downForceOf(bearing), 0) : 0;
      this.borneWeight += carried;
      this.pinningWeight += bearing.kind === FREE ? Math.min(carried, MAX_FREE_PINNING * this.weight) : carried;
      if (bearing.pressure > 0) this.leastGrip = Math.min(this.leastGrip, bearing.grip);
    }
  }
}
