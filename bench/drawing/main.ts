// What a SceneView allocates in a frame, and how far a rollback makes another player's car jump. Nothing is timed.
import { Session as Inspector } from 'node:inspector/promises';
import { type ReadonlyBody, World } from 'cairn-physics';
import { Host, Session, SimulatedNetwork } from 'cairn-physics/net';
import { SceneView } from 'cairn-physics/three';
import { Object3D, Vector3 } from 'three';
import game from '../../examples/carball/game.js';
import level from '../../examples/carball/level.js';
import { figure, mean, percentile } from '../figures.js';

const FRAMES = 3000;
const inspector = new Inspector();
inspector.connect();

/** By V8's sampling heap profiler, once the code is optimised. */
async function bytesAFrame(draw: (index: number) => void): Promise<string> {
  const measured = (count: number): void => {
    for (let index = 0; index < count; index++) draw(index);
  };
  measured(4 * FRAMES);
  const everything = { includeObjectsCollectedByMinorGC: true, includeObjectsCollectedByMajorGC: true };
  await inspector.post('HeapProfiler.startSampling', { samplingInterval: 64, ...everything });
  measured(FRAMES);
  const { head } = (await inspector.post('HeapProfiler.stopSampling')).profile;
  const sum = (node: typeof head, isInside: boolean): number => {
    const counts = isInside || node.callFrame.functionName === 'measured';
    return node.children.reduce((total, child) => total + sum(child, counts), counts ? node.selfSize : 0);
  };
  return `${Math.round(sum(head, false) / FRAMES)} bytes a frame`;
}

const world = new World({ gravity: [0, 0, 0] });
for (let index = 0; index < 1000; index++) {
  const shape = { type: 'box', halfExtents: [0.3, 0.3, 0.3] } as const;
  world.createBody({ shape, position: [2 * index, 0, 0], velocity: [0, 1, 0], angularVelocity: [1, 2, 0] });
}
world.step();
const boxes = new SceneView(world);
console.log('1,000 moving bodies:', await bytesAFrame((index) => boxes.update((index % 4) / 4)));

const network = new SimulatedNetwork({ seed: 'a', delay: 75 });
const match = { seed: 'a', players: 2, config: level };
const host = new Host(game, { ...match, transport: network.transport(63) });
const [watcher, driver] = [0, 1].map(
  (localPlayer) => new Session(game, { ...match, localPlayer, host: 63, transport: network.transport(localPlayer) }),
);
const runs = [0, 0.1].map((smoothing) => ({
  smoothing,
  view: new SceneView(watcher, { smoothing }),
  car: new Object3D(),
  jumps: [] as number[],
}));
const expected = new Vector3();
for (let frame = 0; frame < FRAMES; frame++) {
  // Other keys three times a second.
  const turn = Math.floor(frame / 20);
  const keys = {
    throttle: turn % 7 === 6 ? -1 : 1,
    steer: ((turn * turn + (turn >> 1)) % 3) - 1,
    boost: turn % 5 === 0,
  };
  network.advance(1000 / 60);
  host.update(network.now);
  driver.update(network.now, keys);
  const { rollbacks } = watcher.stats;
  watcher.update(network.now);
  const { world, state } = watcher.simulation;
  const body = world.getBody(state.cars[1].id) as ReadonlyBody;
  for (const { view, car, jumps } of runs) {
    expected.copy(body.velocity).divideScalar(60).add(car.position);
    view.update();
    view.place(car, body.id);
    if (state.phase === 'play' && watcher.stats.rollbacks > rollbacks) jumps.push(car.position.distanceTo(expected));
  }
}
for (const { smoothing, jumps } of runs) {
  const [usual, high, most] = [mean(jumps), percentile(jumps, 0.95), Math.max(...jumps)].map((m) => figure(100 * m));
  console.log(`Smoothing ${smoothing} s, ${jumps.length} rollbacks, in cm: mean ${usual}, 95% ${high}, most ${most}`);
}
console.log('A session:', await bytesAFrame(() => runs[1].view.update()));
