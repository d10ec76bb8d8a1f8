// A session's part in a match that has a host. It confirms a tick only when its own state is the host's, so that not
// even a desync undoes one. `update` reads from top to bottom.
import { type Core, FAREWELLS, type Hearer, LINGER, type Role } from '../core.js';
import type { DesyncReport, PeerInfo, SessionStatus } from '../notices.js';
import { bytesIn, type Codes, holding, type InputRow, type Move } from '../protocol/input-codec.js';
import { type Link, NEVER, TokenBucket } from '../protocol/link.js';
import { type DownloadRequest, type GuestPart, runOf } from '../protocol/status.js';
import type { Feed, HostedTick } from '../protocol/status-codec.js';
import type { Download } from '../protocol/transfer.js';
import { CatchUp, FAR, NEAR } from '../rollback/catch-up.js';
import { Controls, Outbox } from '../rollback/controls.js';
import { DesyncDiagnosis } from '../rollback/desync.js';
import { HISTORY } from '../rollback/input-log.js';
import { MAX_PACKET_BYTES } from '../transport/transport.js';
import { HostClock } from './host-clock.js';

/** ms: between statuses that have no new input, and without a tick before the session says that it waits. */
const [STATUS_PAUSE, LAPSE] = [50, 500];
/** ms after a snapshot, in which a session that is behind runs the ticks and takes no other. */
const SNAPSHOT_REST = 30_000;
/** ms after the host's farewell, in which ticks that it has overtaken may still come. */
const FAREWELL_WAIT = 1000;
/** The most inputs and actions that a packet repeats. */
const [MAX_INPUTS, MAX_ACTIONS] = [16, 64];
/** Bytes a second of actions, repeats included. */
const ACTION_RATE = 16_000;

export class Guest implements Role, Hearer {
  readonly outbox = new Outbox();
  peers: PeerInfo[];
  alpha = 0;
  private readonly core: Core;
  private readonly link: Link;
  private readonly clock: HostClock;
  private readonly controls: Controls;
  private readonly catchUp: CatchUp;
  /** The host's ticks that are not confirmed here yet. Those past the log's last wait for a gap to be filled. */
  private readonly ticks = new Map<number, HostedTick>();
  /** The own inputs, without a gap up to `lastInput`, that the host may not have or has not run. */
  private readonly inputs = new Map<number, Move>();
  private lastInput = 0;
  private readonly actionBytes = new TokenBucket(ACTION_RATE, ACTION_RATE);
  private hostSession: number | undefined;
  /** The host's tick when it was first heard. A player who is in the ticks before was another session. */
  private arrivalTick = 0;
  private diagnosis: DesyncDiagnosis | undefined;
  private fedAt = 0;
  private jumpedAt = NEVER;

  constructor(core: Core) {
    this.core = core;
    this.link = core.endpoint.sought[0];
    this.clock = new HostClock(core, this.link);
    this.controls = new Controls(core.codec);
    this.catchUp = new CatchUp(core.log, core.timeline);
    this.peers = core.timeline.isPresent.map((_, player) => ({
      player,
      presence: 'absent',
      roundTrip: 0,
      ticksBehind: 0,
    }));
    core.timeline.guess = (tick) => this.guess(tick);
  }

  get status(): SessionStatus {
    const { endpoint, log, timeline, settings, now } = this.core;
    const { status, isForeign } = this.link;
    if (endpoint.isRefused || isForeign) return 'refused';
    if (status?.host?.isKicked) return 'kicked';
    if (this.lastTick !== undefined) {
      const isStuck = this.isStalled || (timeline.confirmed === log.final && !this.ticks.has(log.final + 1));
      const isOver = timeline.confirmed >= this.lastTick || (isStuck && now - this.link.heardAt > FAREWELL_WAIT);
      return isOver ? 'closed' : 'waiting';
    }
    if (!status?.known) return 'connecting';
    if (now - this.link.heardAt > LAPSE) return 'waiting';
    if (this.isStalled || log.final === log.start || timeline.confirmed < this.arrivalTick) return 'joining';
    if (now - this.fedAt > LAPSE) return 'waiting';
    return settings.isSpectator || timeline.isPresent[settings.address] ? 'running' : 'joining';
  }

