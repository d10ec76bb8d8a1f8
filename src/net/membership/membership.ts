// How the members of a roster agree on the next, with no leader.
//
// A member who wants a change stops making rows, and ignores those whom it would drop. Members merge each other's
// changes and pass on the rows that others lack. Once all who are kept report one change and one last row, none of
// them can gain another row, so that tick is the base of the next roster for all. No row that a kept member had is lost.
// Two next rosters can arise only with no member in common. They are rivals, and when they meet one gives way.

import type { Link } from '../protocol/endpoint.js';
import type { MemberPart, Status } from '../protocol/status.js';
import type { InputLog } from '../rollback/input-log.js';
import type { Settings } from '../settings.js';
import { type Change, countOf, createRoster, has, lowestOf, membersOf, only, type Roster } from './roster.js';

/** ms of silence that hold up play. */
const LAPSE = 500;
/** The share of the time between lapses that is taken off their sum. */
const FORGIVENESS = 0.25;
/** Seconds: from a newcomer's admission to its first input, and the least lead by which a rival has played longer. */
const [GRACE, CLEAR_LEAD] = [0.6, 0.5];

interface Attendance {
  heardAt: number;
  /** ms. It adds up, so that a tab which wakes only once a second is dropped too. */
  lapses: number;
}

export class Membership {
  /** Absent while this peer is an outsider. */
  roster: Roster | undefined;
  change: Change | undefined;
  /** Whether all were heard from, or given up on. */
  hasStarted = false;
  /** The last roster that should go on without this peer, and the peer who made it leave. */
  left: Roster | undefined;
  leftFor: Link | undefined;
  /** By slot: the id of the rival roster that the peer has been told to give up. */
  readonly outranked: (number | undefined)[] = [];

  private readonly settings: Settings;
  private readonly log: InputLog;
  private readonly links: readonly Link[];
  private attendance: (Attendance | undefined)[] = [];

  /** `links` has the other players. */
  constructor(settings: Settings, log: InputLog, links: readonly Link[]) {
    this.settings = settings;
    this.log = log;
    this.links = links;
    if (settings.isSpectator) return;
    this.roster = createRoster(0, 0, 0, new Array(settings.players).fill(1));
    log.setRoster(this.roster);
  }

  private get kept(): number {
    return this.change?.keep ?? (this.roster ? membersOf(this.roster) : 0);
  }

  /** What a peer last said, if it is a kept member of the same roster. */
  fellowPart({ address, status }: Link): MemberPart | undefined {
    const isKept = address < this.settings.players && has(this.kept, address);
    return isKept && status?.member?.rosterId === this.roster?.id ? status?.member : undefined;
  }

  isHeldUp(now: number): boolean {
    return this.links.some((link) => has(this.kept, link.address) && this.silenceOf(link, now) > LAPSE);
  }

  review(now: number, elapsed: number, mayStartAlone: boolean): void {
    for (const link of this.links) if (link.isNews && link.status) this.hear(link, link.status, now);
    if (!this.roster) return;
    this.dropSilent(now, elapsed, mayStartAlone);
    if (this.change) this.conclude(this.roster, this.change, now);
    // An answer also brings word of any input that a previous session in this slot gave.
    this.hasStarted ||= this.links.every((link) => this.attendance[link.address] && link.isTwoWay(now));
    if (!this.change) this.log.complete();
  }

  install(roster: Roster, now: number): void {
    this.attendance = roster.since.map((since, player) =>
      since === 0 ? undefined : (this.attendance[player] ?? { heardAt: now, lapses: 0 }),
    );
    this.roster = roster;
    this.change = undefined;
    this.hasStarted = true;
    this.outranked.length = 0;
    this.log.setRoster(roster);
  }

  leave(forPeer?: Link): void {
    this.left = this.roster;
    this.leftFor = forPeer;
    this.roster = this.change = undefined;
    this.attendance = [];
    this.log.setRoster(undefined);
  }

  /** Asks the others to go on without this peer. */
  resign(): void {
    if (this.roster) this.propose(~only(this.settings.address), 0);
  }

  /** Two members have run different inputs, which takes a fault or a lie. The newer one starts over. */
  settleFork(link: Link): void {
    const { address } = this.settings;
    const since = this.roster?.since;
    if (since && (since[address] - since[link.address] || address - link.address) > 0) this.leave(link);
  }

