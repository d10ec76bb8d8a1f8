// Compares what peers claim of their confirmed ticks with this peer's own.
import type { Claim } from './status.js';
import type { Timeline } from './timeline.js';

const MAX_WAITING = 64;

/** Different inputs are a fork, which rejoining mends. Only different states from the same inputs are a desync. */
export interface Finding {
  readonly kind: 'fork' | 'desync';
  readonly tick: number;
}

export class Audit {
  private readonly timeline: Timeline;
  /** By peer: claims of ticks not yet confirmed here, and the last tick that agreed. */
  private readonly waiting = new Map<number, Claim[]>();
  private readonly agreed = new Map<number, number>();

  constructor(timeline: Timeline) {
    this.timeline = timeline;
  }

  /** Takes a peer's latest claim, and compares all of its claims that can be by now. */
  check(peer: number, latest: Claim): Finding | undefined {
    const claims = this.waiting.get(peer) ?? [];
    this.waiting.set(peer, claims);
    if (claims.length < MAX_WAITING && latest.tick !== claims.at(-1)?.tick) claims.push(latest);
    while (claims.length > 0 && claims[0].tick <= this.timeline.confirmed) {
      const { tick, inputs, states } = claims.shift() as Claim;
      const own = this.timeline.claimAt(tick);
      if (!own) continue;
      if (own.inputs !== inputs) return { kind: 'fork', tick };
      if (own.states !== states) return { kind: 'desync', tick };
      this.agreed.set(peer, tick);
    }
    return undefined;
  }

  /** Drops the claims of a peer who no longer shares this timeline. */
  dismiss(peer: number): void {
    this.waiting.delete(peer);
  }

  agreedWith(peer: number): number | undefined {
    return this.agreed.get(peer);
  }

  /** The last tick that is known to be part of a peer's history too, or else of anyone's. */
  sharedWith(peer: number): number {
    return this.agreed.get(peer) ?? Math.max(0, ...this.agreed.values());
  }

  reset(): void {
    this.waiting.clear();
    this.agreed.clear();
  }
}
