// Holds a world to the rules of merging that can be seen through its getters and events.
import { Matrix3, Quaternion, Vector3 } from 'three';

const vector = (value) => new Vector3().copy(value);
const turn = (body) => new Quaternion().copy(body.rotation).normalize();

function insist(condition: boolean, body, rule: string) {
  if (!condition) throw new Error(`Body ${body.id} breaks a rule: ${rule}.`);
}

function seenFrom(parent, body) {
  const back = turn(parent).invert();
  return { place: vector(body.position).sub(parent.position).applyQuaternion(back), turn: back.multiply(turn(body)) };
}

/** m/s: how fast a body's centre moves against the point of another that it is at. */
function slipOf(body, other) {
  const arm = vector(body.centerOfMass).sub(other.centerOfMass);
  return vector(other.angularVelocity).cross(arm).add(other.velocity).distanceTo(body.velocity);
}

/** A group's mass properties are those of its members, by the parallel-axis theorem. */
function checkBooks({ parent, children, mass, centerOfMass, inertia }) {
  const members = [parent, ...children].filter(({ type }) => type === 'dynamic');
  insist(
    mass === members.reduce((sum, member) => sum + member.mass, 0),
    parent,
    'its group weighs what the members do',
  );
  const center = members.reduce((sum, body) => sum.addScaledVector(body.centerOfMass, body.mass / mass), new Vector3());
  insist(center.distanceTo(centerOfMass) < 1e-5, parent, "its group's centre is that of the members");
  const total = new Matrix3().multiplyScalar(0).elements;
  for (const member of members) {
    const arm = vector(member.centerOfMass).sub(center);
    member.inertia.forEach((own, at) => {
      const [row, column] = [Math.floor(at / 3), at % 3];
      total[at] +=
        own +
        member.mass * (Number(row === column) * arm.lengthSq() - arm.getComponent(row) * arm.getComponent(column));
    });
  }
  const error = Math.max(...total.map((entry, at) => Math.abs(entry - inertia[at])));
  insist(error < 1e-4 * (total[0] + total[4] + total[8]), parent, "its group's inertia is that of the members");
}

function checkChild(child, parent, jointed, isWelded: boolean) {
  insist(child.type === 'dynamic', child, 'only a dynamic body is a child');
  insist(!parent.isMerged, child, 'groups are flat');
  insist(!jointed.has(child), child, 'a body with an enabled joint is never a child');
  insist(slipOf(child, parent) < 1e-3, child, 'a child moves with its parent');
  insist(
    vector(child.angularVelocity).distanceTo(parent.angularVelocity) === 0,
    child,
    'a child spins with its parent',
  );
  const isAsleep = parent.type === 'static' || parent.isSleeping;
  if (parent.type !== 'kinematic') insist(child.isSleeping === isAsleep, child, 'a child sleeps with its parent');
  if (isWelded) return;
  insist(
    child.merge === 'any' || (child.merge === 'static' && parent.type === 'static'),
    child,
    'its merge option holds',
  );
  if (parent.type !== 'dynamic') return;
  insist(child.gravityScale === parent.gravityScale, child, 'bodies of other gravity scales do not merge');
}

/** For a step with no merge or split. */
function checkSeat(body, before, now) {
  insist(now.parent === before.parent, body, 'a merge or a split makes an event');
  if (!now.parent) return;
  const [was, is] = [before.seat, now.seat];
  insist(
    is.place.distanceTo(was.place) < 1e-5 && is.turn.angleTo(was.turn) < 1e-5,
    body,
    "a child's pose follows its parent",
  );
}

function noteOf(body) {
  const { position, centerOfMass, velocity, angularVelocity } = body;
  const parent = body.geometries[0].mergedInto;
  return { position, centerOfMass, velocity, angularVelocity, parent, seat: parent && seenFrom(parent, body) };
}

export class Referee {
  /** A note of how each body was after the last command. */
  private before = new Map();
  /** The pairs of geometries that have started to touch, and not ended. */
  private readonly touching = new Set();

  /** `welds` holds each welded child's `{ parent }`, from a model. */
  check(world, { op }, welds) {
    const jointed = new Set(world.joints().flatMap((joint) => (joint.isEnabled ? [joint.bodyA, joint.bodyB] : [])));
    const isQuietStep = op === 'step' && !world.events.some(({ type }) => type === 'merge' || type === 'split');
    const notes = new Map(world.bodies().map((body) => [body, noteOf(body)]));
    for (const [body, now] of notes) {
      const before = this.before.get(body) ?? now;
      if (now.parent) checkChild(body, now.parent, jointed, body.id in welds);
      else if (!isQuietStep && world.mergeSplit.groupOf(body)) checkBooks(world.mergeSplit.groupOf(body));
      if (isQuietStep) checkSeat(body, before, now);
      else if (op === 'step' && now.parent && !before.parent) this.checkMerge(world, body, now.parent, jointed);
      else if (!['step', 'setPosition', 'setRotation'].includes(op)) {
        insist(vector(before.position).distanceTo(now.position) < 1e-3, body, 'no call but a teleport moves a body');
      }
    }
    if (op === 'step') this.checkContactEvents(world);
    this.before = notes;
  }

  /** For a body that has merged by itself in this step. */
  private checkMerge(world, body, parent, jointed) {
    const [before, parentBefore] = [body, parent].map((each) => this.before.get(each));
    const members = [parent, ...world.mergeSplit.groupOf(parent).children];
    const touches = (member) => member.contacts.some(({ otherBody }) => members.includes(otherBody));
    const isCarrier = [...this.before.values()].some((note) => note.parent === body || note.parent === parent);
    insist(isCarrier || touches(body), body, 'bodies merge through a contact');
    // Five times the threshold, since each contact down a stack may slip by that.
    insist(slipOf(before, parentBefore) < 0.1, body, 'only bodies that move as one merge');
    const wasJointed = jointed.has(parent) || world.events.some(({ type }) => type === 'jointBreak');
    const isBetweenFree = parent.type === 'dynamic' && !wasJointed && !isCarrier && members.length === 2;
    if (isBetweenFree) insist(parent.mass >= body.mass, body, 'the heavier is the parent');
    const mean = vector(body.velocity)
      .add(before.velocity)
      .divideScalar(2 * world.tickRate);
    insist(mean.add(before.centerOfMass).distanceTo(body.centerOfMass) < 1e-3, body, 'a merge makes no body jump');
  }

  /** A merge or a split that made an event would start a contact twice, or end one that goes on. */
  private checkContactEvents(world) {
    for (const { type, bodyA, geometryA, geometryB } of world.events) {
      const pair = `${geometryA} ${geometryB}`;
      if (type === 'contactEnd') insist(this.touching.delete(pair), { id: bodyA }, 'a contact ends once');
      if (type !== 'contactStart') continue;
      insist(!this.touching.has(pair), { id: bodyA }, 'a contact starts once');
      this.touching.add(pair);
    }
    for (const body of world.bodies()) {
      for (const { geometry, otherGeometry } of body.contacts) {
        const pair = [geometry.id, otherGeometry.id].sort((a, b) => a - b).join(' ');
        insist(this.touching.has(pair), body, 'each of its contacts has started, and not ended');
      }
    }
  }
}
