export class Sample {
  inputs = new Float64Array(4);
  outputs = new Float64Array(64);
  end = 0;

  put(value: number): void {
    this.outputs[this.end++] = value;
  }
}

export const ROOT = new Sample();

/** @replaces exact */
export function unchecked(value: number): number {
  return value;
}
