// fast-check is an optional peer, so it is loaded at its first use, and never by an import.
// All that differs between its versions 4 and 5 is here.
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import type { IProperty, Parameters, RunDetails, Stream } from 'fast-check';
import { CairnError } from '../errors.js';

export type { Arbitrary } from 'fast-check';

type FastCheck = typeof import('fast-check');

const OLDEST_VERSION = 4;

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
  const fc: FastCheck = require(canShare ? fileURLToPath(import.meta.resolve('fast-check')) : 'fast-check');
  if (Number.parseInt(fc.__version, 10) >= OLDEST_VERSION) return fc;
  const needed = `Arbitraries and properties need fast-check ${OLDEST_VERSION} or later, and this is ${fc.__version}.`;
  throw new CairnError('missing-package', `${needed} Run: npm install --save-dev fast-check@${OLDEST_VERSION}`);
}

/** Runs a property that is not async. Version 5 has no `check`: its `assert` tells a plugin before it returns. */
export function check<Values>(property: IProperty<Values>, parameters: Parameters<Values>): RunDetails<Values> {
  const fc = fastCheck();
  if (fc.check !== undefined) return fc.check(property, parameters);
  let details: RunDetails<Values> | undefined;
  const onAllRunsComplete = (given: RunDetails<Values>): void => {
    details = given;
  };
  // The default plugin would reject the promise, and a global one may make the run async.
  const plugins = { plugins: [() => ({ onAllRunsComplete })], noDefaultPlugins: true, noGlobalPlugins: true };
  fc.assert(property, { ...parameters, ...plugins });
  if (details) return details;
  throw new CairnError('missing-package', `The testing kit cannot run a property with fast-check ${fc.__version}.`);
}

/** What an arbitrary's `shrink` gives: a `Stream` in version 4, and the iterator itself in 5. */
export function asShrinks<Item>(items: Generator<Item>): Stream<Item> {
  const fc = fastCheck();
  return fc.Stream === undefined ? (items as unknown as Stream<Item>) : new fc.Stream(items);
}
