// Ends the merges that a solve tells against. The step is then solved again, so that nothing meets a false wall.

import { Twist } from '../../engine/bodies/motion.js';
import { contactsOf, isSolidTouch } from '../../engine/collision/contacts.js';
import { MANIFOLD } from '../../engine/collision/manifold/pool.js';
import { NEAR } from '../../engine/collision/near-contacts.js';
import { slopOf } from '../../engine/collision/touching.js';
import { CONTACT_CONSTRAINT } from '../../engine/constraints/contact/layout.js';
import { constraintOf, frictionImpulseOf, normalImpulseOf, rescaled } from '../../engine/constraints/contact/store.js';
import { SOLVER_BODY } from '../../engine/constraints/solver-body.js';
import type { Engine } from '../../engine/engine.js';
import { CONTACT_END } from '../../engine/events.js';
import { solvedTwist } from '../../engine/solver/bodies.js';
import type { BodyRow, ContactRow, PatchRow } from '../../engine/tables.js';
import { BODY, CONTACT, DYNAMIC, EVENT, PATCH } from '../../engine/tables.js';
import { shift } from '../../fixed/rounding.js';
import { divide } from '../../fixed/wide.js';
import { IntList } from '../../state/arrays.js';
import { isAutomaticChild } from '../groups/clusters.js';
import { isDriven } from '../groups/supports.js';
import { type MergeState, SETTINGS } from '../state.js';
import { DRAG_TOLERANCE, IMPULSE_TOLERANCE } from '../tuning.js';
import { Balance } from './balance.js';
import type { Findings } from './findings.js';
import { releaseOverloaded } from './overload.js';

const twist = new Twist();

/** The search for splits that follows each solve. Each world has one. */
export class LoadSplitter {
  private readonly findings: Findings;
  private readonly balance = new Balance();
  /** The constraints whose impulses have strayed from those that their children were last balanced with. */
  private readonly strayed = new IntList();
  private readonly unsupported = new IntList<BodyRow>();

  constructor(findings: Findings) {
    this.findings = findings;
  }

  /** Looks at what each child's outside contacts bear, then at each parent's motion, and says whether it freed anything. */
  split(state: MergeState): boolean {
    if (state.groups.count === 0 || state.setting(SETTINGS.isEnabled) === 0) return false;
    const { engine } = state;
    const { solverBodiesEnd, contactConstraints, records } = engine.solver;
    this.balance.begin(engine);
    this.findings.clear();
    this.strayed.length = 0;
    for (let index = 0; index < contactConstraints.length; index++) {
      const constraint = contactConstraints.items[index];
      const contact: ContactRow = records[constraint + CONTACT_CONSTRAINT.contact] | 0;
      const bodyA = engine.bodyA(contact);
      const bodyB = engine.bodyB(contact);
      if (isAutomaticChild(state, bodyA)) this.checkImpulse(state, constraint, bodyA, bodyB);
      if (isAutomaticChild(state, bodyB)) this.checkImpulse(state, constraint, bodyB, bodyA);
    }
    this.findUnsupported(state);
    for (let index = 0; index < this.unsupported.length; index++) this.balance.disturb(this.unsupported.items[index]);
    this.balance.spread(state);
    const { failures } = this.balance;
    const parted = failures.length > 0 ? new Set(this.unsupported.toArray()) : undefined;
    for (let index = 0; index < failures.length; index++)
      this.findings.noteSplit(failures.items[index], parted?.has(failures.items[index]) ? 'separation' : 'load');
    if (!this.findings.isEmpty) {
      this.balance.undo(engine);
      if (this.findings.apply(state)) return true;
    }
    this.balance.commit(state);
    for (let index = 0; index < this.strayed.length; index++) rememberImpulse(engine, this.strayed.items[index]);
    let hasSplit = false;
    for (let solverBody = SOLVER_BODY.stride; solverBody < solverBodiesEnd; solverBody += SOLVER_BODY.stride) {
      // A search may move the solver bodies.
      const root: BodyRow = engine.solver.solverBodies[solverBody + SOLVER_BODY.root] | 0;
      if (engine.solver.solverBodies[solverBody + SOLVER_BODY.isStandIn] !== 0) continue;
      if (state.hasAutomaticChildren(root) && releaseOverloaded(state, root, solvedTwist(twist, engine, solverBody)))
        hasSplit = true;
    }
    return hasSplit;
  }

