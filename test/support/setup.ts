import fc from 'fast-check';

// Seeded, so that a run repeats. Set PROPERTY_SEED to explore other cases.
fc.configureGlobal({ seed: Number(process.env.PROPERTY_SEED ?? 1) });
