// All that a character remembers: how far it has come through the back of a triangle. Nothing else tells a jump that
// fell short of a ledge from a character that was put too low on it.
//
// That is kept in the body's velocity, so that snapshots, rollback and replays carry it with no help. The velocity is a
// displacement times the tick rate, which leaves the remainder along Y free. It amounts to 2 µm/s at most.
import { scaleByRatio, Vector } from '../../../fixed/vector.js';
import { divide } from '../../../fixed/wide.js';
import { TO_VELOCITY } from '../../bodies/motion.js';
import type { Engine } from '../../engine.js';
import { BODY, type BodyRow } from '../../tables.js';

export const NOT_PASSING = 0;
/** The capsule's centre is still behind the triangle, or is before it by now. */
export const ENTERING = 1;
export const LEAVING = 2;
export type Passage = typeof NOT_PASSING | typeof ENTERING | typeof LEAVING;

/** With 20 fractional bits. */
export function velocityFor({ tickRate }: Engine, displacement: Vector, passage: Passage): Vector {
  const velocity = scaleByRatio(new Vector(), displacement, tickRate, 1);
  velocity.y += passage;
  return velocity;
}

/** As the last step left it. A velocity that the game has set since then makes no difference. */
export function passageOf({ bodies, tickRate }: Engine, body: BodyRow): Passage {
  const speed = divide(bodies.get(body, BODY.steppedVelocity + 1), TO_VELOCITY);
  if ((speed - LEAVING) % tickRate === 0) return LEAVING;
  return (speed - ENTERING) % tickRate === 0 ? ENTERING : NOT_PASSING;
}
