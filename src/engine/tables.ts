// The engine's state. A new lasting column must have 0 as its default, since older snapshots lack it.
import { QUATERNION_ONE } from '../fixed/quaternion.js';
import { FIXED_ONE, twoTo, UNIT_ONE } from '../fixed/rounding.js';
import { LIST_LINKS } from '../state/row-list.js';
import type { Field, TableRow } from '../state/schema.js';
import {
  ANY,
  COUNT,
  declareTable,
  FLAG,
  ID,
  integer,
  LINK,
  linkTo,
  named,
  repeated,
  storedAs,
  WORD,
  xyz,
} from '../state/schema.js';
import { FIXED_BITS, GYRATION_BITS, MASS_BITS, MAX_SUBSTEP_LEVEL, MAX_SUBSTEPS, VELOCITY_BITS } from './constants.js';
import { MAX_SHAPE_TYPE } from './shapes/shape.js';

export type BodyRow = TableRow<'bodies'>;
export type GeometryRow = TableRow<'geometries'>;
export type JointRow = TableRow<'joints'>;
export type ContactRow = TableRow<'contacts'>;
export type PatchRow = TableRow<'patches'>;
export type CachedManifoldRow = TableRow<'footprints'>;
export type ForceRow = TableRow<'forces'>;
export type MaterialRow = TableRow<'materials'>;
export type EventRow = TableRow<'events'>;
export type NodeRow = TableRow<'nodes'>;

/** A value of either sign, under 2^wholeBits. */
export function signed(wholeBits: number, fractionBits = FIXED_BITS): Field {
  return integer(-twoTo(wholeBits + fractionBits), twoTo(wholeBits + fractionBits), fractionBits);
}

/** A value from 0 to 2^wholeBits. */
export function unsigned(wholeBits: number, fractionBits = FIXED_BITS): Field {
  return integer(0, twoTo(wholeBits + fractionBits), fractionBits);
}

export const POSITION = xyz(signed(23));
/** Between two places in the world. */
export const OFFSET = xyz(signed(25));
export const ROTATION = named(integer(-QUATERNION_ONE - 4, QUATERNION_ONE + 4, 26), 'x', 'y', 'z', 'w');
export const DIRECTION = xyz(integer(-UNIT_ONE - 16, UNIT_ONE + 16, 24));
const VELOCITY = xyz(signed(14, VELOCITY_BITS));
const BOUNDS = named(xyz(signed(24)), 'min', 'max');
/** In m/s for each of the longest sub-steps, on the mass that the patch's `massExponent` gives. */
const IMPULSE = signed(22);
export const EXPONENT = integer(-200, 200);
const MASS = integer(0, Number.MAX_SAFE_INTEGER, MASS_BITS);
const DAMPING = unsigned(10);
const SUBSTEP_COUNT = integer(0, MAX_SUBSTEPS);
const BITS_32 = integer(0, 0xffff_ffff);

export const DYNAMIC = 0;
export const KINEMATIC = 1;
export const STATIC = 2;

/** Bits of a body's `locks`: X, Y and Z in that order, for each of the two. */
export const TRANSLATION_LOCKS = 0b000111;
export const ROTATION_LOCKS = 0b111000;

export const [WORLD_SCHEMA, WORLD] = declareTable('world', 1, {
  lasting: {
    id: integer(1, 1),
    tick: COUNT,
    tickRate: integer(10, 240),
    gravity: xyz(signed(10)),
    sleep: FLAG,
    random: repeated(WORD, 4),
    lastBodyId: ID,
    lastGeometryId: ID,
    lastJointId: ID,
    /** How many events the last step made. The rest wait for the next one. */
    eventCount: COUNT,
    minSubsteps: SUBSTEP_COUNT,
  },
  derived: { treeRoot: linkTo('nodes') },
});

/** The one row of the `world` table. */
export const WORLD_ROW: TableRow<'world'> = WORLD.stride;

