/** The layout of replays. Every released one opens for good. */
export const FORMAT_VERSION = 2;

/** The layout of snapshots, likewise. */
export const SNAPSHOT_FORMAT_VERSION = 1;

/** Rises when a release computes different bits from the same calls. Peers and replays must agree on it. */
export const SIMULATION_REVISION: number = 2;

/** The version of this package. A test holds it equal to the one in package.json. */
export const PACKAGE_VERSION = '0.2.0';
