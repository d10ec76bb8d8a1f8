import type { Shape } from '../engine/shapes/shape.js';
import { isChecking } from '../fixed/rounding.js';
import type { MergeState } from '../mergesplit/state.js';
import type { Store } from '../state/store.js';
import { builtKernel } from './built.js';
import { Kernel, type Phases, reference } from './kernel.js';
import { compile, hasRoomForInstance } from './web-assembly.js';

/** A world gets a kernel once it has this many awake bodies and active contacts. A smaller one gains nothing by it. */
const MIN_WORK = 16;
/** More bodies than this would fill a kernel's memory, which cannot reuse an array that it has outgrown. */
const MAX_AWAKE = 32_768;
/** A shape with so many numbers is copied as it is added, which takes far longer, and not when a body first comes near it. */
const MIN_PRELOADED_LENGTH = 0x1_0000;

/** Times what a kernel uses. Arrays that double waste as much as they use, and more if they were trimmed at the last rest. */
const MAX_WASTE_IN_MOTION = 3;
/** A full kernel that wastes less would soon be full again if it were made anew. */
const MAX_WASTE_WHEN_FULL = 1 / 8;
/** A table with more room to spare gives it up when its world comes to rest. */
const MAX_SPARE_BYTES = 0x10_0000;

// As the library loads, which a player waits for anyway, and not in a step.
const program = /* @__PURE__ */ compile(builtKernel);

/** Chooses, for each step of one engine, between the kernel and the TypeScript from which it was compiled. */
export class PhaseChoice {
  private readonly store: Store;
  private readonly state: MergeState;
  private kernel: Kernel | undefined;
  private isTooLarge = false;
  /** The most bodies that have been awake since none was. */
  private peakAwake = 0;
  private readonly newShapes: Shape[] = [];

  constructor(store: Store, state: MergeState) {
    this.store = store;
    this.state = state;
    state.engine.geometries.onAttach = (shape) => {
      if (shape.data && shape.data.length >= MIN_PRELOADED_LENGTH) this.newShapes.push(shape);
    };
  }

  /** Call it after geometries may have been added, when no code holds an array of the engine. */
  preloadShapes(isChecked: boolean): void {
    for (let shape = this.newShapes.pop(); shape; shape = this.newShapes.pop())
      if (!isChecked) this.ensureKernel()?.preload(shape);
  }

  private ensureKernel(): Kernel | undefined {
    if (this.kernel || this.isTooLarge || !program || !hasRoomForInstance()) return this.kernel;
    this.kernel = Kernel.create(this.state, program);
    // A level has most likely been built by now, and a kernel's memory never shrinks.
    if (this.kernel) for (const table of this.store.tables) table.trim('subarray');
    return this.kernel;
  }

  forStep(): Phases {
    const { engine } = this.state;
    if (isChecking()) return reference;
    // Upper bounds do, and leave it to the kernel to bring the lists up to date.
    const { awakeBodies } = engine;
    const awakeCount = awakeBodies.maxSize > MAX_AWAKE ? awakeBodies.current().length : awakeBodies.maxSize;
    this.peakAwake = Math.max(this.peakAwake, awakeCount);
    if (awakeCount === 0 || awakeCount > MAX_AWAKE) return reference;
    if (!this.kernel && awakeCount + engine.activeContacts.maxSize >= MIN_WORK) this.ensureKernel();
    return this.kernel ?? reference;
  }

  /** A search or a hash makes no kernel of its own. */
  forSearch(): Phases {
    const mayUseKernel = !isChecking() && this.state.engine.awakeBodies.size <= MAX_AWAKE;
    return mayUseKernel && this.kernel ? this.kernel : reference;
  }

  /** Gives back working memory, and drops a kernel that is full or holds much that is dead. Call it once a step is done. */
  tidy(): void {
    const { kernel } = this;
    const { engine } = this.state;
    const isAtRest = engine.awakeBodies.current().length === 0;
    // A kernel gives memory back only by being made anew, which would stall a world in motion.
    if (isAtRest || !kernel) engine.trim();
    const hasComeToRest = isAtRest && this.peakAwake > 0;
    if (hasComeToRest) kernel?.adoptArrays();
    kernel?.sweepShapes();
    if (kernel?.isFull || kernel?.wastes(isAtRest ? 1 : MAX_WASTE_IN_MOTION)) {
      this.isTooLarge = kernel.isFull && !kernel.wastes(MAX_WASTE_WHEN_FULL);
      this.kernel = undefined;
      kernel.release();
    }
    if (!hasComeToRest) return;
    this.trimAtRest();
    if (kernel && !this.kernel) this.ensureKernel()?.adoptArrays();
  }

  /** Copying the tables costs less than the steps before did, if much of the world was awake in them. */
  private trimAtRest(): void {
    const wasBusy = this.peakAwake >= this.state.engine.geometries.count / 8;
    this.peakAwake = 0;
    if (!wasBusy || this.kernel) return;
    for (const table of this.store.tables) if (table.spareBytes > MAX_SPARE_BYTES) table.trim('slice');
  }
}
