// What holds or moves a group from outside.

import { contactOfEdge, firstContactEdge, nextContactEdge } from '../../engine/bodies/contact-edges.js';
import { hasEnabledJoint } from '../../engine/bodies/joint-links.js';
import { Twist, twistAt } from '../../engine/bodies/motion.js';
import { isSolidTouch, otherBody } from '../../engine/collision/contacts.js';
import { deepestPointOf, nearestManifold } from '../../engine/collision/touching.js';
import { SOLVER_BODY, solverBodyOf } from '../../engine/constraints/solver-body.js';
import type { Engine } from '../../engine/engine.js';
import type { BodyRow, ContactRow } from '../../engine/tables.js';
import { DYNAMIC } from '../../engine/tables.js';
import { subtract, taxicabLength, Vector } from '../../fixed/vector.js';

const point = new Vector();
const first = new Twist();
const second = new Twist();

/** How fast two static or kinematic roots move against each other where a contact is, in a stored velocity's format. */
export function speedAgainst(engine: Engine, contact: ContactRow, firstRoot: BodyRow, secondRoot: BodyRow): number {
  deepestPointOf(point, engine, nearestManifold(engine, contact));
  twistAt(first, engine, firstRoot, point);
  twistAt(second, engine, secondRoot, point);
  return taxicabLength(subtract(point, first.linear, second.linear));
}

/** Whether a dynamic root has a joint, or a force acted on it in this step. As a child it would be freed again at once. */
export function isDriven(engine: Engine, root: BodyRow): boolean {
  return (
    engine.solver.solverBodies[solverBodyOf(engine, root) + SOLVER_BODY.isPushed] !== 0 || hasEnabledJoint(engine, root)
  );
}

/** Whether a dynamic root, or one of its children, touches a static or kinematic body or a child of one. */
export function touchesImmovable(engine: Engine, root: BodyRow): boolean {
  const children = engine.childrenOfBody;
  for (let child = children.first(root); child !== 0; child = children.next(child))
    if (liesOnImmovable(engine, child)) return true;
  return liesOnImmovable(engine, root);
}

function liesOnImmovable(engine: Engine, body: BodyRow): boolean {
  for (let edge = firstContactEdge(engine, body); edge !== 0; edge = nextContactEdge(engine, edge)) {
    const contact = contactOfEdge(engine, edge);
    const otherRoot = engine.rootOf(otherBody(engine, contact, body));
    if (isSolidTouch(engine, contact) && engine.typeOf(otherRoot) !== DYNAMIC) return true;
  }
  return false;
}
