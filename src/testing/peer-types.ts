// The one place where the declarations name fast-check, so that they compile in a project that lacks it.

// biome-ignore lint/suspicious/noTsIgnore: there is an error only where the package is missing
/** @ts-ignore */
export type Arbitrary<Value> = import('fast-check').Arbitrary<Value>;
