// Finds merged or sleeping bodies that nothing holds up, with no help from the code that merges and splits.
import { World } from 'cairn-physics';
import { decodeSnapshot, encodeSnapshot } from '../../src/state/snapshot.js';

/** Long enough to fall 5 cm, which is ten times the gap that a contact may leave. */
const TICKS = 6;

/** A world from a snapshot in which some values, given as `{ 'table.column': value }`, are changed in the first row. */
export function openEdited(bytes: Uint8Array, edits: Record<string, number>, revisionChange = 0) {
  const snapshot = decodeSnapshot(bytes);
  for (const [path, value] of Object.entries(edits)) {
    const { columns, values } = snapshot.tables.find(({ name }) => path.startsWith(`${name}.`));
    values[columns.findIndex(({ name }) => name === path.slice(path.indexOf('.') + 1))] = value;
  }
  return World.fromSnapshot(encodeSnapshot({ ...snapshot, revision: snapshot.revision + revisionChange }));
}

const isAtRest = (body) => body.isMerged || body.isSleeping;

/**
 * The ids of the bodies that stay merged or asleep in the next ticks, but fall freely in a twin that neither merges nor
 * sleeps. Gravity must point down.
 */
export function floatingBodiesOf(world): number[] {
  const bytes = world.snapshot();
  const same = World.fromSnapshot(bytes);
  // A snapshot of another revision loses its automatic groups and contacts, and keeps its welds and joints.
  const plain = openEdited(bytes, { 'mergeSplit.isEnabled': 0, 'world.sleep': 0 }, 1);
  let suspects = world.bodies().filter(isAtRest);
  for (let tick = 0; tick < TICKS && suspects.length > 0; tick++) {
    same.step();
    plain.step();
    suspects = suspects.filter(({ id }) => isAtRest(same.getBody(id)));
  }
  const fallOf = (body, twin) =>
    (twin.getBody(body.id).velocity.y - body.velocity.y) /
    ((world.gravity.y * body.gravityScale * TICKS) / world.tickRate);
  // Cargo may fall with its bed, so it floats only if it is left behind.
  return suspects
    .filter((body) => Math.abs(fallOf(body, plain) - 1) < 0.1 && fallOf(body, same) < 0.5)
    .map(({ id }) => id);
}
