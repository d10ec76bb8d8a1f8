import Rapier from '@dimforge/rapier3d-simd-compat';
import { adapterOf } from './rapier-builds.js';

export const create = await adapterOf(Rapier);
