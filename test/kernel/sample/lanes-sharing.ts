import type { Sample } from './substitutes.js';

export function shares(sample: Sample): void {
  for (let lane = 0; lane < 2; lane++) sample.outputs[0] += sample.inputs[lane];
}
