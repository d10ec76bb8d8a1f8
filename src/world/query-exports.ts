// The public types of queries.
export type { Hit, Overlap, QueryFilter, RayQuery } from './query-types.js';
