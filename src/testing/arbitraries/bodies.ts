// Arbitraries for bodies and worlds, as plain data.

import { CairnError } from '../../errors.js';
import { COMBINE_RULES } from '../../world/body/materials.js';
import type {
  BodyOptionName,
  BodyOptions,
  BodyType,
  GeometryOptions,
  MaterialOptions,
} from '../../world/body/options.js';
import { invalid, readInteger, readOptions } from '../../world/input.js';
import { World } from '../../world/world.js';
import type { WorldOptions } from '../../world/world-options.js';
import type { Arbitrary } from '../fast-check.js';
import { fastCheck } from '../fast-check.js';
import { fields, number, rarely, rareParts, rotation, triple } from './numbers.js';
import { type Ranges, readArbitrary, readRanges } from './ranges.js';
import { SOLID_TYPES, SURFACE_TYPES, shape } from './shapes.js';

/** A world as plain data, which can shrink and be printed. `buildWorld` makes it. */
export interface WorldPlan {
  /** The world's options. */
  readonly options: WorldOptions;
  /** Its bodies, in the order in which they are made. */
  readonly bodies: readonly BodyOptions[];
}

/** Options of `arbitraries.world`. */
export interface WorldRanges extends Ranges {
  /** Default `arbitraries.body` of these ranges. */
  readonly body?: Arbitrary<BodyOptions>;
  /** Besides the floor. Default 8. */
  readonly maxBodies?: number;
  /** Options that every world has. Of the rest, the seed, tick rate, gravity, sleep and merging vary. */
  readonly options?: WorldOptions;
}

type Values = Record<string, Arbitrary<unknown>>;
/** An arbitrary for each of these options, so that the type checker names one that is missing. */
type EveryValue<Name extends keyof BodyOptions> = {
  [Option in Name]: Arbitrary<Exclude<BodyOptions[Option], undefined>>;
};

const FLOOR: BodyOptions = {
  type: 'static',
  shape: { type: 'box', halfExtents: [100, 0.5, 100] },
  position: [0, -0.5, 0],
};

/** `body` and `commands` draw these themselves, by the body's type or from the caller's ranges. */
type DrawnApart = 'type' | 'position' | 'velocity' | 'angularVelocity' | 'mass';

/** @internal The options that any type of body takes, and that have setters. */
export function bodyValues({ size }: Required<Ranges>): EveryValue<Exclude<BodyOptionName, DrawnApart>> {
  const fc = fastCheck();
  return {
    rotation: rotation(),
    centerOfMass: triple(size),
    linearDamping: number(0.01, 1000, { log: true }),
    angularDamping: number(0.01, 1000, { log: true }),
    gravityScale: fc.constantFrom(0, 1, 2, -1, 100),
    lockRotation: triple(fc.boolean()),
    lockTranslation: triple(fc.boolean()),
    merge: fc.constantFrom('any', 'static', 'never'),
    tag: fc.nat(9),
    inertia: fc.constantFrom(
      [1, 0, 0, 0, 1, 0, 0, 0, 1],
      [2, 0.5, 0, 0.5, 3, -1, 0, -1, 4],
      [0.1, 0, 0, 0, 30, 0, 0, 0, 1],
    ),
    minSubsteps: fc.constantFrom(0, 5, 16),
  };
}

/** @internal */
export function materialValues(): EveryValue<keyof MaterialOptions> {
  const fc = fastCheck();
  return {
    friction: fc.constantFrom(0, 0.3, 1, 100),
    restitution: fc.constantFrom(0, 0.5, 1),
    rollingResistance: fc.constantFrom(0, 0.1, 1),
    sensor: fc.boolean(),
    category: fc.constantFrom(1, 2, 3),
    mask: fc.constantFrom(0, 1, 2),
    density: number(1, 1e4, { log: true }),
    frictionRule: fc.constantFrom(...COMBINE_RULES),
    restitutionRule: fc.constantFrom(...COMBINE_RULES),
    surfaceVelocity: fc.constantFrom([0, 0, 0], [1, 0, 0], [0, 3, -20]),
    oneWay: fc.constantFrom(null, [0, 1, 0], [0, -1, 0], [1, 0, 0]),
  };
}

