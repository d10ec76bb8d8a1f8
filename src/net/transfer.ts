// Moves bytes that are too many for a packet. The receiver asks for each piece until it has it.
import { gzipSync } from 'fflate';
import { CairnError } from '../errors.js';
import { joinBytes, unpack } from '../replay/gzip.js';
import { Allowance, type Link } from './link.js';
import { MAX_PIECES, PIECE_LENGTH, type Piece } from './packet.js';
import { MAX_WANTED, type Want } from './status.js';

/** Pieces: asked for before their number is known, and on their way at one time. */
const [FIRST_PIECES, WINDOW] = [8, 128];
const PIECES_A_SECOND = 400;
const MAX_UNPACKED_BYTES = MAX_PIECES * PIECE_LENGTH;
/** ms: before a piece is asked for again, between downloads prepared for one peer, and for which one is kept unasked. */
const [RETRY_PAUSE, PEER_PAUSE, SHELF_LIFE] = [100, 250, 5000];

export class Download {
  readonly source: Link;
  /** When it began, or last gained a piece. */
  activeAt: number;
  private readonly request: Omit<Want, 'pieces'>;
  private readonly pieces = new Map<number, Uint8Array>();
  private readonly askedAt = new Map<number, number>();
  private count: number | undefined;
  private next = 0;

  constructor(source: Link, subject: Want['subject'], tick: number, now: number) {
    this.source = source;
    this.activeAt = now;
    this.request = { id: ++source.sequence, subject, tick };
  }

  /** The pieces to ask for now, if any. */
  want(now: number): Want | undefined {
    const count = this.count ?? FIRST_PIECES;
    while (this.askedAt.size < WINDOW && this.next < count) this.askedAt.set(this.next++, Number.NEGATIVE_INFINITY);
    // The first and last few are asked for again without waiting for an answer, since all else waits on them.
    const patience = RETRY_PAUSE + (this.askedAt.size > FIRST_PIECES ? 1.25 * this.source.roundTrip : 0);
    const due = [...this.askedAt].filter(([, at]) => now - at > patience);
    const pieces = due.slice(0, MAX_WANTED).map(([index]) => index);
    for (const index of pieces) this.askedAt.set(index, now);
    return pieces.length > 0 ? { ...this.request, pieces } : undefined;
  }

  take({ id, index, count, bytes }: Piece, now: number): void {
    if (id !== this.request.id || count !== (this.count ?? count) || !this.askedAt.delete(index)) return;
    this.count = count;
    for (let beyond = count; beyond < FIRST_PIECES; beyond++) this.askedAt.delete(beyond);
    this.pieces.set(index, bytes);
    this.activeAt = now;
  }

  /** `undefined` until all pieces are here. Empty if the peer had nothing to give, or gave what cannot be read. */
  result(): Uint8Array | undefined {
    if (this.pieces.size !== this.count) return undefined;
    const packed = joinBytes([...this.pieces].sort(([a], [b]) => a - b).map(([, bytes]) => bytes));
    const parts: Uint8Array[] = [];
    let length = 0;
    try {
      for (const part of unpack([packed])) {
        length += part.length;
        if (length > MAX_UNPACKED_BYTES) return new Uint8Array(0);
        parts.push(part);
      }
    } catch (error) {
      if (!(error instanceof CairnError)) throw error;
      return new Uint8Array(0);
    }
    return joinBytes(parts);
  }
}

interface Offer {
  readonly id: number;
  readonly bytes: Uint8Array;
  readonly madeAt: number;
  readonly allowance: Allowance;
  askedAt: number;
}

/** Answers the peers' requests, at a rate that no peer can raise. */
export class Uploads {
  private readonly offers = new Map<number, Offer>();
  private readonly prepare: (want: Want) => Uint8Array | undefined;
  /** How many of each are prepared, for all peers together. A past state takes many steps to rebuild. */
  private readonly preparing = {
    start: new Allowance(4, 2),
    digests: new Allowance(8, 8),
    state: new Allowance(0.5, 8),
  };

  constructor(prepare: (want: Want) => Uint8Array | undefined) {
    this.prepare = prepare;
  }

  isServing(peer: number): boolean {
    return this.offers.has(peer);
  }

  *answer(peer: number, want: Want, now: number): Generator<Piece> {
    const offer = this.offerFor(peer, want, now);
    if (!offer) return;
    offer.askedAt = now;
    const count = Math.ceil(offer.bytes.length / PIECE_LENGTH);
    for (const index of want.pieces) {
      if (index >= count || !offer.allowance.isLeft(now)) continue;
      offer.allowance.spend(1);
      yield {
        id: want.id,
        index,
        count,
        bytes: offer.bytes.subarray(index * PIECE_LENGTH, (index + 1) * PIECE_LENGTH),
      };
    }
  }

  forgetOld(now: number): void {
    for (const [peer, { askedAt }] of this.offers) if (now - askedAt > SHELF_LIFE) this.offers.delete(peer);
  }

  private offerFor(peer: number, want: Want, now: number): Offer | undefined {
    const previous = this.offers.get(peer);
    if (previous?.id === want.id) return previous;
    const preparing = this.preparing[want.subject];
    if (!preparing.isLeft(now) || (previous && now - previous.madeAt < PEER_PAUSE)) return undefined;
    preparing.spend(1);
    const bytes = gzipSync(this.prepare(want) ?? new Uint8Array(0), { level: 1, mtime: 0 });
    const allowance = previous?.allowance ?? new Allowance(PIECES_A_SECOND, WINDOW);
    const offer = { id: want.id, bytes, madeAt: now, askedAt: now, allowance };
    this.offers.set(peer, offer);
    return offer;
  }
}
