import { matchers } from 'cairn-physics/testing';
import fc from 'fast-check';
import { expect } from 'vitest';

// Seeded, so that a run repeats. Set PROPERTY_SEED to explore other cases.
fc.configureGlobal({ seed: Number(process.env.PROPERTY_SEED ?? 1) });
expect.extend(matchers);
