// The build of Rapier that computes the same bits on every machine. It has no SIMD.
import Rapier from '@dimforge/rapier3d-deterministic-compat';
import { adapterOf, type Build } from './rapier-builds.js';

// The builds declare the same classes, whose private members keep the type checker from seeing that.
export const create = await adapterOf(Rapier as unknown as Build);
