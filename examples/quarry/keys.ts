const down = new Set<string>();
let swap = false;

addEventListener('keydown', ({ code, repeat }) => {
  down.add(code);
  if (code === 'KeyX' && !repeat) swap = !swap;
});
addEventListener('keyup', ({ code }) => down.delete(code));
addEventListener('blur', () => down.clear());

const axis = (less: string, more: string): number => Number(down.has(more)) - Number(down.has(less));

export function readKeys() {
  return {
    throttle: axis('KeyS', 'KeyW'),
    steer: axis('KeyA', 'KeyD'),
    lift: axis('ArrowDown', 'ArrowUp'),
    tilt: axis('ArrowRight', 'ArrowLeft'),
    swap,
  };
}
