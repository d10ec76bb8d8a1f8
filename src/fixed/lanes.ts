// Lanes. The kernel runs the rounds of a loop whose counter is named `lane` side by side, in SIMD vectors. In JavaScript it
// is a plain loop, with the same results. docs/kernel.md has the rules.

/** How many constraints or bodies are worked on at once. */
export const LANES = 2;

/**
 * The condition; but in the kernel, whether it holds in any lane. It skips work that would change nothing, at less cost
 * than a branch on which lanes may part.
 * @inline
 */
export function anyLane(condition: boolean): boolean {
  return condition;
}
