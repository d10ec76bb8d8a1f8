// The books of a group: exact sums over its children, in the parent's frame. A merge adds a child's terms and a split
// subtracts the same terms, so order does not matter and nothing drifts.
import { localPoseOf } from '../engine/bodies/carrying.js';
import { type Dynamics, ownDynamics } from '../engine/bodies/dynamics.js';
import { type Moments, momentsAt, propertiesOf } from '../engine/bodies/mass.js';
import { poseOf } from '../engine/bodies/motion.js';
import type { Engine } from '../engine/engine.js';
import { DYNAMIC, STATIC } from '../engine/tables.js';
import { bigDivide } from '../fixed/big.js';
import { Pose } from '../fixed/pose.js';
import { GROUP, LEDGER_ENTRIES, LIMBS, type MergeState } from './state.js';

/** Mass, first moment (3), second moment (6), then mass times linear damping, angular damping and gravity scale. */
export type Ledger = readonly bigint[];

export const EMPTY_LEDGER: Ledger = Array.from({ length: LEDGER_ENTRIES }, () => 0n);

const LIMB_BITS = 48;

/** The terms of a body that has this pose in the ledger's frame. */
export function termsOf(engine: Engine, body: number, pose: Pose): Ledger {
  const dynamics = ownDynamics(engine, body);
  const { mass, first, second } = momentsAt(dynamics, pose);
  const attributes = [dynamics.linearDamping, dynamics.angularDamping, dynamics.gravityScale];
  return [mass, ...first, ...second, ...attributes.map((attribute) => mass * BigInt(attribute))];
}

export function addTerms(ledger: Ledger, terms: Ledger, sign: 1n | -1n): Ledger {
  return ledger.map((entry, index) => entry + sign * terms[index]);
}

/** The ledger of a parent that is not static, summed afresh. */
export function sumChildren(engine: Engine, root: number): Ledger {
  const children = engine.childrenOfBody.sorted(root);
  return children.reduce(
    (sum, child) => addTerms(sum, termsOf(engine, child, localPoseOf(engine, child)), 1n),
    EMPTY_LEDGER,
  );
}

export function readLedger({ groups }: MergeState, group: number): Ledger {
  return EMPTY_LEDGER.map((_, entry) => {
    let value = 0n;
    for (let limb = LIMBS - 1; limb >= 0; limb--) {
      value = (value << BigInt(LIMB_BITS)) + BigInt(groups.get(group, GROUP.ledger + entry * LIMBS + limb));
    }
    return value;
  });
}

export function writeLedger({ groups }: MergeState, group: number, ledger: Ledger): void {
  const data = groups.edit(group);
  ledger.forEach((value, entry) => {
    for (let limb = 0; limb < LIMBS; limb++) {
      const rest = value >> BigInt(limb * LIMB_BITS);
      // The top limb keeps the sign.
      data[group + GROUP.ledger + entry * LIMBS + limb] = Number(
        limb === LIMBS - 1 ? rest : BigInt.asUintN(LIMB_BITS, rest),
      );
    }
  });
}

export function dynamicsOfLedger([mass, x, y, z, xx, yy, zz, xy, xz, yz, ...weighted]: Ledger): Dynamics {
  const moments: Moments = { mass, first: [x, y, z], second: [xx, yy, zz, xy, xz, yz] };
  const [linearDamping, angularDamping, gravityScale] = weighted.map((sum) => Number(bigDivide(sum, mass)));
  return { ...propertiesOf(moments), linearDamping, angularDamping, gravityScale };
}

/** A root with its children, as the solver should see it. */
export function totalDynamics(state: MergeState, root: number): Dynamics {
  const { engine } = state;
  const group = state.groupOf(root);
  if (group === 0 || engine.typeOf(root) !== DYNAMIC) return ownDynamics(engine, root);
  return dynamicsOfLedger(addTerms(readLedger(state, group), termsOf(engine, root, new Pose()), 1n));
}

/** The mass properties of a group's dynamic members, and the frame in which they are given. */
export function groupProperties(state: MergeState, root: number): Dynamics & { frame: Pose } {
  const { engine } = state;
  const type = engine.typeOf(root);
  if (type === DYNAMIC) return { ...totalDynamics(state, root), frame: poseOf(new Pose(), engine, root) };
  if (type !== STATIC)
    return { ...dynamicsOfLedger(sumChildren(engine, root)), frame: poseOf(new Pose(), engine, root) };
  const children = engine.childrenOfBody.sorted(root);
  const ledger = children.reduce(
    (sum, child) => addTerms(sum, termsOf(engine, child, poseOf(new Pose(), engine, child)), 1n),
    EMPTY_LEDGER,
  );
  return { ...dynamicsOfLedger(ledger), frame: new Pose() };
}
