// What a Colyseus room and its clients say. A client sends `SEAT`, and gets it back with its `SeatOptions` as JSON, which
// keeps the order of the config's keys. After that each packet is a message of bytes, of the type `PACKET`.

export const [SEAT, PACKET] = ['cairn:seat', 'cairn'];

/** The host's address in every room. */
export const HOST = 63;

/** The options of a `Session` that the room decides. */
export type SeatOptions<Config = unknown> = {
  /** The match's seed. */
  readonly seed: string;
  /** The match's slots. */
  readonly players: number;
  /** The match's config, if it has one. */
  readonly config?: Config;
  /** The host's address. */
  readonly host: number;
  /** This client's slot, if it plays. */
  readonly localPlayer?: number;
  /** This client's address, if it watches. */
  readonly spectator?: number;
};
