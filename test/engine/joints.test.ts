// @module-tag slow
import { Recorder, Replay, World } from 'cairn-physics';
import { describe, expect, it } from 'vitest';
import { addFloor, ball, cube, inEachMode, run, size } from '../support/scenes.js';

const G = 9.81;
const between = (a, b) => Math.hypot(a.x - b.x, a.y - b.y, a.z - b.z);
const post = (world, options = {}) => world.createBody({ type: 'static', ...options });
const bar = { type: 'box', halfExtents: [0.5, 0.05, 0.05] };

/** The mean time between upward zero crossings. */
function periodOf(world, ticks, read) {
  const crossings = [];
  let previous = read();
  for (let tick = 0; tick < ticks; tick++) {
    world.step();
    const value = read();
    if (previous < 0 && value >= 0) crossings.push(tick + previous / (previous - value));
    previous = value;
  }
  expect(crossings.length).toBeGreaterThan(1);
  return (crossings.at(-1) - crossings[0]) / (crossings.length - 1) / world.tickRate;
}

function energyOf(bodies) {
  return bodies.reduce((sum, { mass, velocity, angularVelocity: w, inertia: i, centerOfMass }) => {
    const spin = [w.x, w.y, w.z];
    const turning = i.reduce((total, entry, at) => total + entry * spin[at % 3] * spin[Math.floor(at / 3)], 0);
    return sum + mass * G * centerOfMass.y + (mass * size(velocity) ** 2 + turning) / 2;
  }, 0);
}

inEachMode((createWorld) => {
  it.each([
    ['hinge', 0.01, 0.01],
    ['ball', 1, 0.05],
    ['distance', 0.01, 0.01],
    ['hinge', 100_000, 0.1],
  ])('swings a 2 m pendulum on a %s joint at %d kg with a period of 2.84 s', (type, mass, radius) => {
    const world = createWorld();
    const angle = (5 * Math.PI) / 180;
    const bob = world.createBody({
      shape: ball(radius),
      mass,
      position: [2 * Math.sin(angle), -2 * Math.cos(angle), 0],
    });
    world.createJoint({ type, bodyA: post(world), bodyB: bob, anchor: [0, 0, 0], axis: [0, 0, 1] });
    expect(periodOf(world, 400, () => bob.position.x) / 2.84).toBeCloseTo(1, 1.7);
    expect(size(bob.position)).toBeCloseTo(2, 3);
  });

  it.each([
    ['ball', 0.5, 0],
    ['ball', 0.2, 1],
    ['hinge', 0.5, Math.PI / 2],
  ])('holds 100 kg on ten 1 kg links (%s, %d m, let go at %d rad)', (type, link, angle) => {
    const world = createWorld({ sleep: false });
    const at = (distance) => [distance * Math.sin(angle), -distance * Math.cos(angle), 0];
    const rotation = [0, 0, Math.sin(angle / 2), Math.cos(angle / 2)];
    const shape = { type: 'capsule', radius: link / 10, halfHeight: link * 0.4 };
    const bodies = Array.from({ length: 10 }, (_, index) =>
      world.createBody({ shape, mass: 1, rotation, position: at((index + 0.5) * link) }),
    );
    bodies.push(world.createBody({ shape: ball(0.25), mass: 100, position: at(10 * link + 0.25) }));
    const top = post(world);
    const joints = bodies.map((bodyB, index) =>
      world.createJoint({ type, bodyA: bodies[index - 1] ?? top, bodyB, anchor: at(index * link), axis: [0, 0, 1] }),
    );
    const start = energyOf(bodies);
    run(world, 300, () => {
      const stretch = joints.reduce((sum, joint) => sum + between(joint.anchorA, joint.anchorB), 0);
      expect(stretch / (10 * link)).toBeLessThan(0.05);
      expect(energyOf(bodies)).toBeLessThan(start + 1);
    });
  });

  it('survives a kinematic box that is driven through a door at its limit', () => {
    const world = createWorld({ gravity: [0, 0, 0] });
    const door = world.createBody({
      shape: { type: 'box', halfExtents: [0.5, 1, 0.05] },
      position: [0.5, 0, 0],
      mass: 20,
    });
    const hinge = world.createJoint({
      type: 'hinge',
      bodyA: post(world),
      bodyB: door,
      anchor: [0, 0, 0],
      axis: [0, 1, 0],
      limits: [0, 0.3],
    });
    world.createBody({ type: 'kinematic', shape: cube(0.6), position: [0.6, 0, 1], velocity: [0, 0, -1] });
    run(world, 300, () => expect(size(door.velocity)).toBeLessThan(20));
    expect(between(hinge.anchorA, hinge.anchorB)).toBeLessThan(0.001);
    expect(hinge.position).toBeGreaterThan(-0.01);
    expect(hinge.position).toBeLessThan(0.31);
  });

  describe('a body asleep on a joint', () => {
    function hang() {
      const world = createWorld();
      const anchor = world.createBody({ type: 'kinematic' });
      const weight = world.createBody({ shape: cube(), position: [0, -2, 0] });
      const joint = world.createJoint({ type: 'ball', bodyA: anchor, bodyB: weight, anchor: [0, 0, 0] });
      run(world, 60);
      expect(weight.isSleeping).toBe(true);
      return { world, anchor, weight, joint };
    }

    it.each(['removeJoint', 'setEnabled', 'removeBody'])('falls after %s', (cut) => {
      const { world, anchor, weight, joint } = hang();
      if (cut === 'setEnabled') joint.setEnabled(false);
      else world[cut](cut === 'removeJoint' ? joint : anchor);
      run(world, 30);
      expect(weight.velocity.y).toBeCloseTo(-G / 2, 2);
    });

    it('follows its anchor at 1 mm/s', () => {
      const { world, anchor, weight } = hang();
      anchor.setVelocity([0, 0.001, 0]);
      run(world, 180);
      expect(weight.position.y).toBeCloseTo(-1.997, 3.5);
    });

    it('follows an anchor that jumps', () => {
      const { world, anchor, weight } = hang();
      anchor.setPosition([0, 1, 0]);
      run(world, 60);
      expect(weight.position.y).toBeCloseTo(-1, 2);
    });
  });
});

