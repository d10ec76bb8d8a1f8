import type { Sample } from './substitutes.js';

export function fallsThrough(sample: Sample): void {
  switch (sample.end) {
    // biome-ignore lint/suspicious/noFallthroughSwitchClause: the compiler must refuse it
    case 0:
      sample.put(1);
    case 1:
      sample.put(2);
  }
}
