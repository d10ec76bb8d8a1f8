import type { CreateSim, Sim } from '../engines.js';
import type { Scene } from '../scenes/scene.js';

/** The item in the middle when they are sorted by `key`: of an even count, the lower. */
export function middleOf<Item>(items: readonly Item[], key: (item: Item) => number): Item {
  return [...items].sort((a, b) => key(a) - key(b))[(items.length - 1) >> 1];
}

export function millisecondsOf(work: () => void): number {
  const start = performance.now();
  work();
  return performance.now() - start;
}

/** Into how many parts a series of steps is cut. */
const TURNS = 25;

/** Plays a scene's script in one engine. */
export class Player {
  readonly scene: Scene;
  readonly sim: Sim;
  /** How many steps have been taken. */
  tick = 0;
  /** Whether settling or timing was stopped for taking too long. */
  isCapped = false;
  private readonly capMs: number;
  private readonly endTurn: (() => void) | undefined;

  constructor(create: CreateSim, scene: Scene, capSeconds: number, endTurn?: () => void) {
    this.scene = scene;
    this.sim = create(scene);
    this.capMs = 1000 * capSeconds;
    this.endTurn = endTurn;
  }

  step(): void {
    const { script } = this.scene;
    if (script) this.sim.setVelocity(script.body, script.velocities[this.tick]);
    this.sim.step();
    this.tick++;
  }

  stepAndHash(): void {
    this.step();
    this.sim.hash?.();
  }

  /** Calls `work` `count` times or until the cap, but at least once, and gives its results. */
  repeat<Result>(count: number, work: () => Result): Result[] {
    let deadline = performance.now() + this.capMs;
    const results: Result[] = [];
    while (results.length < count && (results.length === 0 || performance.now() < deadline)) {
      if (this.endTurn && results.length % Math.ceil(count / TURNS) === 0) deadline += millisecondsOf(this.endTurn);
      results.push(work());
    }
    this.isCapped ||= results.length < count;
    return results;
  }

  /** Gives the milliseconds of each step with its hash. */
  play(steps: number): number[] {
    const work = (): void => this.stepAndHash();
    return this.repeat(steps, () => millisecondsOf(work));
  }

  settle(): void {
    this.play(this.scene.settleSteps);
  }
}
