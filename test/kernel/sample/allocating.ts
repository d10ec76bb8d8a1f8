import type { Sample } from './substitutes.js';

export function allocates(sample: Sample): void {
  sample.put(new Float64Array(3).length);
}
