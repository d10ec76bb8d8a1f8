import type { Sample } from './substitutes.js';

export function hasVariableCase(sample: Sample): void {
  switch (sample.end) {
    case sample.inputs[0]:
      sample.put(1);
  }
}