export const [BODY_SCHEMA, BODY] = declareTable('bodies', 1, {
  lasting: {
    id: ID,
    type: integer(DYNAMIC, STATIC),
    // While a moving parent carries the body, these four hold zeros and are worked out when read.
    position: POSITION,
    rotation: ROTATION,
    velocity: VELOCITY,
    angularVelocity: VELOCITY,
    mass: MASS,
    hasGivenMass: FLAG,
    localCenterOfMass: xyz(signed(15)),
    hasGivenCenter: FLAG,
    linearDamping: DAMPING,
    angularDamping: DAMPING,
    gravityScale: signed(7),
    locks: integer(0, TRANSLATION_LOCKS | ROTATION_LOCKS),
    merge: integer(0, 2),
    tag: ANY,
    /** It is then a root with no children, never awake, and in no tree. */
    isDisabled: FLAG,
    minSubsteps: SUBSTEP_COUNT,
  },
  working: {
    /** Tells apart bodies that were given the same id on different timelines. */
    birth: WORD,
    parentId: ID,
    /** In the frame of a parent that is not static. */
    localPosition: OFFSET,
    localRotation: ROTATION,
    /** The pose one tick ago, for interpolation. */
    previousPosition: storedAs('formerPosition', POSITION),
    previousRotation: storedAs('formerRotation', ROTATION),
    /** As the last step left them, before any call changed them. */
    steppedVelocity: VELOCITY,
    steppedAngularVelocity: VELOCITY,
    /** What the last step's travel had beyond a whole unit of position, in the format of the solver's sums. */
    travelRemainder: xyz(signed(28, 0)),
    /** It asks for 2^this times the fewest sub-steps, and has had some to spare for so many ticks. See solver/strain.ts. */
    substepLevel: integer(0, MAX_SUBSTEP_LEVEL),
    spareLevelTicks: integer(0, 960),
    /** The finest level that its last island could afford. See solver/islands.ts. */
    maxLevel: integer(0, MAX_SUBSTEP_LEVEL),
    isAwake: FLAG,
    restTicks: integer(0, 240),
    /** Of a character. See queries/character/passage.ts. */
    passage: integer(0, 2),
  },
  derived: {
    /** The body that is simulated for this one: its parent, or itself. */
    root: linkTo('bodies'),
    firstGeometry: linkTo('geometries'),
    /** The top of the heap of a static or kinematic body's geometries. See bodies/reach.ts. */
    farthestGeometry: linkTo('geometries'),
    firstChild: linkTo('bodies'),
    childLinks: LIST_LINKS,
    firstJoint: linkTo('joints'),
    firstWeld: linkTo('welds'),
    /** A parent's books, and an automatic child's shadow. */
    group: linkTo('groups'),
    shadow: linkTo('shadows'),
    /** The head of the bodies that are welded into one with this; and, on that head, their mass. */
    cluster: linkTo('bodies'),
    clusterMass: MASS,
    /** The tree of the children's geometries in this body's frame, and its one leaf in the world's tree. */
    cargoTree: linkTo('nodes'),
    cargoLeaf: linkTo('nodes'),
    /** 0 only while no child has a resting contact with another root. So waking need not visit the children. */
    hasIdleCargo: FLAG,
    /** The body's own inertia per unit mass, about its centre of mass, in its axes. */
    gyration: named(signed(16, GYRATION_BITS), 'xx', 'yy', 'zz', 'xy', 'xz', 'yz'),
    // The rest describes a root as the solver sees it, children included. See bodies/dynamics.ts.
    totalMass: MASS,
    totalCenter: xyz(signed(15)),
    totalLinearDamping: DAMPING,
    totalAngularDamping: DAMPING,
    totalGravityScale: signed(7),
    /** Those three are means by mass. These bits say what they leave out: see bodies/dynamics.ts. */
    unevenness: integer(0, 7),
    /** The farthest that any point lies from the centre of mass. */
    reach: unsigned(16),
    sizeExponent: EXPONENT,
    massExponent: EXPONENT,
    inverseMass: unsigned(0),
    principalRotation: ROTATION,
    sqrtInverseInertia: xyz(integer(0, QUATERNION_ONE)),
    inertiaExponent: EXPONENT,
    smallestGyrationRadius: unsigned(9),
    eulerFactors: DIRECTION,
    /** In units of 2^sizeExponent m. */
    dragArm: xyz(signed(1)),
    /** A softness is the speed at which a damper gives a unit impulse in a sub-step; 0 stands for no damper. */
    dragSoftness: unsigned(31),
    spinDragRotation: ROTATION,
    /** In units of 2^inertiaExponent. */
    spinDragSoftness: xyz(COUNT),
    /** Its cross product with gravity is the solver's angular impulse in a sub-step. */
    gravityMoment: xyz(signed(24, 0)),
    gravityMomentExponent: EXPONENT,
  },
  scratch: {
    /** Of a dynamic root: the stamp of the last solve that has moved it, or of its batch once that has begun. */
    solvedAt: COUNT,
    solverBody: LINK,
    kinematicCopy: LINK,
    island: linkTo('bodies'),
    /** Its island's record in this solve, and its part of that island's work. See solver/islands.ts. */
    solverIsland: LINK,
    work: COUNT,
    pileMaxLevel: COUNT,
    /** Of a cluster: its loaded points that may share a load, and the stamp of their batch. See contact/load-sharing.ts. */
    sharingPoints: COUNT,
    sharesAt: COUNT,
    mark: COUNT,
    /** See mergesplit/merge/candidates.ts. */
    slidingAt: COUNT,
    /** Its record in the load search: see pushes.ts and nodes.ts in mergesplit/split. */
    searchIndex: COUNT,
  },
});

