import type { Controls } from './car.js';

const down = new Set<string>();
/** So that a tap between two frames counts. */
const tapped = new Set<string>();

addEventListener('keydown', ({ code, target }) => {
  if (target instanceof HTMLInputElement) return;
  down.add(code);
  tapped.add(code);
});
addEventListener('keyup', ({ code }) => down.delete(code));
addEventListener('blur', () => down.clear());

const held = (...codes: string[]): number => Number(codes.some((code) => down.has(code) || tapped.has(code)));

export function readKeys(): Controls {
  const controls = {
    throttle: held('KeyW', 'ArrowUp') - held('KeyS', 'ArrowDown'),
    steer: held('KeyA', 'ArrowLeft') - held('KeyD', 'ArrowRight'),
    boost: held('ShiftLeft', 'ShiftRight') > 0,
    jump: held('Space') > 0,
  };
  tapped.clear();
  return controls;
}
