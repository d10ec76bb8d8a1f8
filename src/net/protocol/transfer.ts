// Moves bytes that are too many for a packet. The receiver asks for each fragment until it has it.
import { gzipSync } from 'fflate';
import { CairnError } from '../../errors.js';
import { joinBytes, unpack } from '../../replay/gzip.js';
import { type Link, TokenBucket } from './link.js';
import { FRAGMENT_LENGTH, type Fragment, MAX_FRAGMENTS } from './packet.js';
import { type DownloadRequest, MAX_WANTED } from './status.js';

/** Fragments: asked for before their number is known, and on their way at one time. */
const [FIRST_FRAGMENTS, WINDOW] = [8, 128];
const FRAGMENTS_A_SECOND = 400;
/** ms: before a fragment is asked for again, and for which a download is kept unasked. */
const [RETRY_PAUSE, SHELF_LIFE] = [100, 5000];
/** ms: between two starts that are prepared, and for which one is given to all who ask. */
const [START_PAUSE, START_LIFE] = [250, 1000];

export class Download {
  readonly source: Link;
  /** When it began, or last gained a fragment. */
  activeAt: number;
  private readonly request: Omit<DownloadRequest, 'fragments'>;
  private readonly fragments = new Map<number, Uint8Array>();
  private readonly askedAt = new Map<number, number>();
  private count: number | undefined;
  private next = 0;
  private readonly maxBytes: number;

  constructor(
    source: Link,
    subject: DownloadRequest['subject'],
    tick: number,
    now: number,
    maxBytes = MAX_FRAGMENTS * FRAGMENT_LENGTH,
  ) {
    this.source = source;
    this.maxBytes = maxBytes;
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
    if (count * FRAGMENT_LENGTH > this.maxBytes) return;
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
        if (length > this.maxBytes) return new Uint8Array(0);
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
  askedAt: number;
}

/** What a peer may still ask for: fragments, and downloads that are prepared for it. */
interface Allowance {
  readonly fragments: TokenBucket;
  readonly downloads: TokenBucket;
}

/** What the downloads are made from. */
export interface UploadSource {
  /** The tick of a start that is prepared now. */
  readonly startTick: () => number;
  readonly prepare: (want: DownloadRequest) => Uint8Array | undefined;
}

/** Answers the peers' requests, at a rate that no peer can raise, or use up for the others. */
export class Uploads {
  private readonly source: UploadSource;
  private readonly offers = new Map<number, Offer>();
  private readonly allowances = new Map<number, Allowance>();
  /** For all peers together. A past state takes many steps to rebuild. */
  private readonly states = new TokenBucket(1, 8);
  private start: { tick: number; madeAt: number; bytes: Uint8Array } | undefined;

  constructor(source: UploadSource) {
    this.source = source;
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
      if (index >= count || !this.allowanceOf(peer).fragments.take(now)) continue;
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
    if (this.start && now - this.start.madeAt > START_LIFE) this.start = undefined;
  }

  private allowanceOf(peer: number): Allowance {
    const allowance = this.allowances.get(peer) ?? {
      fragments: new TokenBucket(FRAGMENTS_A_SECOND, WINDOW),
      downloads: new TokenBucket(0.5, 4),
    };
    this.allowances.set(peer, allowance);
    return allowance;
  }

  private offerFor(peer: number, want: DownloadRequest, now: number): Offer | undefined {
    const previous = this.offers.get(peer);
    if (previous?.id === want.id) return previous;
    const bytes = this.bytesFor(this.allowanceOf(peer).downloads, want, now);
    if (!bytes) return undefined;
    const offer = { id: want.id, bytes, askedAt: now };
    this.offers.set(peer, offer);
    return offer;
  }

  private bytesFor(downloads: TokenBucket, want: DownloadRequest, now: number): Uint8Array | undefined {
    const pack = (): Uint8Array => gzipSync(this.source.prepare(want) ?? new Uint8Array(0), { level: 1, mtime: 0 });
    if (want.subject !== 'start') {
      const isAllowed = downloads.isLeft(now) && (want.subject !== 'state' || this.states.take(now));
      return isAllowed && downloads.take(now) ? pack() : undefined;
    }
    const [{ start }, tick] = [this, this.source.startTick()];
    if (start && start.tick >= want.tick) return start.bytes;
    if (tick < want.tick || (start && now - start.madeAt < START_PAUSE) || !downloads.take(now)) return undefined;
    this.start = { tick, madeAt: now, bytes: pack() };
    return this.start.bytes;
  }
}
