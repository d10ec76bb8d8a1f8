/** The queries of a world that can only be read. */
export type ReadonlyQueries = Pick<WorldQueries, never>;

/** The part of a World that asks what is where. */
export abstract class WorldQueries {}