/** @internal */
export function geometry({ size }: Required<Ranges>): Arbitrary<GeometryOptions> {
  return fields({ shape: shape({ size }), position: triple(size), rotation: rotation() });
}

/** A drawn inertia is in units of the body's own mean moment. One that the body still cannot have is left out. */
function withFittingInertia(options: BodyOptions): BodyOptions {
  const { inertia, ...plain } = options;
  if (!inertia || options.type !== 'dynamic') return options;
  try {
    const trial = new World().createBody(plain);
    const moment = (trial.inertia[0] + trial.inertia[4] + trial.inertia[8]) / 3;
    const scaled = Array.from(inertia, (entry) => entry * moment);
    trial.setInertia(scaled);
    return { ...plain, inertia: scaled };
  } catch (error) {
    if (error instanceof CairnError) return plain;
    throw error;
  }
}

/** The options of a body: mostly dynamic, sometimes with two geometries, and with each unusual option now and then. */
export function body(options: Ranges = {}): Arbitrary<BodyOptions> {
  const fc = fastCheck();
  const ranges = readRanges(options);
  const { size, mass, position, velocity, spin } = ranges;
  const single = (types = SOLID_TYPES): Values => ({ shape: shape({ size, types }), ...rareParts(materialValues()) });
  const compound = { geometries: fc.array(geometry(ranges), { minLength: 2, maxLength: 2 }) };
  const motion = rareParts({ velocity, angularVelocity: spin });
  const kind = (weight: number, type: BodyType, parts: Values) => ({
    weight,
    arbitrary: fields<BodyOptions>({
      type: fc.constant(type),
      position,
      ...parts,
      ...rareParts({ ...bodyValues(ranges), enabled: fc.boolean() }),
    }).map(withFittingInertia),
  });
  const anyShape = single([...SOLID_TYPES, ...SURFACE_TYPES]);
  return fc.oneof(
    { withCrossShrink: true },
    kind(9, 'dynamic', { ...single(), mass, ...motion }),
    kind(1, 'dynamic', { ...compound, mass, ...motion }),
    kind(1, 'kinematic', { ...anyShape, ...motion }),
    kind(1, 'static', anyShape),
  );
}

/** The plan of a world: a floor whose top is at y = 0, and at least one body. */
export function world(given: WorldRanges = {}): Arbitrary<WorldPlan> {
  const fc = fastCheck();
  const ranges = readRanges(given, 'body', 'maxBodies', 'options');
  const { body: anyBody = body(ranges), maxBodies = 8, options = {} } = given;
  readArbitrary('body', anyBody);
  // Refuses bad options now, and not as a counterexample.
  new World(options);
  const varied = fields<WorldOptions>({
    mergeSplit: fc.constantFrom(undefined, true, true),
    sleep: rarely(fc.constant(false)),
    tickRate: rarely(fc.constantFrom(30, 120, 10, 240)),
    gravity: rarely(ranges.gravity),
    minSubsteps: rarely(fc.constant(8)),
    seed: rarely(fc.nat().map(String)),
  });
  const maxLength = readInteger('maxBodies', maxBodies, 1, 10_000);
  return fc
    .tuple(varied, fc.array(anyBody, { minLength: 1, maxLength, size: 'max' }))
    .map(([own, bodies]) => ({ options: { ...own, ...options }, bodies: [FLOOR, ...bodies] }));
}

/** A new world from a plan. Its bodies have the ids 1, 2 and so on. */
export function buildWorld(plan: WorldPlan): World {
  readOptions('plan', plan, ['options', 'bodies']);
  if (!Array.isArray(plan.bodies)) throw invalid('plan.bodies', plan.bodies, 'an array');
  const built = new World(plan.options);
  for (const options of plan.bodies) built.createBody(options);
  return built;
}