export const [GEOMETRY_SCHEMA, GEOMETRY] = declareTable('geometries', 1, {
  lasting: {
    id: ID,
    bodyId: ID,
    shapeType: integer(0, MAX_SHAPE_TYPE),
    /** A primitive's dimensions. */
    shapeSize: xyz(unsigned(14)),
    /** Names the data of a hull, a mesh or a height field, which a snapshot holds once. */
    shapeDigest: repeated(WORD, 2),
    position: xyz(signed(14)),
    rotation: ROTATION,
    density: unsigned(30),
    friction: unsigned(7),
    restitution: unsigned(0),
    rollingResistance: unsigned(0),
    isSensor: FLAG,
    category: BITS_32,
    mask: BITS_32,
  },
  working: {
    birth: WORD,
    /** Padded. In the carrier's frame if it has one; otherwise in the world's. */
    bounds: BOUNDS,
    /** Its bounds changed, so it must look for new pairs. */
    hasMoved: FLAG,
  },
  derived: {
    body: linkTo('bodies'),
    bodyLinks: LIST_LINKS,
    /** The moving parent whose tree holds this geometry, or 0. */
    carrier: linkTo('bodies'),
    leaf: linkTo('nodes'),
    firstContact: linkTo('contacts'),
    material: linkTo('materials'),
    // Its key and its place in the heap of its body. See bodies/reach.ts.
    reach: unsigned(16),
    heapParent: linkTo('geometries'),
    heapLeft: linkTo('geometries'),
    heapRight: linkTo('geometries'),
  },
  // Where the shape is in this pass. See bodies/placement.ts.
  scratch: {
    /** Marks those that have a contact with the geometry that is looking for pairs. */
    pairedAt: COUNT,
    placedAt: COUNT,
    placedBody: linkTo('bodies'),
    placedRoot: linkTo('bodies'),
    /** Its body is a child, or its bounds have changed, so some of its contacts may have ended. */
    mayUnpair: FLAG,
    center: POSITION,
    travel: OFFSET,
    swing: ANY,
    // These spare most pairs a look at their shapes and bodies.
    outerRadius: COUNT,
    slop: COUNT,
    /** Its convex radius if it is a sphere or a capsule, 0 for a box, and otherwise NO_CORE. */
    radius: ANY,
    sweptBounds: BOUNDS,
    /** Its body is not dynamic. */
    isScenery: FLAG,
    /** Its root was last solved in a large island. */
    isInLargeIsland: FLAG,
    isSurface: FLAG,
    rollingRadius: COUNT,
    thickness: COUNT,
    worldRotation: ROTATION,
    axes: named(DIRECTION, 'x', 'y', 'z'),
    /** Its half extents, less the convex radius. */
    core: OFFSET,
  },
});

/** What few geometries have. See bodies/materials.ts. The vectors are in the geometry's frame, and zero for none. */
export const [MATERIAL_SCHEMA, MATERIAL] = declareTable('materials', 1, {
  lasting: {
    geometryId: ID,
    frictionRule: integer(0, 4),
    restitutionRule: integer(0, 4),
    surfaceVelocity: xyz(signed(9)),
    oneWay: xyz(signed(0, 26)),
  },
});

/** An inertia that was given: kg·m² about the centre of mass, in the body's axes. */
export const [INERTIA_SCHEMA, INERTIA] = declareTable('inertias', 1, {
  lasting: { bodyId: ID, mantissas: named(signed(30, 0), 'xx', 'yy', 'zz', 'xy', 'xz', 'yz'), exponent: EXPONENT },
});

/** Where a kinematic body has been sent. See world/body/move-to.ts. */
export const [TARGET_SCHEMA, TARGET] = declareTable('targets', 1, {
  lasting: { bodyId: ID, position: POSITION, rotation: ROTATION, hasArrived: FLAG },
});

