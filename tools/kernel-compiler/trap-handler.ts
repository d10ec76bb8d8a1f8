// The only part of the compiler that goes into a bundle, and only into the trapping one.
import type { Manifest, SharedObject } from '../../src/kernel/manifest.js';

interface Traps {
  /** Of a trapping kernel. `$a` and `$b` stand for the numbers that come with a trap. */
  readonly trapMessages?: readonly string[];
}

export interface CompiledKernel extends Omit<Manifest, 'sharing'>, Traps {
  readonly shared: readonly SharedObject[];
}

export function withTrapHandler({ trapMessages = [], ...manifest }: Manifest & Traps): Manifest {
  function trap(message: number, a: number, b: number): never {
    throw new Error(trapMessages[message].replace('$a', String(a)).replace('$b', String(b)));
  }
  return { ...manifest, imports: { trap } };
}
