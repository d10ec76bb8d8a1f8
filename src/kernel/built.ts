import type { Manifest } from './manifest.js';

/** The build puts the compiled kernel here. Without one, as when this source is run as it is, the TypeScript runs. */
export const builtKernel: Manifest | undefined = undefined;