/** A pair of geometries whose bounds overlap. */
export const [CONTACT_SCHEMA, CONTACT] = declareTable('contacts', 2, {
  working: {
    lowerId: ID,
    higherId: ID,
    /** For how many ticks in a row the two sides have moved as one. */
    calmTicks: integer(0, 240),
    /** The same by their speed alone, with a head start for a low one. See `evensOut` in mergesplit/merge/calm.ts. */
    slowTicks: COUNT,
    /** m/s by which their relative velocity changed in a tick, and for how many since it has gone on changing so. */
    gain: xyz(signed(1)),
    gainingTicks: integer(0, 240),
    /** Whether steps look at it. It rests while neither side moves, or both are one body. */
    isActive: FLAG,
    /** In A's axes: the last that was found to part the two shapes, or zero; and how far A reaches along it. */
    separatingAxis: DIRECTION,
    reachOfA: signed(15),
    isTouching: FLAG,
  },
  derived: {
    /** The narrow phase and the solver take the larger shape as A, so that offsets from B stay small. */
    geometryA: linkTo('geometries'),
    geometryB: linkTo('geometries'),
    hasSensor: FLAG,
    firstPatch: linkTo('patches'),
    links: named(LIST_LINKS, 'a', 'b'),
  },
  scratch: {
    collidedAt: COUNT,
    firstManifold: LINK,
    manifoldCount: COUNT,
    /** The solve that has collided it again, and its entry in that solve's list. See solver/revert.ts. */
    savedAt: COUNT,
    savedEntry: COUNT,
    /** In that solve: the first of its replaced manifolds that had been pressed, or NO_MANIFOLD. */
    firstPressed: ANY,
  },
});

export const MAX_POINTS = 4;

/** The impulses on one manifold of a contact, which warm start the next step's solve. */
export const [PATCH_SCHEMA, PATCH] = declareTable('patches', 3, {
  working: {
    lowerId: ID,
    higherId: ID,
    index: integer(0, 15),
    /** The impulses are those on a mass of 2^massExponent units. */
    massExponent: EXPONENT,
    normalImpulses: repeated({ ...IMPULSE, min: 0 }, MAX_POINTS),
    frictionImpulse: xyz(IMPULSE),
    /** While both sides are in one group, the friction and rolling impulses are in its axes, not the world's. */
    isInner: FLAG,
    twistImpulse: IMPULSE,
    rollingImpulse: xyz(IMPULSE),
    /** m: the overlap with which it was made, while that lasts. See constraints/contact/overlap.ts. */
    initialDepth: unsigned(15),
  },
  derived: { next: linkTo('patches'), cachedManifold: linkTo('footprints') },
});

/** A cached manifold: a patch's points as they were last worked out, in A's axes. */
export const [CACHED_MANIFOLD_SCHEMA, CACHED_MANIFOLD] = declareTable('footprints', 3, {
  working: {
    lowerId: ID,
    higherId: ID,
    index: integer(0, 15),
    /** B's pose in A's frame, and the margin, at that time. */
    position: OFFSET,
    rotation: ROTATION,
    margin: unsigned(24),
    /** Of a shape with points that are nearly as low as those kept, or 0. See `cacheManifold`. */
    unseenRadius: unsigned(0),
    normal: DIRECTION,
    /** With none, it says that a mesh or a height field was clear of the other shape by the margin. */
    pointCount: integer(0, MAX_POINTS),
    points: repeated(named(signed(15), 'x', 'y', 'z', 'separation'), MAX_POINTS),
  },
});

/** Three mantissas, then the power of two that they share. */
const SCALED: Field = { ...integer(-twoTo(41), twoTo(41)), suffixes: ['.x', '.y', '.z', '.exponent'] };

/** What pushes a body in the next step. The torque is about the body's own centre of mass. */
export const [FORCE_SCHEMA, FORCE] = declareTable('forces', 1, {
  lasting: {
    bodyId: ID,
    force: SCALED,
    torque: SCALED,
    /** It comes from wheels alone, which bear the body as contacts would, and let it sleep. */
    isSupport: FLAG,
  },
  working: { isPending: FLAG },
});

export const [EVENT_SCHEMA, EVENT] = declareTable('events', 1, {
  lasting: {
    number: COUNT,
    type: integer(0, 7),
    bodyA: ID,
    bodyB: ID,
    geometryA: ID,
    geometryB: ID,
    joint: ID,
    reason: integer(0, 7),
    point: POSITION,
    normal: DIRECTION,
    speed: integer(0, 8192 * FIXED_ONE, FIXED_BITS),
  },
});

/** The nodes of every BVH. A cache: its shape affects no result. */
export const [NODE_SCHEMA, NODE] = declareTable('nodes', 1, {
  derived: {
    /** For a leaf, its geometry, or minus the body whose cargo it stands for. */
    item: WORD,
    bounds: BOUNDS,
    parent: linkTo('nodes'),
    left: linkTo('nodes'),
    right: linkTo('nodes'),
    /** How far a leaf has moved since it was inserted. */
    drift: COUNT,
  },
});