  private hear(link: Link, { member, outsider, known }: Status, now: number): void {
    const { roster, kept } = this;
    if (!roster) return;
    const { address } = this.settings;
    const theirs = member?.roster;
    if (!has(membersOf(roster), link.address)) {
      if (outsider?.asks === roster.id) this.propose(kept, only(link.address));
      if (theirs && !member.change && !this.change && link.isTwoWay(now)) this.meetRival(link, roster, theirs, known);
      return;
    }
    if (!has(kept, link.address)) return;
    if (outsider?.left === roster.id) this.propose(~only(link.address), 0);
    if (theirs && theirs.id !== roster.id && theirs.epoch >= roster.epoch) {
      const isNext = this.change && theirs.parent === roster.id && theirs.base === this.log.known;
      if (theirs.since[address] === 0) this.bePutOut(link, membersOf(theirs), known);
      else if (isNext) this.install(theirs, now);
      else if (!this.hasStarted) this.leave(link);
    }
    const part = this.fellowPart(link);
    if (part) this.hearFellow(link, part, known, now);
  }

  private hearFellow(link: Link, { ack, change, inputs, rows }: MemberPart, known: number, now: number): void {
    const { log, settings } = this;
    // Input that this session never gave is that of a previous session in its slot.
    if (ack > log.lastOf(settings.address)) {
      this.leave(link);
    } else if (change && !has(change.keep, settings.address)) {
      this.bePutOut(link, change.keep, known);
    } else {
      this.attendance[link.address] = { heardAt: now, lapses: this.attendance[link.address]?.lapses ?? 0 };
      if (inputs) log.addInputs(link.address, inputs);
      if (change) this.propose(change.keep, change.admit);
      const outcome = rows && log.addRows(rows, log.lastOf(settings.address));
      if (outcome === 'forked') this.settleFork(link);
      // A newcomer who lacks rows that the rest may no longer have would hold up the change for ever.
      if (outcome === 'apart' && change) this.leave(link);
    }
  }

  /** A member goes on with the players `side`, of whom this peer is none. */
  private bePutOut(link: Link, side: number, known: number): void {
    const isOutnumbered = countOf(this.kept & ~side) <= countOf(side);
    if (!this.hasStarted || isOutnumbered || this.isClearlyBehind(known)) this.leave(link);
    else this.propose(~only(link.address), 0);
  }

  /** More players win. On a tie the side with the lowest slot judges, since the two see each other's ticks late. */
  private meetRival(link: Link, own: Roster, rival: Roster, known: number): void {
    const [ours, theirs] = [membersOf(own), membersOf(rival)];
    const surplus = countOf(ours) - countOf(theirs);
    if ((ours & theirs) !== 0 || surplus > 0 || this.outranked[link.address] === rival.id) return;
    if (surplus < 0 || link.status?.member?.outranks === own.id) this.leave(link);
    else if (lowestOf(ours) > lowestOf(theirs)) return;
    else if (this.isClearlyBehind(known)) this.leave(link);
    else this.outranked[link.address] = rival.id;
  }

  private isClearlyBehind(known: number): boolean {
    return known - this.log.known > CLEAR_LEAD * this.settings.tickRate;
  }

  private silenceOf({ address }: Link, now: number): number {
    return now - (this.attendance[address]?.heardAt ?? now);
  }

  private dropSilent(now: number, elapsed: number, mayStartAlone: boolean): void {
    const { timeout, startTimeout } = this.settings;
    let [overdue, quiet] = [0, 0];
    for (const link of this.links) {
      if (!has(this.kept, link.address)) continue;
      const attendance = this.attendance[link.address];
      const silence = this.silenceOf(link, now);
      if (attendance)
        attendance.lapses = Math.max(attendance.lapses + elapsed * (silence > LAPSE ? 1 : -FORGIVENESS), 0);
      const isOverdue = attendance
        ? Math.max(silence, attendance.lapses) > timeout
        : mayStartAlone && now >= startTimeout;
      if (isOverdue) overdue |= only(link.address);
      if (silence > timeout / 2) quiet |= only(link.address);
    }
    // All go at once, or a peer who has gone deaf would have the others drop each other one by one.
    if (overdue !== 0) this.propose(~(overdue | quiet), 0);
  }

  private propose(keep: number, admit: number): void {
    const members = this.roster ? membersOf(this.roster) : 0;
    this.change = { keep: this.kept & keep, admit: ((this.change?.admit ?? 0) | admit) & ~members };
  }

  private conclude(roster: Roster, { keep, admit }: Change, now: number): void {
    const base = this.log.known;
    const agrees = (link: Link): boolean => {
      const change = this.fellowPart(link)?.change;
      return change?.keep === keep && change.admit === admit && link.status?.known === base;
    };
    if (!this.links.every((link) => !has(keep, link.address) || agrees(link))) return;
    const firstInput = base + Math.ceil(GRACE * this.settings.tickRate);
    const since = roster.since.map((tick, player) => (has(keep, player) ? tick : has(admit, player) ? firstInput : 0));
    this.install(createRoster(roster.id, roster.epoch + 1, base, since), now);
  }
}
