// A sphere: a capsule whose segment is a point. Its size is the radius.
import type { ConvexDefinition, PrimitiveDefinition } from '../definition.js';
import { capsule } from './capsule.js';

export const sphere: PrimitiveDefinition & ConvexDefinition = {
  ...capsule,
  sizeField: 'radius',
  sizeCount: 1,
  // Every normal passes through the centre, so no push turns it.
  measure: (size) => ({ ...capsule.measure(size), leverage: 1 }),
};