  /** Lists the children that have lost a contact too quickly for any solve to show it. */
  private findUnsupported(state: MergeState): void {
    const { engine } = state;
    const { events, bodies } = engine;
    const { data: near, end } = engine.near;
    this.unsupported.length = 0;
    for (let at = 0; at < end; at += NEAR.stride) {
      if (near[at + NEAR.manifoldCount] + near[at + NEAR.isSensor] > 0) continue;
      this.noteUnsupported(state, near[at + NEAR.bodyA]);
      this.noteUnsupported(state, near[at + NEAR.bodyB]);
    }
    for (let event = events.stride; event <= events.count * events.stride; event += events.stride) {
      if (events.get(event, EVENT.type) !== CONTACT_END) continue;
      this.noteUnsupported(state, bodies.find(events.get(event, EVENT.bodyA)));
      this.noteUnsupported(state, bodies.find(events.get(event, EVENT.bodyB)));
    }
  }

  private noteUnsupported(state: MergeState, body: BodyRow): void {
    if (body !== 0 && isAutomaticChild(state, body)) this.unsupported.push(body);
  }

  /** Compares a solved contact's impulse with the one that its child was last balanced with. */
  private checkImpulse(state: MergeState, constraint: number, child: BodyRow, other: BodyRow): void {
    const { engine } = state;
    const { records } = engine.solver;
    const { substepRate } = engine;
    const { data } = engine.patches;
    const contact: ContactRow = records[constraint + CONTACT_CONSTRAINT.contact] | 0;
    const manifold = records[constraint + CONTACT_CONSTRAINT.manifold] | 0;
    const patch: PatchRow = engine.manifolds.data[manifold + MANIFOLD.patch] | 0;
    const unit = records[constraint + CONTACT_CONSTRAINT.massExponent];
    const previousNormal = rescaled(data[patch + PATCH.mergedNormalImpulse], data[patch + PATCH.massExponent] - unit);
    const previousFriction = rescaled(
      data[patch + PATCH.mergedFrictionImpulse],
      data[patch + PATCH.massExponent] - unit,
    );
    const childExponent = engine.bodies.link(child, BODY.massExponent) - unit;
    const perSubstep = divide(state.setting(SETTINGS.accelerationThreshold), substepRate);
    const tolerance = rescaled(perSubstep, childExponent) + shift(previousNormal, IMPULSE_TOLERANCE);
    const normal = normalImpulseOf(engine, constraint);
    const isLost = previousNormal > tolerance && engine.manifolds.separation(manifold) > slopOf(engine, contact);
    if (isLost) this.findings.noteSplit(child, 'separation');
    const frictionChange = Math.abs(frictionImpulseOf(engine, constraint) - previousFriction);
    // A weight that rolls along a plank changes no impulse, and yet tips it.
    const isMoving = normal > tolerance && engine.contacts.link(contact, CONTACT.calmTicks) === 0;
    if (Math.abs(normal - previousNormal) + frictionChange <= tolerance && !isMoving) return;
    if (engine.typeOf(engine.rootOf(other)) !== DYNAMIC && data[patch + PATCH.mergedNormalImpulse] > 0) {
      // A free group shares out its weight anew once it is rigid, which means nothing. A drive or a drag does.
      const spare = isMoving ? 0 : shift(Math.max(normal, previousNormal), DRAG_TOLERANCE);
      if (frictionChange > tolerance + spare || isDriven(engine, engine.rootOf(child)))
        this.findings.noteSplit(child, 'load');
      // It may be sliding over an edge.
      else if (isMoving) this.balance.disturb(child);
      return;
    }
    // A blow that has come through a free body is still a blow.
    const blow = rescaled(divide(state.setting(SETTINGS.impactThreshold), engine.substeps), childExponent);
    if (normal > 2 * previousNormal + blow) this.findings.noteSplit(child, 'load');
    else this.balance.disturb(child);
    this.strayed.push(constraint);
  }
}

/** Notes what a new child's contacts bore in this step, against which later solves are compared. */
export function rememberImpulses(engine: Engine, body: BodyRow): void {
  for (const contact of contactsOf(engine, body)) {
    for (let index = 0; index < engine.contacts.link(contact, CONTACT.manifoldCount); index++) {
      const constraint = constraintOf(engine, contact, index);
      if (constraint !== 0) rememberImpulse(engine, constraint);
    }
  }
}

function rememberImpulse(engine: Engine, constraint: number): void {
  const { records } = engine.solver;
  const patch: PatchRow =
    engine.manifolds.data[(records[constraint + CONTACT_CONSTRAINT.manifold] | 0) + MANIFOLD.patch] | 0;
  const data = engine.patches.edit(patch);
  const exponent = records[constraint + CONTACT_CONSTRAINT.massExponent] - data[patch + PATCH.massExponent];
  // 0 is kept for a contact that did not touch.
  const least = isSolidTouch(engine, records[constraint + CONTACT_CONSTRAINT.contact] | 0) ? 1 : 0;
  data[patch + PATCH.mergedNormalImpulse] = Math.max(rescaled(normalImpulseOf(engine, constraint), exponent), least);
  data[patch + PATCH.mergedFrictionImpulse] = rescaled(frictionImpulseOf(engine, constraint), exponent);
}