  update(time: number, input: Codes): DesyncReport | undefined {
    const { core, link } = this;
    core.receive(time, this);
    const findings = this.diagnose();
    if (this.isWelcome) {
      this.clock.review();
      this.follow();
    }
    this.give(input);
    if (!this.isStalled) this.run();
    core.endpoint.greet(link, core.now);
    const want = this.downloadFrom()?.want(core.now);
    if (want || this.lastInput > link.sentInput || core.now - link.sentAt >= STATUS_PAUSE) this.send(want);
    const [tick, lastTick] = [core.timeline.confirmed, this.lastTick ?? 0];
    if (tick < lastTick && this.status === 'closed') core.notify('unfinished', Object.freeze({ tick, lastTick }));
    return findings;
  }

  /** The last actions go with the farewell. */
  close(): void {
    if (this.inputs.size > 0) this.outbox.schedule(this.lastInput);
    for (let count = 0; count < FAREWELLS; count++) this.send();
  }

  hear({ session, status }: Link): void {
    // A host that has started again has another match, even if it is the same so far.
    if (this.core.log.final === 0 && session !== this.hostSession) {
      this.hostSession = session;
      this.arrivalTick = status?.known ?? 0;
      this.ticks.clear();
      this.catchUp.cancel();
    } else if (session !== this.hostSession) {
      this.core.disown(this.link);
    }
    if (status?.host?.peers) this.peers = [...status.host.peers];
  }

  takeFeed({ session, first, items }: Feed): void {
    const { log } = this.core;
    if (session !== this.hostSession || this.isStalled) return;
    for (const [index, item] of items.entries())
      if (first + index > log.final && first + index < log.final + HISTORY) this.ticks.set(first + index, item);
    this.extendLog();
  }

  downloadFrom(): Download | undefined {
    return (this.diagnosis ?? this.catchUp).download;
  }

  /** The tick at which the host has closed, once its farewell has come. */
  private get lastTick(): number | undefined {
    const { status } = this.link;
    return status?.isClosed ? status.checksums.tick : undefined;
  }

  private get isStalled(): boolean {
    return this.diagnosis !== undefined || this.catchUp.isNeeded;
  }

  /** A session that updates too seldom to keep up asks for nothing. */
  private get isWelcome(): boolean {
    const { link, core } = this;
    return !link.isForeign && !link.status?.host?.isKicked && link.isTwoWay(core.now) && !core.timeSync.isThrottled;
  }

  private extendLog(): void {
    const { log, now } = this.core;
    for (let next = this.ticks.get(log.final + 1); next && !log.isFull; next = this.ticks.get(log.final + 1)) {
      log.append(next.row);
      this.fedAt = now;
    }
  }

  private follow(): void {
    const { log, settings, now } = this.core;
    const behind = (this.link.status?.known ?? 0) - log.played;
    const limit = now - this.jumpedAt > SNAPSHOT_REST ? FAR * settings.tickRate : HISTORY / 2;
    if (this.diagnosis) return;
    if (behind > limit) this.catchUp.isNeeded = true;
    if (!this.catchUp.review(this.link, now)) return;
    this.jumpedAt = this.fedAt = now;
    this.ticks.clear();
  }

  /** Gives an input to each tick that has come due. One who is playing goes on doing so through a resynchronisation. */
  private give(input: Codes): void {
    const { log, timeline, settings, timeSync } = this.core;
    const { controls, outbox, inputs, link } = this;
    const due = Math.floor(this.clock.time);
    const isNear = log.played > 0 && due - this.clock.delay - timeline.tick <= NEAR * settings.tickRate;
    controls.set(input);
    outbox.settle(log.actionCounts[settings.address]);
    if (settings.isSpectator || !this.isWelcome || !(isNear || timeline.isPresent[settings.address])) {
      controls.forgetPresses();
      inputs.clear();
      return;
    }
    outbox.first ??= link.status?.host?.actionCount;
    if (due - this.lastInput > timeSync.slice) {
      inputs.clear();
      this.lastInput = due - 1;
    }
    while (this.lastInput < due) {
      inputs.set(++this.lastInput, holding(controls.take()));
      outbox.schedule(this.lastInput);
    }
    const done = Math.min(Math.max(log.final, due - HISTORY / 4), this.lastInput - MAX_INPUTS);
    for (const tick of inputs.keys()) if (tick <= done) inputs.delete(tick);
  }

