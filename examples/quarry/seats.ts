// Who drives what. Everyone in a room is a player of the match, and those with no machine watch.

/** A machine's seat. */
export interface Seat {
  /** The player who drives it, or last did. */
  driver: number | null;
  /** Ticks since the driver was last there, up to `HOLD_TICKS`. */
  away: number;
}

/** For so long a seat waits for its driver, who may be reloading. */
export const HOLD_TICKS = 300;
export const VACANT: Readonly<Seat> = { driver: null, away: HOLD_TICKS };

export const isFree = ({ away }: Readonly<Seat>): boolean => away >= HOLD_TICKS;

/** The player's machine, or -1. */
export const machineOf = (seats: readonly Readonly<Seat>[], player: number): number =>
  seats.findIndex(({ driver }) => driver === player);

/** A driver who comes back has the seat again, unless someone has taken it. */
export function countAbsence(seats: Seat[], connected: readonly boolean[]): void {
  for (const seat of seats) {
    seat.away = seat.driver !== null && connected[seat.driver] ? 0 : Math.min(seat.away + 1, HOLD_TICKS);
  }
}

/** Gives the player a machine that is free, if there is one, in place of their own. */
export function takeFreeSeat(seats: Seat[], player: number): void {
  const [own, free] = [machineOf(seats, player), seats.findIndex(isFree)];
  if (free < 0) return;
  if (own >= 0) seats[own] = { ...VACANT };
  seats[free] = { driver: player, away: 0 };
}
