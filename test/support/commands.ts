// Random calls on a world, as plain data. A body is named by a number, which picks among those that exist.
import { CairnError } from 'cairn-physics';
import fc from 'fast-check';

/** Evenly spread, unlike `fc.double`, whose values crowd around zero. */
export const between = (low: number, high: number) =>
  fc.integer({ min: 0, max: 1e6 }).map((step) => low + ((high - low) * step) / 1e6);
export const logBetween = (low: number, high: number) =>
  between(Math.log(low), Math.log(high)).map((log) => Math.min(Math.max(Math.exp(log), low), high));
export const triple = <Value>(part: fc.Arbitrary<Value>) => fc.tuple(part, part, part);
export const vectorWithin = (limit: number) => triple(between(-limit, limit));
export const anyRotation = fc.tuple(between(-1, 1), between(-1, 1), between(-1, 1), between(0.01, 1));

export function shapeOf(half: fc.Arbitrary<number>) {
  return fc.oneof(
    half.map((radius) => ({ type: 'sphere', radius })),
    triple(half).map((halfExtents) => ({ type: 'box', halfExtents })),
    fc
      .tuple(half, half)
      .map(([a, b]) => ({ type: 'capsule', radius: Math.min(a, b), halfHeight: Math.abs(a - b) + 0.001 })),
  );
}

const rarely = <Value>(value: fc.Arbitrary<Value>) =>
  fc.oneof({ weight: 5, arbitrary: fc.constant(undefined) }, { weight: 1, arbitrary: value });

/** `scale` gives arbitraries for half sizes, masses, positions, velocities, spins, pushes and gravity. */
export function callsOf({ half, mass, position, velocity, spin, push, gravity }) {
  const pick = fc.nat(63);
  const shape = shapeOf(half);
  const bodyValues = {
    Type: fc.constantFrom('dynamic', 'dynamic', 'kinematic', 'static'),
    Rotation: anyRotation,
    Velocity: velocity,
    AngularVelocity: spin,
    CenterOfMass: triple(half),
    LinearDamping: logBetween(0.01, 1000),
    AngularDamping: logBetween(0.01, 1000),
    GravityScale: fc.constantFrom(0, 1, 2, -1, 100),
    LockRotation: triple(fc.boolean()),
    LockTranslation: triple(fc.boolean()),
    Merge: fc.constantFrom('any', 'static', 'never'),
  };
  const materialValues = {
    Friction: fc.constantFrom(0, 0.3, 1, 100),
    Restitution: fc.constantFrom(0, 0.5, 1),
    RollingResistance: fc.constantFrom(0, 0.1, 1),
    Sensor: fc.boolean(),
    Mask: fc.constantFrom(0, 1),
    Density: logBetween(1, 1e4),
  };
  const optionsOf = (values: Record<string, fc.Arbitrary<unknown>>) =>
    Object.fromEntries(
      Object.entries(values).map(([name, value]) => [name[0].toLowerCase() + name.slice(1), rarely(value)]),
    );
  const settersOf = (target: string, values: Record<string, fc.Arbitrary<unknown>>) =>
    fc.oneof(...Object.entries(values).map(([name, value]) => call(target, pick, fc.constant(`set${name}`), value)));
  const call = (kind: string, ...values: fc.Arbitrary<unknown>[]) => fc.tuple(fc.constant(kind), ...values);
  const pushes = fc.constantFrom('applyForce', 'applyImpulse', 'applyTorque', 'applyAngularImpulse');
  const create = call(
    'create',
    fc.record({ shape, mass, position, ...optionsOf(bodyValues), ...optionsOf(materialValues) }),
  );
  const motor = fc.oneof(
    fc.record({ speed: between(-5, 5) }),
    fc.record({ target: between(-1, 1), speed: between(0, 5) }),
  );
  const spring = fc.record({ hertz: logBetween(0.01, 1000), dampingRatio: fc.constantFrom(0, 1, 100) });
  const limits = fc.constantFrom([-0.2, 0.4], [0, 0], { max: 1 }, { cone: 0.5, twist: [-0.3, 0.3] });
  const jointOptions = fc.record({
    type: fc.constantFrom('hinge', 'slider', 'ball', 'lock', 'distance', 'wheel'),
    axis: fc.constantFrom([1, 0, 0], [1, 0, 2]),
    anchor: rarely(position),
    motor: rarely(motor),
    spring: rarely(spring),
    limits: rarely(limits),
    breakForce: rarely(logBetween(1e-3, 1e9)),
    collide: fc.boolean(),
  });
  const jointEdit = fc.oneof(
    call('setEnabled', fc.boolean()),
    call('setMotor', fc.option(motor)),
    call('setSpring', fc.option(spring)),
    call('setLimits', fc.option(limits)),
    call('setSteering', between(-1, 1)),
    call('remove'),
  );
  const weighted: [number, fc.Arbitrary<unknown[]>][] = [
    [4, create],
    [1, call('remove', pick)],
    [2, call('body', pick, fc.constant('setPosition'), position)],
    [4, settersOf('body', { ...bodyValues, Mass: mass })],
    [2, settersOf('geometry', materialValues)],
    [
      1,
      call(
        'body',
        pick,
        fc.constant('addGeometry'),
        fc.record({ shape, position: triple(half), rotation: anyRotation }),
      ),
    ],
    [1, call('removeGeometry', pick)],
    [5, call('weld', pick, pick, fc.boolean())],
    [2, call('split', pick)],
    [3, call('joint', pick, pick, jointOptions)],
    [2, call('editJoint', pick, jointEdit)],
    [3, call('push', pick, pushes, push, rarely(position))],
    [1, fc.oneof(call('gravity', gravity), call('merging', fc.boolean()), call('random'))],
    [6, call('step', fc.constantFrom(1, 1, 2, 5, 20))],
  ];
  const anyCall = fc.oneof(...weighted.map(([weight, arbitrary]) => ({ weight, arbitrary })));
  return fc
    .tuple(fc.array(create, { minLength: 3, maxLength: 5 }), fc.array(anyCall, { maxLength: 40, size: 'max' }))
    .map(([first, rest]) => [...first, ...rest]);
}

