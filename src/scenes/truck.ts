// Boxes drop on a bed, settle, and are driven away: the scene that merging is made for.
import { defineGame } from '../replay/index.js';
import type { ReadonlyWorld, World } from '../world/world.js';
import { randomRotation, tray } from './parts.js';

const TICK_RATE = 60;
const BOXES = 500;
const BOX_HALF_SIDE = 13 / 64;
const [COLUMNS, ROWS, PITCH] = [10, 5, 0.75];
const BED_HEIGHT = 1;
/** m/s. */
export const CRUISING_SPEED = 5;
/** m/s². */
const ACCELERATION = 1;
/** m/s. The load has settled when no box is faster. */
const SETTLED_SPEED = 0.05;
const SETTLED_CHECK_TICKS = 30;
/** The truck waits no longer than this for a box that will not lie still. */
const LAST_DEPARTURE_TICK = 10 * TICK_RATE;

interface TruckState {
  bed: number;
  isDriving: boolean;
  /** m/s. */
  speed: number;
}

export const truck = defineGame({
  name: 'truck',
  version: 1,
  world: { tickRate: TICK_RATE, mergeSplit: true },
  /** Scales the speed that the truck aims for: a stop at -1, twice the cruising speed at 1. */
  input: { throttle: 'axis' },

  setup(world: World): TruckState {
    world.createBody({ type: 'static', shape: { type: 'box', halfExtents: [4000, 0.5, 50] }, position: [0, -0.5, 0] });
    const bed = world.createBody({ type: 'kinematic', position: [0, BED_HEIGHT, 0], geometries: tray(4, 2, 5) });
    for (let index = 0; index < BOXES; index++) dropBox(world, index);
    return { bed: bed.id, isDriving: false, speed: 0 };
  },

  update(world, state, [{ throttle }]): void {
    state.isDriving ||= hasSettled(world);
    if (!state.isDriving) return;
    const aim = CRUISING_SPEED * (1 + throttle);
    if (state.speed === aim) return;
    const change = ACCELERATION / TICK_RATE;
    state.speed = aim > state.speed ? Math.min(aim, state.speed + change) : Math.max(aim, state.speed - change);
    world.getBody(state.bed)?.setVelocity([state.speed, 0, 0]);
  },
});

function dropBox(world: World, index: number): void {
  const onGrid = (place: number, places: number): number =>
    (place - (places - 1) / 2) * PITCH + world.random.int(-4, 4) / 256;
  const layer = Math.floor(index / (COLUMNS * ROWS));
  world.createBody({
    shape: { type: 'box', halfExtents: [BOX_HALF_SIDE, BOX_HALF_SIDE, BOX_HALF_SIDE] },
    position: [
      onGrid(index % COLUMNS, COLUMNS),
      BED_HEIGHT + 0.5 + layer * PITCH,
      onGrid(Math.floor(index / COLUMNS) % ROWS, ROWS),
    ],
    rotation: randomRotation(world),
  });
}

function hasSettled(world: World): boolean {
  if (world.tick === 0 || world.tick % SETTLED_CHECK_TICKS !== 0) return false;
  return world.tick >= LAST_DEPARTURE_TICK || isLoadStill(world, 0);
}

/** Whether every box lies still on a bed that drives at `speed`, in m/s. */
export function isLoadStill(world: ReadonlyWorld, speed: number): boolean {
  return world
    .bodies()
    .filter(({ type }) => type === 'dynamic')
    .every(({ velocity: { x, y, z } }) => (x - speed) * (x - speed) + y * y + z * z < SETTLED_SPEED * SETTLED_SPEED);
}
