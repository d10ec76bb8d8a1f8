// MergeSplit's part of opening a snapshot, and of checking the state.
import { isCarried } from '../engine/bodies/motion.js';
import { MAX_FIXED_WIDTH, WORLD_LIMIT } from '../engine/constants.js';
import { assertInvariant } from '../engine/invariants.js';
import { expectRotation, expectSound, expectWithin, resolve } from '../engine/rebuild.js';
import { BODY, DYNAMIC } from '../engine/tables.js';
import { clusterOf, countFragile, moveToCluster, weldOf, weldParent } from './groups/clusters.js';
import { attachWelded, openBooks } from './groups/groups.js';
import { readLedger, sumChildren, totalDynamics } from './groups/ledger.js';
import { linkShadow, shadowOf } from './split/shadows.js';
import { GROUP, type MergeState, SHADOW, WELD } from './state.js';

export function rebuildMergeState(state: MergeState, hasWorkingPart: boolean): void {
  const { engine, welds, groups, settings } = state;
  const { bodies } = engine;
  expectSound(settings.count === 1, 'it has no settings for merging');
  for (const weld of welds.rows()) {
    expectSound(
      engine.typeOf(resolve(bodies, welds.get(weld, WELD.childId))) === DYNAMIC,
      'a welded body is not dynamic',
    );
    expectRotation(welds, weld, WELD.rotation);
    state.weldsOfParent.insert(resolve(bodies, welds.get(weld, WELD.parentId)), weld);
    countFragile(state, weld, 1);
  }
  for (const group of groups.rows()) resolve(bodies, groups.get(group, GROUP.parentId));
  for (const shadow of state.shadows.rows())
    linkShadow(state, shadow, resolve(bodies, state.shadows.get(shadow, SHADOW.childId)));
  const heads = bodies.rows().filter((body) => weldOf(state, body) === 0);
  expectSound(
    heads.reduce((count, head) => count + clusterOf(state, head).length, 0) === bodies.count,
    'its welds form a cycle',
  );
  for (const head of heads) moveToCluster(state, head, head);
  for (const head of heads) {
    if (engine.childrenOfBody.first(head) !== 0) openBooks(state, head);
    else if (!hasWorkingPart && bodies.link(head, BODY.firstWeld) !== 0) attachWelded(state, head);
  }
  for (const body of bodies.rows()) {
    if (isCarried(engine, body)) expectWithin(bodies, body, BODY.localPosition, 2 * MAX_FIXED_WIDTH);
    else expectWithin(bodies, body, BODY.position, WORLD_LIMIT + 2 * MAX_FIXED_WIDTH);
  }
}

export function checkMergeState(state: MergeState): void {
  const { engine, groups } = state;
  for (const body of engine.bodies.rows()) {
    const [id, weld, children] = [engine.idOf(body), weldOf(state, body), engine.childrenOfBody.sorted(body)];
    assertInvariant(
      weld === 0 || engine.rootOf(weldParent(state, weld)) === engine.rootOf(body),
      'a weld joins two bodies of one group',
      id,
    );
    const isAutomatic = weld === 0 && engine.rootOf(body) !== body;
    assertInvariant(isAutomatic === (shadowOf(state, body) !== 0), 'each automatic child has a shadow', id);
    assertInvariant(children.length > 0 === (groups.find(id) !== 0), 'each parent has books', id);
    if (children.length === 0) continue;
    const automaticCount = children.filter((child) => weldOf(state, child) === 0).length;
    assertInvariant(
      groups.get(groups.find(id), GROUP.automaticCount) === automaticCount,
      'the books count its children',
      id,
    );
    if (engine.typeOf(body) !== DYNAMIC) continue;
    assertInvariant(
      readLedger(state, groups.find(id)).join() === sumChildren(engine, body).join(),
      'the books are the sum of its children',
      id,
    );
    assertInvariant(
      engine.bodies.get(body, BODY.totalMass) === totalDynamics(state, body).mass,
      'a parent has the mass of its group',
      id,
    );
  }
}
