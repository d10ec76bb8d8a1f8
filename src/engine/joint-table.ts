import { LIST_LINKS } from '../state/row-list.js';
import { ANY, declareTable, type Field, FLAG, ID, integer, linkTo, named, repeated, WORD } from '../state/schema.js';
import { EXPONENT, OFFSET, ROTATION, signed, unsigned } from './tables.js';

/** The code of each type of joint. Snapshots store it, so a new type takes the next number. */
export const JOINT_TYPE = { hinge: 0, slider: 1, ball: 2, lock: 3, distance: 4, wheel: 5 } as const;
export type JointTypeCode = (typeof JOINT_TYPE)[keyof typeof JOINT_TYPE];
/** In the order of their codes. */
export const JOINT_TYPE_NAMES = Object.keys(JOINT_TYPE) as (keyof typeof JOINT_TYPE)[];

/** A force, a torque or an inertia, in SI units: a mantissa, then its power of two. */
const AMOUNT: Field = { ...integer(-200, 0x4000_0000), suffixes: ['.mantissa', '.exponent'] };
/** m or rad. An angle counts whole turns. */
const PLACE = signed(32);

// Three parts of a joint are runs of columns, so that one function serves a motor and the steering alike.
export const LIMITS = { isSet: 0, min: 1, max: 2 };
export const MOTOR = { mode: 0, speed: 1, target: 2, effort: 3 };
export const NO_MOTOR = 0;
export const SPEED_MOTOR = 1;
/** It goes to `target`, no faster than `speed`. */
export const SERVO = 2;

/** Which of a joint's stored impulses an equation uses. The first six are for the rigid ones. */
export const LIMIT_ROLE = 6;
export const SECOND_LIMIT_ROLE = 7;
export const MOTOR_ROLE = 8;
export const SPRING_ROLE = 11;
export const ROLE_COUNT = 14;
/** Fractional bits of a joint's impulses. An impulse at the end of a long arm is tiny, so these need more than a contact's. */
export const JOINT_IMPULSE_BITS = 28;

export const [JOINT_SCHEMA, JOINT] = declareTable('joints', 1, {
  lasting: {
    id: ID,
    type: integer(0, JOINT_TYPE_NAMES.length - 1),
    bodyAId: ID,
    bodyBId: ID,
    // The joint's frame in each body. Its X is the joint's axis, and a wheel's Y is that of its suspension.
    anchorA: OFFSET,
    rotationA: ROTATION,
    anchorB: OFFSET,
    rotationB: ROTATION,
    isEnabled: FLAG,
    collides: FLAG,
    /** Of a distance joint. */
    length: unsigned(25),
    hasLimits: FLAG,
    limits: named(PLACE, 'min', 'max'),
    /** A ball joint's cone, or a wheel's steering. */
    hasSecondLimits: FLAG,
    secondLimits: named(PLACE, 'min', 'max'),
    motorMode: integer(NO_MOTOR, SERVO),
    motor: named(PLACE, 'speed', 'target'),
    motorEffort: AMOUNT,
    steeringMode: integer(NO_MOTOR, SERVO),
    steering: named(PLACE, 'speed', 'target'),
    steeringEffort: AMOUNT,
    /** 0 for no spring. */
    springHertz: unsigned(10),
    springDampingRatio: unsigned(10),
    springTarget: PLACE,
    /** The mass or the inertia that swings at that frequency. */
    springInertia: AMOUNT,
    breakForce: AMOUNT,
    breakTorque: AMOUNT,
    /** Of a hinge, as the last step left it. Storing a solve writes no column ahead of this one. */
    angle: PLACE,
  },
  working: {
    birth: WORD,
    /** Whether steps look at it: it is enabled, and one of its bodies is awake. */
    isActive: FLAG,
    /** Impulses are those on a mass of 2^massExponent units; angular ones at an arm of 2^sizeExponent m. */
    massExponent: EXPONENT,
    sizeExponent: EXPONENT,
    impulses: repeated(signed(13, JOINT_IMPULSE_BITS), ROLE_COUNT),
    /** The sizes of the last step's summed impulses, with 20 fractional bits. */
    force: ANY,
    torque: ANY,
  },
  derived: { bodyA: linkTo('bodies'), bodyB: linkTo('bodies'), links: named(LIST_LINKS, 'a', 'b') },
});
