// What must hold between steps. Checked mode tests it after each one.

import { CairnError } from '../errors.js';
import { IntList } from '../state/arrays.js';
import { firstContactEdge } from './bodies/contact-edges.js';
import { hasEnabledJoint } from './bodies/joint-links.js';
import { isCarried } from './bodies/motion.js';
import type { Region } from './collision/broadphase/bvh.js';
import { queryBVH } from './collision/broadphase/bvh.js';
import { awaitsBounds } from './collision/broadphase/proxies.js';
import { isIdle } from './collision/contacts.js';
import type { Engine } from './engine.js';
import type { BodyRow, NodeRow } from './tables.js';
import { BODY, GEOMETRY, STATIC, WORLD, WORLD_ROW } from './tables.js';

export function assertInvariant(condition: boolean, rule: string, id: number): void {
  if (!condition) throw new CairnError('broken-invariant', `Body ${id} breaks a rule of the engine: ${rule}.`);
}

const EVERYWHERE: Region = { overlaps: (): boolean => true };

export function checkEngine(engine: Engine): void {
  const { bodies, geometries, nodes } = engine;
  const ownerOf = new Map<number, number>();
  const noteTree = (owner: BodyRow, tree: NodeRow): void => {
    for (const item of queryBVH(new IntList(), nodes, tree, EVERYWHERE).toArray()) {
      assertInvariant(
        !ownerOf.has(item),
        'a geometry has one owner',
        engine.idOf(item < 0 ? -item : engine.bodyOf(item)),
      );
      ownerOf.set(item, owner);
    }
  };
  noteTree(0, engine.world.link(WORLD_ROW, WORLD.treeRoot));
  for (const body of bodies.rows()) {
    const [id, root, cargoTree] = [engine.idOf(body), engine.rootOf(body), bodies.link(body, BODY.cargoTree)];
    assertInvariant(engine.rootOf(root) === root, 'groups are flat', id);
    assertInvariant(
      bodies.get(body, BODY.parentId) === (root === body ? 0 : engine.idOf(root)),
      'a child names its parent',
      id,
    );
    assertInvariant(
      !engine.awakeBodies.has(body) || (root === body && engine.typeOf(body) !== STATIC),
      'only roots that can move are awake',
      id,
    );
    assertInvariant(
      engine.childrenOfBody.sorted(body).every((child) => engine.rootOf(child) === body),
      'a parent lists its own children',
      id,
    );
    assertInvariant((cargoTree !== 0) === ownerOf.has(-body), "cargo has one leaf in the world's tree", id);
    assertInvariant(root === body || !hasEnabledJoint(engine, body), 'a body with a joint is never a child', id);
    if (engine.isDisabled(body)) {
      const isJointed = engine.jointsOfBody.sorted(body).some((joint) => engine.activeJoints.has(joint));
      const isAlone = root === body && engine.childrenOfBody.first(body) === 0 && firstContactEdge(engine, body) === 0;
      assertInvariant(isAlone && !isJointed && !engine.awakeBodies.has(body), 'a disabled body takes no part', id);
    }
    if (cargoTree !== 0) noteTree(body, cargoTree);
  }
  for (const geometry of geometries.rows()) {
    const body = engine.bodyOf(geometry);
    const carrier = isCarried(engine, body) ? engine.rootOf(body) : 0;
    const isOwned = ownerOf.get(geometry) === carrier && geometries.link(geometry, GEOMETRY.carrier) === carrier;
    assertInvariant(
      isOwned !== awaitsBounds(engine, geometry),
      'a geometry is in the tree of its owner',
      engine.idOf(body),
    );
  }
  for (const contact of engine.mayHaveIdleContacts ? [] : engine.activeContacts.current().toArray())
    assertInvariant(
      !isIdle(engine, contact),
      'a step leaves no idle contact active',
      engine.idOf(engine.bodyA(contact)),
    );
}
