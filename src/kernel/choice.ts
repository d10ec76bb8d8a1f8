import type { Engine } from '../engine/engine.js';
import { isChecking } from '../fixed/rounding.js';
import { builtKernel } from './built.js';
import { Kernel, type Phases } from './kernel.js';
import * as reference from './phases.js';

/** A world gets a kernel once it has this many awake bodies and active contacts. A smaller one gains nothing by it. */
const LEAST_WORK = 16;
/** Past this a kernel might run out of addresses within a step. */
const MOST_BYTES = 0x3000_0000;

/** Chooses, for each step of one engine, between the kernel and the TypeScript from which it was compiled. */
export class PhaseChoice {
  private readonly engine: Engine;
  private kernel: Kernel | undefined;
  private isRefused = false;

  constructor(engine: Engine) {
    this.engine = engine;
  }

  next(): Phases {
    const { engine } = this;
    if (this.kernel?.isWasteful) {
      this.kernel.release();
      this.kernel = undefined;
    }
    if (this.isRefused || !builtKernel || isChecking()) return reference;
    const awakeCount = engine.awakeBodies.current().length;
    if (awakeCount === 0) return reference;
    if (!this.kernel && awakeCount + engine.activeContacts.current().length < LEAST_WORK) return reference;
    this.kernel ??= Kernel.create(engine, builtKernel);
    this.isRefused = !this.kernel || this.kernel.bytes > MOST_BYTES;
    return this.kernel && !this.isRefused ? this.kernel : reference;
  }
}