function apply(world, [kind, ...values]) {
  const bodies = world.bodies();
  const [first, second, third, fourth] = values;
  if (kind === 'create') return world.createBody(first).id;
  if (kind === 'gravity') return world.setGravity(first);
  if (kind === 'merging') return world.mergeSplit.setEnabled(first);
  const body = bodies[first % bodies.length];
  if (kind === 'random' || !body) return world.random.next();
  if (kind === 'remove') return world.removeBody(body);
  if (kind === 'body') return body[second](third)?.id;
  if (kind === 'push') return body[second](third, fourth);
  if (kind === 'weld') return world.mergeSplit.merge(body, bodies[second % bodies.length], { breakable: third });
  if (kind === 'split') return world.mergeSplit.split(body);
  if (kind === 'joint') return world.createJoint({ ...third, bodyA: body, bodyB: bodies[second % bodies.length] }).id;
  if (kind === 'editJoint') {
    const joint = world.joints()[first % world.joints().length];
    return joint && (second[0] === 'remove' ? world.removeJoint(joint) : joint[second[0]](second[1]));
  }
  const geometry = body.geometries.at(-1);
  return geometry && (kind === 'geometry' ? geometry[second](third) : body.removeGeometry(geometry));
}

/** Makes any call but a step. Returns its result, or the message of a refusal, which must have changed nothing. */
export function makeCall(world, call) {
  const hash = world.hash();
  try {
    return apply(world, call);
  } catch (error) {
    const isRefusal = error instanceof CairnError && ['out-of-range', 'invalid-argument'].includes(error.code);
    if (isRefusal && world.hash() === hash) return error.message;
    throw error;
  }
}
