// Moves bytes that are too many for a packet. The receiver asks for each fragment until it has it.
import { gzipSync } from 'fflate';
import { CairnError } from '../../errors.js';
import { joinBytes, unpack } from '../../replay/gzip.js';
import { type Link, TokenBucket } from './endpoint.js';
import { FRAGMENT_LENGTH, type Fragment, MAX_FRAGMENTS } from './packet.js';
import { type DownloadRequest, MAX_WANTED } from './status.js';

/** Fragments: asked for before their number is known, and on their way at one time. */
const [FIRST_FRAGMENTS, WINDOW] = [8, 128];
const FRAGMENTS_A_SECOND = 400;
const MAX_UNPACKED_BYTES = MAX_FRAGMENTS * FRAGMENT_LENGTH;
/** ms: before a fragment is asked for again, between downloads prepared for one peer, and for which one is kept unasked. */
const [RETRY_PAUSE, PEER_PAUSE, SHELF_LIFE] = [100, 250, 5000];

export class Download {
  readonly source: Link;
  /** When it began, or last gained a fragment. */
  activeAt: number;
  private readonly request: Omit<DownloadRequest, 'fragments'>;
  private readonly fragments = new Map<number, Uint8Array>();
  private readonly askedAt = new Map<number, number>();
  private count: number | undefined;
  private next = 0;

  constructor(source: Link, subject: DownloadRequest['subject'], tick: number, now: number) {
    this.source = source;
    this.activeAt = now;
    this.request = { id: ++source.sequence, subject, tick };
  }

  /** The fragments to ask for now, if any. */
  want(now: number): DownloadRequest | undefined {
    const count = this.count ?? FIRST_FRAGMENTS;
    while (this.askedAt.size < WINDOW && this.next < count) this.askedAt.set(this.next++, Number.NEGATIVE_INFINITY);
    // The first and last few are asked for again without waiting for an answer, since all else waits on them.
    const patience = RETRY_PAUSE + (this.askedAt.size > FIRST_FRAGMENTS ? 1.25 * this.source.roundTrip : 0);
    const due = [...this.askedAt].filter(([, at]) => now - at > patience);
    const fragments = due.slice(0, MAX_WANTED).map(([index]) => index);
    for (const index of fragments) this.askedAt.set(index, now);
    return fragments.length > 0 ? { ...this.request, fragments } : undefined;
  }

  take({ id, index, count, bytes }: Fragment, now: number): void {
    if (id !== this.request.id || count !== (this.count ?? count) || !this.askedAt.delete(index)) return;
    this.count = count;
    for (let beyond = count; beyond < FIRST_FRAGMENTS; beyond++) this.askedAt.delete(beyond);
    this.fragments.set(index, bytes);
    this.activeAt = now;
  }

  /** `undefined` until all fragments are here. Empty if the peer had nothing to give, or gave what cannot be read. */
  result(): Uint8Array | undefined {
    if (this.fragments.size !== this.count) return undefined;
    const packed = joinBytes([...this.fragments].sort(([a], [b]) => a - b).map(([, bytes]) => bytes));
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
  readonly allowance: TokenBucket;
  askedAt: number;
}

/** Answers the peers' requests, at a rate that no peer can raise. */
export class Uploads {
  private readonly offers = new Map<number, Offer>();
  private readonly prepare: (want: DownloadRequest) => Uint8Array | undefined;
  /** How many of each are prepared, for all peers together. A past state takes many steps to rebuild. */
  private readonly preparing = {
    start: new TokenBucket(4, 2),
    digests: new TokenBucket(8, 8),
    state: new TokenBucket(0.5, 8),
  };

  constructor(prepare: (want: DownloadRequest) => Uint8Array | undefined) {
    this.prepare = prepare;
  }

  isServing(peer: number): boolean {
    return this.offers.has(peer);
  }

  *answer(peer: number, want: DownloadRequest, now: number): Generator<Fragment> {
    const offer = this.offerFor(peer, want, now);
    if (!offer) return;
    offer.askedAt = now;
    const count = Math.ceil(offer.bytes.length / FRAGMENT_LENGTH);
    for (const index of want.fragments) {
      if (index >= count || !offer.allowance.isLeft(now)) continue;
      offer.allowance.spend(1);
      yield {
        id: want.id,
        index,
        count,
        bytes: offer.bytes.subarray(index * FRAGMENT_LENGTH, (index + 1) * FRAGMENT_LENGTH),
      };
    }
  }

  forgetOld(now: number): void {
    for (const [peer, { askedAt }] of this.offers) if (now - askedAt > SHELF_LIFE) this.offers.delete(peer);
  }

  private offerFor(peer: number, want: DownloadRequest, now: number): Offer | undefined {
    const previous = this.offers.get(peer);
    if (previous?.id === want.id) return previous;
    const preparing = this.preparing[want.subject];
    if (!preparing.isLeft(now) || (previous && now - previous.madeAt < PEER_PAUSE)) return undefined;
    preparing.spend(1);
    const bytes = gzipSync(this.prepare(want) ?? new Uint8Array(0), { level: 1, mtime: 0 });
    const allowance = previous?.allowance ?? new TokenBucket(FRAGMENTS_A_SECOND, WINDOW);
    const offer = { id: want.id, bytes, madeAt: now, askedAt: now, allowance };
    this.offers.set(peer, offer);
    return offer;
  }
}
