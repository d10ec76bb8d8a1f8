// The one place where the declarations name fast-check, which is an optional peer.
export type { Arbitrary } from 'fast-check';
