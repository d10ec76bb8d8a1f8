// Players roll balls through a walled yard into which scrap keeps falling. It is small, and uses much of the engine.
import { defineGame, type Input, type SetupContext } from '../replay/index.js';
import type { World } from '../world/world.js';
import { randomRotation, tray } from './parts.js';

const HALF_SIDE = 4;
const DROP_TICKS = 12;
const MAX_PIECES = 32;
/** N. */
const PUSH = 300;
/** N·s. */
const KICK = 60;

const controls = { x: 'axis', z: 'axis', grab: 'button', kick: { min: 0, max: 3 } } as const;

interface Player {
  ball: number;
  /** The piece welded to the ball. */
  held: number | null;
  kick: number;
  hits: number;
}

interface YardState {
  players: Player[];
  /** Oldest first. */
  pieces: number[];
}

export const yard = defineGame({
  name: 'yard',
  version: 1,
  world: { mergeSplit: true },
  input: controls,

  setup(world: World, { players }: SetupContext): YardState {
    world.createBody({ type: 'static', geometries: tray(HALF_SIDE, HALF_SIDE, 4) });
    const paddle = { type: 'box', halfExtents: [1, 0.2, 0.1] } as const;
    world.createBody({ type: 'kinematic', shape: paddle, position: [2, 0.25, 2], angularVelocity: [0, 1, 0] });
    return { players: Array.from({ length: players }, (_, slot) => addPlayer(world, slot)), pieces: [] };
  },

  update(world, state, inputs, { connected }): void {
    if (world.tick % DROP_TICKS === 0) state.pieces.push(dropPiece(world));
    if (state.pieces.length > MAX_PIECES) removeOldestPiece(world, state);
    state.players.forEach((player, slot) => {
      if (connected[slot]) play(world, state, player, inputs[slot]);
    });
  },
});

function addPlayer(world: World, slot: number): Player {
  const ball = world.createBody({
    shape: { type: 'sphere', radius: 0.4 },
    position: [(slot % 8) * 0.9 - 3.15, 0.4 + Math.floor(slot / 8), -2],
    mass: 40,
    angularDamping: 0.5,
    rollingResistance: 0.02,
  });
  return { ball: ball.id, held: null, kick: 0, hits: 0 };
}

function dropPiece(world: World): number {
  const { random } = world;
  const size = 0.15 + random.next() / 8;
  const sphere = { type: 'sphere', radius: size } as const;
  const box = { type: 'box', halfExtents: [size * 1.5, size, size] } as const;
  const capsule = { type: 'capsule', radius: size * 0.75, halfHeight: size } as const;
  const designs = [
    [{ shape: sphere, density: 300, restitution: 0.5, rollingResistance: 0.05 }],
    [{ shape: box, density: 300, friction: 0.8 }],
    [{ shape: capsule, density: 300, rollingResistance: 0.05 }],
    [
      { shape: box, density: 500 },
      { shape: capsule, density: 200, position: [0, 2 * size, 0] },
    ],
  ];
  return world.createBody({
    geometries: designs[random.int(0, designs.length - 1)],
    position: [random.int(-3, 3), 3, random.int(-3, 3)],
    rotation: randomRotation(world),
    angularVelocity: [random.int(-3, 3), 0, random.int(-3, 3)],
  }).id;
}

function removeOldestPiece(world: World, state: YardState): void {
  const [oldest] = state.pieces.splice(0, 1);
  const piece = world.getBody(oldest);
  if (piece) world.removeBody(piece);
  for (const player of state.players) if (player.held === oldest) player.held = null;
}

function play(world: World, state: YardState, player: Player, { x, z, grab, kick }: Input<typeof controls>): void {
  const ball = world.getBody(player.ball);
  if (!ball) return;
  if (x !== 0 || z !== 0) ball.applyForce([x * PUSH, 0, z * PUSH]);
  if (kick > player.kick) {
    const target = world.getBody(state.pieces[world.random.int(0, state.pieces.length - 1)]);
    target?.applyImpulse([0, (kick * KICK) / 3, 0], { ...target.position, x: target.position.x + 0.05 });
  }
  player.kick = kick;
  const touched = piecesHit(world, state, ball.id);
  player.hits += touched.length;
  if (grab && player.held === null && touched.length > 0) {
    const piece = world.getBody(touched[0]);
    if (piece && world.mergeSplit.merge(piece, ball)) player.held = piece.id;
  } else if (!grab && player.held !== null) {
    const piece = world.getBody(player.held);
    if (piece) world.mergeSplit.split(piece);
    player.held = null;
  }
}

function piecesHit(world: World, { pieces }: YardState, ball: number): number[] {
  return world.events.flatMap((event) => {
    if (event.type !== 'contactStart' || (event.bodyA !== ball && event.bodyB !== ball)) return [];
    const other = event.bodyA === ball ? event.bodyB : event.bodyA;
    return pieces.includes(other) ? [other] : [];
  });
}
