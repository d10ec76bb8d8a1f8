// What a world must hold after any commands, worked out with no engine: what exists, what was set, and what is welded.
import { expect } from 'vitest';

const BODY_DEFAULTS = {
  type: 'dynamic',
  linearDamping: 0,
  angularDamping: 0,
  gravityScale: 1,
  lockRotation: [false, false, false],
  lockTranslation: [false, false, false],
  merge: 'any',
  tag: 0,
  minSubsteps: 0,
  isEnabled: true,
};
const GEOMETRY_DEFAULTS = {
  density: 1000,
  friction: 0.5,
  restitution: 0,
  rollingResistance: 0,
  sensor: false,
  category: 1,
  mask: 0xffff_ffff,
  frictionRule: null,
  restitutionRule: null,
  surfaceVelocity: [0, 0, 0],
  oneWay: null,
};

/** To the nearest 2^-20. No value of the arbitraries lies halfway. */
function rounded(value) {
  if (typeof value === 'number') return Math.round(value * 2 ** 20) / 2 ** 20 + 0;
  return value?.x === undefined ? value : [value.x, value.y, value.z];
}
const take = (source, defaults) =>
  Object.fromEntries(Object.keys(defaults).map((name) => [name, rounded(source[name] ?? defaults[name])]));
const byId = (things, read) => Object.fromEntries(things.map((thing) => [thing.id, read(thing)]));

export class Model {
  /** `welds` holds each child's `{ parent, breakable }`. */
  now;
  private readonly saves = [];

  constructor(world) {
    const settings = { tick: 0, gravity: Object.values(world.gravity), isMerging: world.mergeSplit.isEnabled };
    this.now = { ...settings, bodies: {}, geometries: {}, joints: {}, welds: {}, lastIds: [0, 0, 0] };
  }

  /** Takes in a command that the world has just run, and checks what it returned. */
  follow(world, { command, result, refusal }) {
    if (refusal !== undefined) return;
    // Any push may break a weld that has a `breakImpulse`. Other tests hold when it does.
    for (const [child, { breakImpulse, parent }] of Object.entries(this.now.welds)) {
      const rootOf = (id) => world.mergeSplit.groupOf(world.getBody(id))?.parent.id ?? id;
      const isPush = /^(step|apply|moveTo|set.*Velocity|setPosition|setRotation)/.test(command.op);
      if (breakImpulse && isPush && rootOf(Number(child)) !== rootOf(parent)) delete this.now.welds[child];
    }
    if (command.op in this) return this[command.op](command, result, world);
    const name = command.op.replace(/^set(.)/, (_, first) => first.toLowerCase());
    const thing = this.now.bodies[command.body] ?? this.now.geometries[command.geometry] ?? {};
    if (name in thing) thing[name] = rounded(command.value);
    if (name === 'type' && command.value !== 'dynamic') delete this.now.welds[command.body];
    if (name === 'position') expect(world.getBody(command.body).position).toBeNearVector(command.value, 1e-5);
  }

  expectToMatch(world) {
    const { lastIds, welds, ...expected } = this.now;
    const geometries = world.bodies().flatMap((body) => body.geometries);
    expect({
      tick: world.tick,
      gravity: Object.values(world.gravity),
      isMerging: world.mergeSplit.isEnabled,
      bodies: byId(world.bodies(), (body) => take(body, BODY_DEFAULTS)),
      geometries: byId(geometries, (geometry) => ({ body: geometry.body.id, ...take(geometry, GEOMETRY_DEFAULTS) })),
      joints: byId(world.joints(), ({ bodyA, bodyB, isEnabled }) => ({ ends: [bodyA.id, bodyB.id], isEnabled })),
    }).toEqual(expected);
    const rootOf = (id) => world.getBody(id).geometries[0]?.mergedInto?.id ?? id;
    for (const body of world.bodies()) {
      const weld = welds[body.id];
      if (weld) expect([body.isMerged, rootOf(body.id)], `the weld of ${body.id}`).toEqual([true, rootOf(weld.parent)]);
      else if (!expected.isMerging) expect(body.isMerged, `body ${body.id}, which has no weld`).toBe(false);
    }
  }

