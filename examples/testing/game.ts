// Skittles. Players take turns to roll a ball at three pins, and score a point for each that falls.
import { defineGame, math, type World } from 'cairn-physics';

export const TURN_TICKS = 90;
const BALL_SPEED = 7;
/** rad, at full aim. */
const MAX_AIM = 0.2;
const PIN_PLACES = [
  [0, -3],
  [-0.15, -3.25],
  [0.15, -3.25],
];

function setUpPins(world: World): number[] {
  return PIN_PLACES.map(([x, z]) => {
    // No two frames are quite the same.
    const position = [x + world.random.int(-10, 10) / 1000, 0.2, z];
    return world.createBody({ shape: { type: 'cylinder', radius: 0.06, halfHeight: 0.2 }, position, mass: 1 }).id;
  });
}

function rollBall(world: World, aim: number): void {
  const angle = aim * MAX_AIM;
  const velocity = [BALL_SPEED * math.sin(angle), 0, -BALL_SPEED * math.cos(angle)];
  world.createBody({ shape: { type: 'sphere', radius: 0.11 }, position: [0, 0.11, 0], velocity, mass: 6 });
}

function isUpright(world: World, id: number): boolean {
  const pin = world.getBody(id);
  return pin !== undefined && math.rotate(pin.rotation, [0, 1, 0]).y > 0.7;
}

export default defineGame({
  name: 'skittles',
  // A roll happens once, so it is an action, and its aim comes with it.
  actions: { roll: { aim: 'axis' } },

  setup(world, { players }) {
    world.createBody({ type: 'static', shape: { type: 'box', halfExtents: [2, 0.5, 8] }, position: [0, -0.5, -4] });
    return { scores: new Array<number>(players).fill(0), turn: 0, ticksLeft: 0, standing: setUpPins(world) };
  },

  update(world, state, _inputs, { actions, connected }) {
    if (state.ticksLeft === 0) {
      // Nobody waits for a player who has left.
      if (!connected[state.turn]) state.turn = (state.turn + 1) % connected.length;
      const roll = actions.find(({ player }) => player === state.turn);
      if (!roll) return;
      rollBall(world, roll.aim);
      state.ticksLeft = TURN_TICKS;
    }

    const standing = state.standing.filter((id) => isUpright(world, id));
    state.scores[state.turn] += state.standing.length - standing.length;
    state.standing = standing;

    if (--state.ticksLeft > 0) return;
    for (const body of world.bodies()) if (body.type === 'dynamic') world.removeBody(body);
    state.standing = setUpPins(world);
    state.turn = (state.turn + 1) % connected.length;
  },
});
