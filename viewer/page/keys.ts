// What each key does, and who has the focus.
import type { Stage } from '../stage/stage.js';
import { byId } from './dom.js';
import { unfold } from './panels.js';
import type { Show } from './show.js';

type Keys = Record<string, ((show: Show, event: KeyboardEvent) => void) | undefined>;

/** For one press: rad, CSS pixels, and a ratio of distances. */
const [ORBIT, PAN, ZOOM] = [Math.PI / 24, 30, 0.85];

const press = (id: string) => (): void => byId(id).click();

function changeSpeed({ playhead }: Show, by: number): void {
  const { options } = byId<HTMLSelectElement>('speed');
  const at = [...options].findIndex(({ value }) => Number(value) === playhead.speed);
  playhead.speed = Number(options[at + by]?.value ?? playhead.speed);
}

function commonKeys({ rig: { controls } }: Stage): Keys {
  return {
    ' ': press('play'),
    arrowleft: (show, { shiftKey }) => show.step(-1, shiftKey),
    arrowright: (show, { shiftKey }) => show.step(1, shiftKey),
    arrowup: (show) => changeSpeed(show, 1),
    arrowdown: (show) => changeSpeed(show, -1),
    home: press('start'),
    end: (show) => show.seek(show.track.history.isLive ? show.track.history.marks.length - 1 : Number.MAX_VALUE),
    d: (show) => {
      const first = show.compare?.first ?? show.track.history.firstMismatch;
      if (first !== undefined) show.seek(first);
    },
    n: (show) => show.selectNext(1),
    p: (show) => show.selectNext(-1),
    b: () => {
      unfold('layers');
      byId('body-id').focus();
      byId<HTMLInputElement>('body-id').select();
    },
    escape: press('deselect'),
    f: press('follow'),
    r: press('reframe'),
    v: () => byId('stage').focus(),
    '+': () => controls.dollyIn(ZOOM),
    '=': () => controls.dollyIn(ZOOM),
    '-': () => controls.dollyOut(ZOOM),
    g: press('groups'),
    c: press('contacts'),
    j: press('joints'),
    m: press('centers'),
    w: press('walls'),
    '?': press('help-button'),
  };
}

/** While the view has the focus. */
function cameraKeys(stage: Stage): Keys {
  const { controls } = stage.rig;
  const move = (left: number, up: number) => (_: Show, event: KeyboardEvent) => {
    if (event.shiftKey) controls.pan(PAN * left, PAN * up);
    else if (left !== 0) controls.rotateLeft(ORBIT * left);
    else controls.rotateUp(ORBIT * up);
  };
  const canvas = byId('stage');
  return {
    arrowleft: move(1, 0),
    arrowright: move(-1, 0),
    arrowup: move(0, 1),
    arrowdown: move(0, -1),
    enter: (show) => show.select(stage.pick(canvas.clientWidth / 2, canvas.clientHeight / 2)),
    v: () => canvas.blur(),
  };
}

/** Whether the control that has the focus has a use of its own for the key. */
function isTaken(target: Element, key: string): boolean {
  if (target.matches('select, dialog, dialog *')) return true;
  if (target.matches('input[type=number]')) return !/^[a-z ?]$/.test(key);
  return key === ' ' && target.matches('button, input[type=checkbox]');
}

export function bindKeys(stage: Stage, current: () => Show | undefined): void {
  const [common, camera] = [commonKeys(stage), cameraKeys(stage)];
  window.addEventListener('keydown', (event) => {
    const [key, target, show] = [event.key.toLowerCase(), event.target as HTMLElement, current()];
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (key === 'escape' && target.matches('select, input[type=number], #stage')) return target.blur();
    const action = (target.id === 'stage' && camera[key]) || common[key];
    if (!action || !show || isTaken(target, key)) return;
    event.preventDefault();
    action(show, event);
    show.refresh();
  });
  keepKeysFromPointer();
}

/** A control that is used with the pointer gives the keys back. One that is used with the keyboard keeps them. */
function keepKeysFromPointer(): void {
  let isPointing = false;
  const release = (selector: string): void => {
    const focused = document.activeElement as HTMLElement;
    if (isPointing && focused.matches(selector)) focused.blur();
  };
  for (const type of ['pointerdown', 'keydown']) {
    window.addEventListener(type, () => (isPointing = type === 'pointerdown'), { capture: true });
  }
  window.addEventListener('click', () => release('button, input[type=checkbox]'));
  window.addEventListener('change', () => release('select'));
  byId('stage').addEventListener('mousedown', (event) => {
    event.preventDefault();
    release('*');
  });
}