  private step(_command, _result, world) {
    const { joints, welds } = this.now;
    this.now.tick++;
    for (const event of world.events) {
      if (event.type === 'jointBreak' && joints[event.joint]) joints[event.joint].isEnabled = false;
      const isBroken = event.type === 'split' && event.reason === 'impact' && welds[event.child]?.breakable;
      if (isBroken) delete welds[event.child];
    }
  }

  private createBody({ options }, id) {
    expect(id).toBe(++this.now.lastIds[0]);
    this.now.bodies[id] = take({ ...options, isEnabled: options.enabled }, BODY_DEFAULTS);
    for (const geometry of options.geometries ?? [options]) {
      this.addGeometry({ body: id, options: geometry }, this.now.lastIds[1] + 1);
    }
  }

  private removeBody({ body }) {
    const { bodies, geometries, joints, welds } = this.now;
    delete bodies[body];
    delete welds[body];
    for (const id in geometries) if (geometries[id].body === body) delete geometries[id];
    for (const id in joints) if (joints[id].ends.includes(body)) delete joints[id];
    for (const child in welds) if (welds[child].parent === body) delete welds[child];
  }

  private setBodyEnabled({ body, value }) {
    const { bodies, welds } = this.now;
    bodies[body].isEnabled = value;
    for (const child in welds) if (!value && [Number(child), welds[child].parent].includes(body)) delete welds[child];
  }

  private addGeometry({ body, options }, id) {
    expect(id).toBe(++this.now.lastIds[1]);
    this.now.geometries[id] = { body, ...take(options, GEOMETRY_DEFAULTS) };
  }

  private removeGeometry({ geometry }) {
    delete this.now.geometries[geometry];
  }

  private createJoint({ bodyA, bodyB }, id) {
    expect(id).toBe(++this.now.lastIds[2]);
    this.now.joints[id] = { ends: [bodyA, bodyB] };
    this.setEnabled({ joint: id, value: true });
  }

  private removeJoint({ joint }) {
    delete this.now.joints[joint];
  }

  private setEnabled({ joint, value }) {
    this.now.joints[joint].isEnabled = value;
    if (value) for (const end of this.now.joints[joint].ends) delete this.now.welds[end];
  }

  private merge({ child, parent, breakable, breakImpulse }, isWelded) {
    const { bodies, joints, welds } = this.now;
    const headOf = (body) => (welds[body] ? headOf(welds[body].parent) : body);
    const isJointed = Object.values(joints).some(({ ends, isEnabled }) => isEnabled && ends.includes(child));
    const { type, merge } = bodies[child];
    const isAllowed =
      bodies[child].isEnabled &&
      bodies[parent].isEnabled &&
      (merge === 'any' || (merge === 'static' && bodies[parent].type === 'static'));
    expect(isWelded).toBe(type === 'dynamic' && !isJointed && !welds[child] && isAllowed && headOf(parent) !== child);
    if (isWelded) welds[child] = { parent, breakable, breakImpulse };
  }

  private split({ child }, wasChild) {
    if (this.now.welds[child] || !this.now.isMerging) expect(wasChild).toBe(child in this.now.welds);
    delete this.now.welds[child];
  }

  private setMergeSplit({ value }) {
    this.now.isMerging = value;
  }

  private setGravity({ value }) {
    this.now.gravity = value.map(rounded);
  }

  private save(_command, _result, world) {
    this.saves.push({ model: structuredClone(this.now), bytes: world.snapshot() });
  }

  private restore({ saved }, _result, world) {
    this.now = structuredClone(this.saves[saved].model);
    expect(world).toHaveSameState(this.saves[saved].bytes);
  }
}
