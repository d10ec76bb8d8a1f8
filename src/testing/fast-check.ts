// fast-check is an optional peer, so it is loaded at its first use, and never by an import.
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { CairnError } from '../errors.js';

type FastCheck = typeof import('fast-check');

let loaded: FastCheck | undefined;

export function fastCheck(): FastCheck {
  loaded ??= load();
  return loaded;
}

function load(): FastCheck {
  const require = createRequire(import.meta.url);
  try {
    require.resolve('fast-check');
  } catch (cause) {
    const message = 'Arbitraries and properties need fast-check. Run: npm install --save-dev fast-check';
    throw new CairnError('missing-package', message, { cause });
  }
  // Where Node can, take the very module that the caller imports, so that `fc.configureGlobal` holds here too.
  const canShare = Reflect.get(process.features, 'require_module') === true && import.meta.resolve !== undefined;
  return require(canShare ? fileURLToPath(import.meta.resolve('fast-check')) : 'fast-check');
}

// The one place where the declarations name fast-check, which is an optional peer.
export type { Arbitrary } from 'fast-check';
