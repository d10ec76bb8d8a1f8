// The optional peers. Each is loaded when a file first needs it, so a plain install can do without them.
import { createRequire } from 'node:module';
import { CairnError } from '../errors.js';

/** For each need, a file of each package that it takes. */
const NEEDS = {
  core: ['@gltf-transform/core'],
  draco: ['@gltf-transform/extensions', 'draco3dgltf'],
  meshopt: ['meshoptimizer'],
  pieces: ['vhacd-js/package.json'],
} as const;

export type Need = keyof typeof NEEDS;

function isInstalled(file: string): boolean {
  try {
    createRequire(import.meta.url).resolve(file);
    return true;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'MODULE_NOT_FOUND';
  }
}

/** Names all that is missing in one message. */
export function assertInstalled(needs: readonly Need[]): void {
  const names = needs.flatMap((need) => NEEDS[need]).filter((file) => !isInstalled(file));
  if (names.length === 0) return;
  const command = `npm install --save-dev ${names.join(' ').replace('/package.json', '')}`;
  throw new CairnError('missing-package', `This import needs packages that are not installed. Run: ${command}`);
}
