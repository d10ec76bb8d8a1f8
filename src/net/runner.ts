// Runs the ticks that are due and allowed, and gives the local player's input to the log.
import type { Codes, InputCodec } from './input-codec.js';
import type { ReporterParts } from './reporter.js';
import type { Roster } from './roster.js';

/** ms of rows that a follower may hold unplayed, to ride out jitter. */
const FOLLOWER_BUFFER = 200;

export class Runner {
  private readonly parts: ReporterParts;
  private readonly codec: InputCodec;
  /** The latest input with the presses of the frames before it, until it has gone into a tick. */
  private unused: Codes | undefined;

  constructor(parts: ReporterParts, codec: InputCodec) {
    this.parts = parts;
    this.codec = codec;
  }

  run(input: Codes): void {
    const { membership, timeline, log, pace } = this.parts;
    const { roster } = membership;
    this.unused = roster && this.unused ? this.codec.keepPresses(this.unused, input) : input;
    timeline.correct();
    if (!roster) {
      const extra = log.known - timeline.tick - pace.ticksIn(FOLLOWER_BUFFER);
      pace.run(0, extra, () => timeline.tick < log.known && timeline.step());
    } else if (membership.hasStarted) {
      const { lead, extra } = this.compareTicks(roster);
      pace.run(lead, extra, () => this.playTick(input));
    }
  }

  /** How far this peer is ahead of the slowest, and how far it must hurry if it is a newcomer whose input is not due. */
  private compareTicks({ since }: Roster): { lead: number; extra: number } {
    const { links, membership, timeline, pace, settings } = this.parts;
    const isNewcomer = timeline.tick + 1 < since[settings.address];
    let [lead, extra] = [0, 0];
    for (const link of links) {
      const { address } = link;
      const fellow = membership.fellowPart(link);
      if (fellow && isNewcomer) extra = Math.max(extra, fellow.tick + pace.ticksIn(link.roundTrip / 2) - timeline.tick);
      if (!fellow || isNewcomer || fellow.tick < since[address]) {
        pace.forget(address);
        continue;
      }
      if (link.isNews) pace.observe(address, timeline.tick - fellow.tick);
      lead = Math.max(lead, pace.leadOver(address, fellow.advantage));
    }
    return { lead, extra };
  }

  private playTick(held: Codes): boolean {
    const { membership, timeline, log, settings } = this.parts;
    const first = log.lastOf(settings.address) + 1;
    const tick = timeline.tick + 1 + settings.inputDelay;
    if (first <= tick) {
      const items = [...new Array(tick - first).fill(this.codec.neutral), this.unused ?? held];
      log.addInputs(settings.address, { first, items });
      this.unused = undefined;
      if (!membership.change) log.complete();
      // A newcomer may have run ticks before it knew that its own input would count in them.
      if (first <= timeline.tick) timeline.correct();
    }
    return timeline.tick < log.known + settings.maxRollback && timeline.step();
  }
}
