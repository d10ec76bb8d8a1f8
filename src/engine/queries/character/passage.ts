// All that a character remembers: how far it has come through the back of a triangle. Nothing else tells a jump that
// fell short of a ledge from a character that was put too low on it. It is kept in `BODY.passage`.

export const NOT_PASSING = 0;
/** The capsule's centre is still behind the triangle, or is before it by now. */
export const ENTERING = 1;
export const LEAVING = 2;
export type Passage = typeof NOT_PASSING | typeof ENTERING | typeof LEAVING;