  private run(): void {
    const { log, timeline, timeSync, settings } = this.core;
    const { time, delay } = this.clock;
    this.extendLog();
    // Before the first row there is nothing to guess from.
    const canGuess = !settings.isSpectator && log.final > log.start && this.isWelcome;
    const limit = Math.min(
      log.final + (canGuess ? settings.maxRollback : 0),
      this.lastTick ?? Number.POSITIVE_INFINITY,
    );
    const due = this.isWelcome ? Math.max(Math.floor(time - delay), log.final - timeSync.slice) : log.final;
    timeline.correct(this.link.status?.isClosed || this.link.status?.host?.isKicked ? limit : undefined);
    for (let left = timeSync.slice; left > 0 && timeline.tick < Math.min(due, limit) && timeline.step(); ) left--;
    this.alpha = Math.min(Math.max(time - delay - timeline.tick, 0), 1);
    const isSame = timeline.confirm(
      (tick, digest) => this.ticks.get(tick)?.states === digest && this.ticks.delete(tick),
    );
    timeline.forgetBefore(timeline.confirmed);
    if (isSame) return;
    this.diagnosis = new DesyncDiagnosis(timeline, this.link, timeline.confirmed + 1, this.core.now, true);
    timeline.ledger.cancelAll();
  }

  /** The others hold what they held. An own action that has missed its tick is expected in the next. */
  private guess(tick: number): InputRow {
    const { log, settings } = this.core;
    return log.rowAt(log.final).map((last, player) => {
      const held = last && (last.actions.length > 0 ? holding(last.codes) : last);
      const own = player === settings.address ? (this.inputs.get(tick) ?? held) : null;
      if (!own) return held;
      const due = this.outbox.timed
        .slice(0, MAX_ACTIONS)
        .filter((action) => Math.max(action.tick, log.final + 1) === tick);
      return { codes: own.codes, actions: due.map(({ bytes }) => bytes) };
    });
  }

  /** Gives the evidence once the host has its own, since a listener may close the session, and then resynchronises. */
  private diagnose(): DesyncReport | undefined {
    const { diagnosis, link } = this;
    if (!diagnosis) return undefined;
    const { now } = this.core;
    diagnosis.review(now);
    const theirs = link.status?.alarm;
    const isHostDone = theirs?.tick === diagnosis.alarm.tick && theirs.hasEvidence;
    if (diagnosis.download || (!isHostDone && now - diagnosis.endedAt < LINGER + 2 * link.roundTrip)) return undefined;
    this.diagnosis = undefined;
    this.catchUp.isNeeded = true;
    return diagnosis.report(() => this.core.replay());
  }

  private send(want?: DownloadRequest): void {
    const guest = { follows: this.isWelcome && !this.isStalled, lacks: this.endOfGap(), ...this.unacknowledged() };
    this.link.sentInput = this.lastInput;
    this.core.send(this.link, { guest, want, alarm: this.diagnosis?.alarm });
  }

  private endOfGap(): number | undefined {
    const { final } = this.core.log;
    const beyond = [...this.ticks.keys()].filter((tick) => tick > final);
    return beyond.length > 0 && !this.ticks.has(final + 1) ? Math.min(...beyond) - 1 : undefined;
  }

  private unacknowledged(): Pick<GuestPart, 'inputs' | 'actions'> {
    const { inputs, outbox, lastInput } = this;
    const host = this.link.status?.host;
    if (!host || inputs.size === 0 || outbox.first === undefined) return {};
    const firstInput = Math.max(host.ack, lastInput - Math.min(inputs.size, MAX_INPUTS)) + 1;
    const skipped = Math.max(host.actionCount - outbox.first, 0);
    const items = outbox.timed.slice(skipped, skipped + MAX_ACTIONS);
    const cost = Math.min(
      bytesIn(items.map(({ bytes }) => bytes)),
      Math.max(items[0]?.bytes.length ?? 0, MAX_PACKET_BYTES),
    );
    const mayAct = items.length > 0 && (this.core.isClosed || this.actionBytes.take(this.core.now, cost));
    return {
      inputs: firstInput <= lastInput ? runOf(firstInput, lastInput, (tick) => inputs.get(tick) as Move) : undefined,
      actions: mayAct ? { first: outbox.first + skipped, items } : undefined,
    };
  }
}
