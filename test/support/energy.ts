import { size } from './scenes.js';

export function kineticEnergy(body) {
  const { x, y, z } = body.angularVelocity;
  const spin = [x, y, z];
  const turning = body.inertia.reduce((sum, entry, at) => sum + entry * spin[at % 3] * spin[Math.floor(at / 3)], 0);
  return (body.mass * size(body.velocity) ** 2 + turning) / 2;
}

/** J: the energy at the start, and the most that the world has after any of these ticks. */
export function energies(world, ticks) {
  const bodies = world.bodies().filter(({ type }) => type === 'dynamic');
  const total = () =>
    bodies.reduce((sum, body) => sum + kineticEnergy(body) - body.mass * world.gravity.y * body.centerOfMass.y, 0);
  const start = total();
  let most = -Infinity;
  for (let tick = 0; tick < ticks; tick++) {
    world.step();
    most = Math.max(most, total());
  }
  return { start, most };
}
