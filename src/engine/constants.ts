// Formats, limits and tuning. docs/numbers.md shows that these limits keep every product under 2^53.
import { FIXED_ONE, nearest } from '../fixed/rounding.js';

function fixed(value: number): number {
  return nearest(value * FIXED_ONE);
}

/** Fractional bits of lengths, and of whatever else has no format of its own. */
export const FIXED_BITS = 20;
/** Fractional bits of stored velocities and spins. The extra twelve let a light body's push add up on a heavy one. */
export const VELOCITY_BITS = 32;
/** Fractional bits of a mass in kg: the most that keeps the heaviest group under 2^53. */
export const MASS_BITS = 23;
/** Fractional bits of inertia per unit mass, in m². */
export const GYRATION_BITS = 36;

/** m, along each axis. */
export const WORLD_LIMIT = fixed(8_000_000);
/** m across, in every direction, of a shape on a dynamic body. */
export const MIN_MOVING_WIDTH = fixed(0.001);
/** m across, in every direction, of any other shape. */
export const MIN_FIXED_WIDTH = fixed(0.001);
/** m across, of a dynamic body or a moving group; also how far such a one may reach from its origin. */
export const MAX_MOVING_WIDTH = fixed(200);
/** m across, of a static or kinematic shape; also how far it may lie from its body's origin. */
export const MAX_FIXED_WIDTH = fixed(10_000);
export const MIN_BODY_KG = 0.0001;
export const MAX_BODY_KG = 10_000_000;
export const MAX_GROUP_KG = 1_000_000_000;
/** m/s, of a centre of mass, and of a body's rim about it. */
export const MAX_SPEED = fixed(400);
/** rad/s: a ball of 1 cm that rolls at 40 m/s. */
export const MAX_ANGULAR_SPEED = fixed(8192);
/** Room for 100,000 bodies that move, and for their scenery. */
export const MAX_BODIES = 0x2_0000;

/** The fewest sub-steps in a second. An island at level n takes 2^n times as many. */
export const MIN_SUBSTEP_RATE = 240;
export const MAX_SUBSTEP_LEVEL = 6;
/** The most in a tick that a caller may ask for: those of the finest level, at 60 ticks a second. */
export const MAX_SUBSTEPS = 256;
/**
 * The bound on an island's bodies + touching manifolds + 2 × joints, times 2^level. So none costs more for its sub-steps
 * than a pile of some 500 bodies does, and a larger one keeps to the fewest.
 */
export const MAX_ISLAND_WORK = 2048;
/** rad. What is not a ball takes more sub-steps rather than turn further in one. */
export const MAX_SUBSTEP_TURN = fixed(0.5);
/** A contact may sink by the thinner shape's half width ÷ this, and a joint stretch by its size ÷ that, up to MAX_SAG m. */
export const SAG_PER_THICKNESS = 16;
export const STRETCH_PER_SIZE = 64;
export const MAX_SAG = fixed(0.01);
/** A jointed body may leave its tangent by its radius ÷ this in a sub-step. It then loses 0.007% of its energy a radian. */
export const SAGITTA_PER_RADIUS = 4096;
/** rad. A body that has turned this far within a tick is collided again. */
export const MAX_UNSEEN_TURN = fixed(0.25);

/** m. Gaps and overlaps under this do not matter. Small shapes get less: see SLOP_PER_THICKNESS. */
export const MAX_SLOP = fixed(0.005);
export const SLOP_PER_THICKNESS = 10;
/** Shapes at rest get contact points from this many slops apart. */
export const SPECULATIVE_SLOPS = 4;
/** A point that is clear by this many slops has no weight in the centre of friction, so a large island can drop it with no jolt. */
export const HOVER_SLOPS = 1 / 4;
/** m. The most by which a moving geometry's AABB in the BVH is padded, so that it need not move at each tick. */
export const MAX_PADDING = fixed(0.1);

/** m/s. The fastest that an overlap is pushed out. */
export const MAX_CONTACT_BIAS = fixed(3);
// A contact is a damped spring. In each sub-step it pushes out the share `biasRate` of its overlap, and gives way as if its
// inverse mass were larger by the share `softness`. With h the sub-step, ω the angular frequency and ζ the damping
// ratio, biasRate = hω ÷ (2ζ + hω) and softness = 1 ÷ (hω (2ζ + hω)). Stacks shake if the softness is much under 1/24.
/** 54 Hz and ζ = 5, at 240 sub-steps a second. */
export const CONTACT_SPRING = { biasRate: 1 / 8, softness: 1 / 16 };
/** The same for a joint: 76 Hz and ζ = 3. Each level halves both, which keeps its stiffness as 1 ÷ h² and damps slow sways. */
export const JOINT_SPRING = { biasRate: 1 / 4, softness: 1 / 16 };
/** m/s. The fastest that a joint which has been pulled apart closes. */
export const MAX_JOINT_BIAS = fixed(16);
/** A warm start may close a joint at its bias ÷ 2^this, so that a long chain recovers but does not bounce. */
export const WARM_START_BIAS_BITS = 7;
/** The share of its error that a servo closes in one of the longest sub-steps. */
export const SERVO_GAIN = 1 / 16;
/** m/s. A slower hit is no impact, and does not bounce; nor is one that gravity alone makes in two of the longest sub-steps. */
export const MIN_IMPACT_SPEED = fixed(0.05);
/** m/s. From here on, a hit on a body that something backs is an impact. Under it, the ordinary solve rebounds by a millimetre or two. */
export const MIN_BLOW_SPEED = fixed(0.4);

/** m/s, at the rim. An island sleeps when all of it has been slower than this for half a second. */
export const SLEEP_SPEED = fixed(0.02);
/** Nothing sleeps or merges while it gains speed at a rate that would take it past its threshold within this time. */
export const GAINING_SECONDS = 64;
