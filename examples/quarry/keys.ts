const down = new Set<string>();

export const releaseKeys = (): void => down.clear();

addEventListener('keydown', (event) => {
  // Those are the browser's, such as Alt+← to go back.
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  // The arrows always drive, even while the slider has the focus.
  if (event.code.startsWith('Arrow')) event.preventDefault();
  if (!event.repeat) down.add(event.code);
});
addEventListener('keyup', ({ code }) => down.delete(code));
addEventListener('blur', releaseKeys);

const axis = (less: string, more: string): number => Number(down.has(more)) - Number(down.has(less));

export function readKeys() {
  return {
    throttle: axis('KeyS', 'KeyW'),
    steer: axis('KeyA', 'KeyD'),
    lift: axis('ArrowDown', 'ArrowUp'),
    tilt: axis('ArrowRight', 'ArrowLeft'),
  };
}

/** Calls the listener each time that a key goes down. */
export function onPress(code: string, listener: () => void): void {
  addEventListener('keydown', (event) => event.code === code && !event.repeat && down.has(code) && listener());
}