describe('joints', () => {
  function mount(type, options = {}, worldOptions = {}, bodyOptions = {}) {
    const world = new World({ checked: true, gravity: [0, 0, 0], ...worldOptions });
    const body = world.createBody({ shape: bar, mass: 12, position: [0.5, 0, 0], ...bodyOptions });
    const axis = type === 'hinge' ? [0, 0, 1] : [1, 0, 0];
    const joint = world.createJoint({ type, bodyA: post(world), bodyB: body, anchor: [0, 0, 0], axis, ...options });
    return { world, body, joint };
  }
  /** Of the bar about its end: m (l²/3 + w²/12). */
  const END_INERTIA = 4.01;
  const WITH_GRAVITY = { gravity: [0, -G, 0] };

  it("speeds a hinge up at its motor's torque, and counts whole turns", () => {
    const { world, joint } = mount('hinge', { motor: { speed: 6, maxTorque: 8 } });
    run(world, 60);
    expect(joint.speed).toBeCloseTo(8 / END_INERTIA, 2);
    expect(joint.torque).toBeCloseTo(8, 1);
    run(world, 240);
    expect(joint.speed).toBeCloseTo(6, 3);
    expect(joint.position).toBeCloseTo(30 - (36 * END_INERTIA) / 16, 1);
  });

  it('holds a load still with a motor at speed 0', () => {
    const { world, joint } = mount('hinge', { motor: { speed: 0, maxTorque: 100 } }, { ...WITH_GRAVITY, sleep: false });
    run(world, 600);
    expect(Math.abs(joint.position)).toBeLessThan(0.001);
  });

  it('keeps a slow motor awake', () => {
    const { world, joint } = mount('hinge', { motor: { speed: 0.005 } });
    run(world, 240);
    expect(joint.position).toBeCloseTo(0.02, 3);
  });

  it('brings a servo to its target under load, without overshoot, no faster than its speed', () => {
    const { world, joint, body } = mount('hinge', { motor: { target: 1, speed: 1, maxTorque: 200 } }, WITH_GRAVITY);
    run(world, 180, () => {
      expect(joint.position).toBeLessThan(1.002);
      expect(joint.speed).toBeLessThan(1.001);
    });
    expect(joint.position).toBeCloseTo(1, 2.5);
    expect(joint.torque).toBeCloseTo(12 * G * 0.5 * Math.cos(1), 0);
    expect(joint.force).toBeCloseTo(12 * G, 0);
    expect(body.isSleeping).toBe(true);
    joint.setMotor({ target: 1, speed: 1, maxTorque: 200 });
    expect(body.isSleeping).toBe(true);
  });

  it('stops a hinge at each limit, and lets go when they are taken away', () => {
    const { world, joint } = mount('hinge', { limits: { min: -0.5, max: 0.25 } }, WITH_GRAVITY);
    run(world, 90, () => expect(joint.position).toBeGreaterThan(-0.505));
    expect(joint.position).toBeCloseTo(-0.5, 2);
    joint.setMotor({ speed: 20, maxTorque: 500 });
    run(world, 60, () => expect(joint.position).toBeLessThan(0.26));
    expect(joint.position).toBeCloseTo(0.25, 2);
    joint.setLimits(null);
    run(world, 30);
    expect(joint.position).toBeGreaterThan(2);
  });

  it.each([
    ['hinge', { angularVelocity: [0, 0, 0.5], velocity: [0, 0.25, 0] }, 0],
    ['slider', { velocity: [1, 0, 0] }, 0],
    ['distance', { velocity: [0.5, 0, 0] }, 0.5],
  ])('swings a %s spring at its frequency', (type, motion, rest) => {
    const { world, joint } = mount(type, { spring: { hertz: 1.5, dampingRatio: 0 } }, { sleep: false }, motion);
    expect(periodOf(world, 150, () => joint.position - rest) * 1.5).toBeCloseTo(1, 1.7);
  });

  it.each([0.001, 1, 1e6])('sags a spring by g ÷ ω² under %d kg', (mass) => {
    const { world, joint } = mount(
      'slider',
      { axis: [0, 1, 0], spring: { hertz: 2 } },
      { ...WITH_GRAVITY, sleep: false },
      { mass },
    );
    run(world, 120);
    expect(joint.position / (-G / (4 * Math.PI) ** 2)).toBeCloseTo(1, 2);
  });

  it('lets a slider move along its axis alone, between limits and by a motor of limited force', () => {
    const { world, joint, body } = mount(
      'slider',
      { limits: [-1, 2], motor: { speed: 5, maxForce: 24 } },
      WITH_GRAVITY,
    );
    run(world, 60);
    expect(joint.speed).toBeCloseTo(2, 2);
    run(world, 60);
    expect(joint.position).toBeCloseTo(2, 2);
    expect(Math.abs(body.position.y)).toBeLessThan(0.002);
    expect(body.rotation.w).toBeCloseTo(1, 5);
  });

  it('holds a lock joint rigid, and keeps momentum between two free bodies', () => {
    const world = new World({ checked: true, gravity: [0, 0, 0] });
    const bodies = [1, 30].map((mass, index) => world.createBody({ shape: bar, mass, position: [index, 0, 0] }));
    const joint = world.createJoint({ type: 'lock', bodyA: bodies[0], bodyB: bodies[1], anchor: [0.5, 0, 0] });
    bodies[0].applyImpulse([0, 3, 1], [-0.5, 0, 0]);
    run(world, 120);
    expect(between(joint.anchorA, joint.anchorB)).toBeLessThan(1e-4);
    expect(Math.abs(between(bodies[0].position, bodies[1].position) - 1)).toBeLessThan(1e-4);
    expect(bodies[0].velocity.y + 30 * bodies[1].velocity.y).toBeCloseTo(3, 3);
    expect(between(bodies[0].angularVelocity, bodies[1].angularVelocity)).toBeLessThan(1e-3);
  });

  it('keeps a ball joint within its cone and its twist', () => {
    const limits = { cone: 0.6, twist: [-0.2, 0.4] };
    const { world, joint, body } = mount('ball', { limits }, WITH_GRAVITY, { angularVelocity: [5, 1, 0] });
    const swing = () => Math.acos(body.position.x / size(body.position));
    let mostTwist = 0;
    run(world, 120, () => {
      expect(swing()).toBeLessThan(0.615);
      mostTwist = Math.max(mostTwist, joint.position);
      expect(joint.position).toBeGreaterThan(-0.22);
    });
    expect(swing()).toBeCloseTo(0.6, 1.7);
    expect(mostTwist).toBeCloseTo(0.4, 1.5);
  });

  it("holds a ball joint by its motor's friction, and returns it by its spring", () => {
    const held = mount('ball', { motor: { speed: 0, maxTorque: 70 } }, WITH_GRAVITY);
    run(held.world, 60);
    expect(held.body.position.y).toBeGreaterThan(-0.005);
    const sprung = mount('ball', { spring: { hertz: 2 } }, {}, { angularVelocity: [1, 2, 3] });
    run(sprung.world, 120);
    expect(between(sprung.body.position, { x: 0.5, y: 0, z: 0 })).toBeLessThan(0.002);
  });

  it('leaves a rope slack until it is taut', () => {
    const { world, joint, body } = mount('distance', { limits: { max: 3 } }, WITH_GRAVITY, { position: [0, 1, 0] });
    run(world, 30);
    expect(body.velocity.y).toBeCloseTo(-G / 2, 2);
    run(world, 60);
    expect(joint.position).toBeCloseTo(3, 2);
    expect(joint.force).toBeCloseTo(12 * G, 0);
  });

  it.each([
    [{ breakForce: 110 }, true],
    [{ breakForce: 130 }, false],
    [{ breakTorque: 50 }, true],
    [{ breakTorque: 70 }, false],
  ])('under 118 N and 59 N·m, %o breaks: %s', (strength, breaks) => {
    const { world, joint, body } = mount('lock', strength, WITH_GRAVITY);
    const events = run(world, 30);
    expect(events).toEqual(
      breaks ? [{ type: 'jointBreak', joint: joint.id, bodyA: joint.bodyA.id, bodyB: body.id }] : [],
    );
    expect(joint.isEnabled).toBe(!breaks);
    expect(body.position.y < -1).toBe(breaks);
  });

  it('keeps jointed bodies from colliding unless asked, and only while enabled', () => {
    for (const collide of [false, true]) {
      const world = new World({ checked: true });
      const floor = addFloor(world);
      const crate = world.createBody({ shape: cube(), position: [0, 0.5, 0] });
      run(world, 5);
      const joint = world.createJoint({
        type: 'slider',
        bodyA: floor,
        bodyB: crate,
        axis: [0, 1, 0],
        limits: [-0.2, 1],
        collide,
      });
      run(world, 60);
      expect(crate.position.y).toBeCloseTo(collide ? 0.5 : 0.3, 2);
      joint.setEnabled(false);
      run(world, 60);
      expect(crate.position.y).toBeCloseTo(0.5, 2);
    }
  });

  it('is recorded, restored and revived like everything else', () => {
    const { world, joint, body } = mount('hinge', { spring: { hertz: 1 } }, WITH_GRAVITY);
    const recorder = new Recorder(world);
    const bytes = world.snapshot();
    joint.setMotor({ target: 0.1, maxTorque: 33.3 });
    joint.setLimits([-1, 1]);
    const later = world.createJoint({
      type: 'distance',
      bodyA: joint.bodyA,
      bodyB: body,
      anchor: [0, 3, 0],
      spring: { hertz: 3 },
    });
    run(world, 20);
    world.removeJoint(joint);
    run(world, 20);
    expect([joint.isValid, world.joints()]).toEqual([false, [later]]);
    expect(Replay.parse(recorder.toBytes()).verify()).toMatchObject({ ok: true, ticks: 40 });
    world.restore(bytes);
    expect([joint.isValid, later.isValid, world.getJoint(joint.id) === joint]).toEqual([true, false, true]);
  });

  it.each([
    [{ type: 'weld' }, /type must be one of/],
    [{ axis: undefined }, /needs an axis/],
    [{ axis: [0, 0, 0] }, /axis must have a direction/],
    [{ limits: [1, 0] }, /limits.min must be at most/],
    [{ limits: { cone: 1 } }, /takes no limits.cone/],
    [{ motor: { maxTorque: 1 } }, /needs a speed or a target/],
    [{ motor: { speed: 1, maxForce: 1 } }, /Give maxTorque/],
    [{ spring: {} }, /spring.hertz/],
    [{ anchor: [1000, 0, 0] }, /anchor must lie within/],
    [{ breakForce: Number.NaN }, /breakForce/],
    [{ type: 'wheel', axis: [0, 1, 0] }, /suspensionAxis/],
    [{ pivot: [0, 0, 0] }, /no option "pivot"/],
    [{ bodyA: 1 }, /bodyA must be a body/],
  ])('refuses %o and changes nothing', (options, message) => {
    const { world, joint, body } = mount('hinge');
    const hash = world.hash();
    expect(() =>
      world.createJoint({ type: 'hinge', bodyA: joint.bodyA, bodyB: body, axis: [0, 0, 1], ...options }),
    ).toThrow(message);
    expect(world.hash()).toBe(hash);
  });
});
