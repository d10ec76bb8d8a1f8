// Plays a scene in a checked world and in an unchecked twin, and says what went wrong.
import type * as Cairn from '../../src/index.js';
import { EnergyWatch } from './energy.js';
import type { Action, Scene } from './scene.js';

export type Library = Pick<typeof Cairn, 'World' | 'CairnError'>;

/** An explosion has this many times the energy that can be accounted for. */
const MAX_ENERGY_RATIO = 4;

/** With this many awake bodies an unchecked world takes to the WebAssembly kernel, and it keeps it when they have gone. */
const CROWD = 16;

export interface Fault {
  /** The same for faults that are likely to have one cause. */
  readonly kind: string;
  readonly detail: string;
}

export interface Outcome {
  ticks: number;
  /** How often each type of event came, and how many of the scene's calls were refused as out of range. */
  readonly counts: Record<string, number>;
  fault?: Fault;
}

function lasts({ call }: Action): boolean {
  return call === 'drive' || call === 'walk';
}

class Stage {
  readonly world: Cairn.World;
  refusals = 0;
  private readonly library: Library;
  private readonly bodies: (Cairn.Body | undefined)[];
  private readonly crowd: Cairn.Body[];

  constructor(library: Library, scene: Scene, checked: boolean) {
    const world = new library.World({ ...scene.world, checked });
    this.library = library;
    this.world = world;
    this.crowd = Array.from({ length: CROWD }, () => world.createBody({ type: 'kinematic', velocity: [1, 0, 0] }));
    this.bodies = scene.bodies.map((options) => (options ? this.attempt(() => world.createBody(options)) : undefined));
    for (const joint of scene.joints ?? []) {
      const [bodyA, bodyB] = [this.bodies[joint.bodyA], this.bodies[joint.bodyB]];
      if (bodyA && bodyB) this.attempt(() => world.createJoint({ ...joint, bodyA, bodyB }));
    }
  }

  step(actions: readonly Action[]): void {
    const { tick } = this.world;
    for (const action of actions)
      if (action.tick === tick || (lasts(action) && action.tick < tick)) this.attempt(() => this.act(action));
    this.world.step();
    for (const body of this.crowd.splice(0)) this.world.removeBody(body);
  }

  /** Whether nothing more can happen. */
  isAtRest(actions: readonly Action[]): boolean {
    const { world } = this;
    if (actions.some((action) => action.tick >= world.tick || lasts(action))) return false;
    return world.bodies().every(({ type, isSleeping }) => type === 'static' || isSleeping);
  }

  private act(action: Action): void {
    const { world, bodies } = this;
    const body = bodies[action.body];
    if (!body?.isValid) return;
    if (action.call === 'weld') {
      const parent = bodies[action.parent];
      if (parent?.isValid)
        world.mergeSplit.merge(body, parent, { breakable: action.breakable, breakImpulse: action.breakImpulse });
    } else if (action.call === 'moveBy') {
      const { position } = body;
      body.moveTo(
        [position.x, position.y, position.z].map((part, axis) => part + action.offset[axis]),
        action.rotation,
      );
    } else if (action.call === 'query') {
      const { shape, position, direction } = action;
      body.velocityAt(position);
      world.castRay({ origin: position, direction });
      world.collideShape({ shape, position });
      world.castShape({ shape, position, direction });
    } else if (action.call === 'walk') world.moveCharacter(body, action.displacement, action.options);
    else if (action.call === 'drive') world.driveVehicle(body, action.wheels, action.controls);
    else if (action.call === 'setEnabled') body.setEnabled(action.value);
    else if (action.call === 'setMass') body.setMass(action.value);
    else if (action.call === 'setType') body.setType(action.value);
    else if ('value' in action) body[action.call](action.value);
    else if (action.call === 'split') world.mergeSplit.split(body);
    else world.removeBody(body);
  }

  /** Ends of ranges do not all go together, and a clear refusal is no fault. */
  private attempt<Result>(call: () => Result): Result | undefined {
    try {
      return call();
    } catch (error) {
      const isRefusal =
        error instanceof this.library.CairnError && ['out-of-range', 'invalid-argument'].includes(error.code);
      if (!isRefusal) throw error;
      this.refusals++;
      return undefined;
    }
  }
}

function faultOf(error: unknown): Fault {
  const { message, stack = '' } = error as Error;
  const callers = [...stack.matchAll(/^ +at (\S+)/gm)].map(([, name]) => name).filter((name) => name !== 'assertExact');
  // A line number, as in a trap's `file.ts:12`, is part of the cause.
  const gist = message.replace(/(?<![:\w])-?\d[\d.e+]*/g, 'N');
  return { kind: `${gist} (${callers.slice(0, 2).join(' in ')})`, detail: stack };
}

/** `isOver` cuts it short. */
export function play(library: Library, scene: Scene, isOver = (): boolean => false): Outcome {
  const outcome: Outcome = { ticks: 0, counts: {} };
  try {
    outcome.fault = watch(library, scene, outcome, isOver);
  } catch (error) {
    outcome.fault = faultOf(error);
  }
  return outcome;
}

function watch(library: Library, scene: Scene, outcome: Outcome, isOver: () => boolean): Fault | undefined {
  const [stage, twin] = [new Stage(library, scene, true), new Stage(library, scene, false)];
  const { world } = stage;
  const energy = scene.isPassive ? new EnergyWatch(world) : undefined;
  do {
    if (outcome.ticks++ === scene.rollbackTick) {
      world.restore(world.snapshot());
      const checkpoint = twin.world.checkpoint();
      twin.world.step();
      twin.world.restore(checkpoint);
    }
    stage.step(scene.actions ?? []);
    twin.step(scene.actions ?? []);
    for (const { type } of world.events) outcome.counts[type] = (outcome.counts[type] ?? 0) + 1;
    outcome.counts.refusal = stage.refusals;
    if (world.hash() !== twin.world.hash())
      return { kind: 'The unchecked twin differs.', detail: `${twin.world.hash()} is not ${world.hash()}.` };
    const ratio = energy?.ratio() ?? 0;
    if (!(ratio < MAX_ENERGY_RATIO))
      return {
        kind: 'Energy comes from nothing.',
        detail: `It is ${ratio.toPrecision(3)} times what is accounted for.`,
      };
  } while (outcome.ticks < scene.ticks && !stage.isAtRest(scene.actions ?? []) && !isOver());
  return undefined;
}
