// The rules, which the host and every page run. Even slots play for blue, and odd ones for orange.
import { type Body, defineGame, type Level, math, type SetupContext, type World } from 'cairn-physics';
import { botControls, type Car, createCar, drive, TANK } from './car.js';

export const BALL_RADIUS = 1.4;
/** Tags. */
export const [ARENA, BALL, CAR] = [0, 1, 2];
export const WINNING_SCORE = 5;
export const MAX_CHAT = 120;
/** Ticks. */
export const DURATIONS = { kickoff: 180, play: Number.POSITIVE_INFINITY, goal: 45, replay: 300 };
const PARKED = { throttle: 0, steer: 0, boost: false, jump: false };

export interface State {
  ball: number;
  cars: Car[];
  score: number[];
  phase: keyof typeof DURATIONS;
  /** Ticks since the phase began. */
  clock: number;
  /** The most players who have been there at once. */
  turnout: number;
}
export type Goal = { type: 'goal'; team: number; speed: number };
export type Chat = { type: 'chat'; player: number; text: string };

const placesOf = (level: Level, name: string) =>
  level.nodes.filter((node) => node.name === name).map(({ position }) => position);

function begin(state: State, phase: State['phase']): void {
  state.phase = phase;
  state.clock = 0;
}

function kickOff(world: World, state: State, level: Level): void {
  const put = (id: number, position: readonly number[], heading: number): void => {
    const body = world.getBody(id) as Body;
    body.setPosition(position);
    body.setRotation(math.fromAxisAngle([0, 1, 0], heading));
    body.setVelocity([0, 0, 0]);
    body.setAngularVelocity([0, 0, 0]);
  };
  put(state.ball, [0, BALL_RADIUS, 0], 0);
  state.cars.forEach((car, player) => {
    const spawn = placesOf(level, 'Spawn')[player];
    put(car.id, spawn, math.atan2(spawn[2], -spawn[0]));
    car.fuel = TANK;
  });
  if (state.score.includes(WINNING_SCORE)) state.score = [0, 0];
  begin(state, 'kickoff');
}

export default defineGame({
  name: 'carball',
  version: 1,
  world: { gravity: [0, -15, 0] },
  input: { throttle: 'axis', steer: 'axis', boost: 'button', jump: 'button' },
  actions: { say: { text: { maxLength: MAX_CHAT } } },

  setup(world, { players, config: level }: SetupContext<Level>): State {
    for (const { position, rotation, collider } of level.nodes)
      if (collider !== undefined)
        world.createBody({ type: 'static', position, rotation, geometries: level.colliders[collider], tag: ARENA });
    const shape = { type: 'sphere', radius: BALL_RADIUS } as const;
    const feel = { mass: 80, restitution: 0.6, gravityScale: 0.7, linearDamping: 0.15, angularDamping: 0.3 };
    const ball = world.createBody({ shape, ...feel, tag: BALL }).id;
    const cars = Array.from({ length: players }, () => createCar(world, CAR));
    const state: State = { ball, cars, score: [0, 0], phase: 'kickoff', clock: 0, turnout: 0 };
    kickOff(world, state, level);
    return state;
  },

  update(world, state, inputs, { connected, config: level, actions, emit }) {
    for (const { player, text } of actions) emit({ type: 'chat', player, text } satisfies Chat);
    const present = connected.filter(Boolean).length;
    // A newcomer gets a new match.
    if (present > state.turnout) {
      Object.assign(state, { turnout: present, score: [0, 0] });
      kickOff(world, state, level);
    }
    if (present > 0 && ++state.clock >= DURATIONS[state.phase]) {
      if (state.phase === 'replay') kickOff(world, state, level);
      else begin(state, state.phase === 'goal' ? 'replay' : 'play');
    }

    const ball = world.getBody(state.ball) as Body;
    // Blue's goal, at -X, and then orange's.
    const goals = placesOf(level, 'Goal');
    const isLive = present > 0 && (state.phase === 'play' || state.phase === 'goal');
    state.cars.forEach((car, player) => {
      const bot = () => botControls(world.getBody(car.id) as Body, ball.position, goals[1 - (player % 2)], state.clock);
      drive(world, car, !isLive ? PARKED : connected[player] ? inputs[player] : bot());
    });

    if (state.phase !== 'play' || Math.abs(ball.position.x) < goals[1][0] + BALL_RADIUS) return;
    const team = ball.position.x > 0 ? 0 : 1;
    state.score[team]++;
    emit({ type: 'goal', team, speed: Math.round(3.6 * math.length(ball.velocity)) } satisfies Goal);
    begin(state, 'goal');
    // The goal blows the cars away.
    for (const { id } of state.cars) {
      const body = world.getBody(id) as Body;
      const away = math.subtract(body.position, [ball.position.x, -6, ball.position.z]);
      body.applyImpulse(math.scale(math.normalize(away), body.mass * Math.max(0, 28 - math.length(away))));
    }
  },
});
