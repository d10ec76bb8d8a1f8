// Who plays, and which ticks are final, when there is no host.
//
// A tick is final once every member of the roster has said that it has all the tick's inputs. A member who takes part in
// choosing the next roster says so of no later tick, and the next roster starts from the least that its members had
// said. So it holds every tick that anyone took as final. A quorum chooses it, so there is only one.
import type { Core } from '../core.js';
import { type Link, NEVER } from '../protocol/link.js';
import type { MemberPart } from '../protocol/status.js';
import { Attendance, LAPSE, lagLimit } from './attendance.js';
import { Election } from './election.js';
import { countOf, createRoster, has, membersOf, only, type Roster } from './roster.js';
import { Streams } from './streams.js';

/** Seconds from a newcomer's admission to its first input. */
const GRACE = 0.6;
/** ms, besides round trips: between the turns of two members to lead, and for a leader to finish. */
const [TURN, TERM] = [100, 300];
/** ms of a session in which a match that it starts without some confirms nothing, so that it can give way to theirs. */
const PROBATION = 1000;
/** The share of the lag limit under which a player is let in, so that one near it does not come and go. */
const ADMISSION = 0.7;

export class Membership {
  readonly streams: Streams;
  /** Absent while this peer is an outsider. */
  roster: Roster | undefined;
  election: Election | undefined;
  /** The id of the last roster that went on, or should go on, without this peer. */
  left: number | undefined;

  private readonly core: Core;
  private readonly links: readonly Link[];
  /** The ids of the rosters that this peer has been in. It has forgotten its votes there, so it never goes back. */
  private readonly past = new Set<number>();
  /** By slot: each other member's record, and the `known` that it has given under this roster. */
  private attendance: (Attendance | undefined)[] = [];
  private acks: number[] = [];
  /** When this member is to lead, and when it last had no quorum in reach. */
  private leadAt: number | undefined;
  private strandedAt = NEVER;

  constructor(core: Core) {
    this.core = core;
    this.links = core.endpoint.sought;
    this.streams = new Streams(core.log, core.codec.neutral);
  }

  /** What a peer last said, if it takes part in the same roster. */
  fellowPart({ address, status, isForeign }: Link): MemberPart | undefined {
    const { roster, election } = this;
    if (!roster?.since[address] || isForeign || has(election?.departed ?? 0, address)) return undefined;
    return status?.member?.rosterId === roster.id ? status.member : undefined;
  }

  isLapsing(player: number): boolean {
    return this.attendance[player]?.isLapsing === true;
  }

  isSuspect(player: number): boolean {
    return this.attendance[player]?.isSuspect === true;
  }

  /** Whether a link is quick enough to play over. */
  isQuick(link: Link): boolean {
    return link.isTwoWay(this.core.now) && link.roundTrip < ADMISSION * lagLimit(this.core.settings);
  }

  /** Takes each status as it comes, since a later one may be of the peer's next session. */
  hear(link: Link): void {
    if (link.roster && !link.isForeign && link.roster.id !== this.roster?.id) this.learn(link, link.roster);
    const { roster, election, streams } = this;
    const { address, status } = link;
    if (!roster?.since[address] || !election || !status) return;
    // Two newcomers may each have missed the other's introduction.
    if (status.member?.rosterId === roster.id) link.identify(roster.sessions[address]);
    const part = this.fellowPart(link);
    if (part && !(link.isGone && !status.isClosed)) {
      (this.attendance[address] as Attendance).heardAt = this.core.now;
      this.acks[address] = status.known;
      if (part.inputs) streams.add(address, part.inputs);
      if (part.rows) this.core.log.addRows(part.rows, roster.base);
      if (part.vote && election.hear(address, part.vote)) this.leadAt = this.core.now + this.waitFor(TERM, 4, 1);
      if (election.vote) streams.freeze();
    }
    const isReplaced = link.session !== undefined && link.session !== roster.sessions[address];
    if (isReplaced || status.outsider?.left === roster.id) election.depart(address, false);
    else if (this.hasOutlived(link, roster)) this.leave();
    // One who gave warning, and then lost its connection, may have gone on before it could say so.
    else if (status.isClosed || (link.isGone && !status.member?.warns)) election.depart(address, true);
  }

  /** Whether a member has since been in a later roster, and is out of that one too. */
  private hasOutlived({ address, status }: Link, { base }: Roster): boolean {
    if (status?.outsider?.left === undefined) return false;
    return this.acks[address] !== undefined || status.checksums.tick > Math.max(this.streams.known, base);
  }

  review(): void {
    const { roster, election, core } = this;
    if (!roster || !election) return;
    for (const link of this.links) {
      const isStuck = core.log.final >= roster.base && (this.acks[link.address] ?? roster.base) < roster.base;
      this.attendance[link.address]?.review(link, core.now, core.timeSync.elapsed, isStuck);
    }
    const doubted = this.maskOf((link) => link.isDoubted);
    this.campaign(roster, election, doubted);
    const next = election.outcome(doubted);
    if (next && this.isFor(next)) this.install(next);
    else if (next) this.leave();
    this.finalize();
  }

  /** Makes final the ticks that every member has. */
  finalize(): void {
    const { streams, roster } = this;
    if (roster?.epoch === 0 && roster.since.includes(0) && this.core.now < PROBATION) return;
    const acks = this.links.map(({ address }) =>
      this.attendance[address] ? (this.acks[address] ?? 0) : streams.known,
    );
    streams.finalize(Math.min(...acks));
  }

  /** Starts a match with these players. */
  found(others: readonly Link[]): void {
    const since = new Array(this.core.settings.players).fill(0);
    const sessions = [...since];
    for (const { address, session } of [...others, { address: this.core.settings.address, session: this.core.id }])
      [since[address], sessions[address]] = [1, session];
    this.install(createRoster({ parent: this.left ?? 0, epoch: 0, base: 0, since, sessions }));
  }

  /** A peer is a member of another roster. */
  private learn(link: Link, theirs: Roster): void {
    const { roster } = this;
    const { log, settings } = this.core;
    if (theirs.base < log.final) return;
    if (!roster) {
      if (this.isFor(theirs) && theirs.since[settings.address] > theirs.base) this.install(theirs);
    } else if (theirs.parent === roster.id && theirs.epoch > roster.epoch && this.isFor(theirs)) {
      this.install(theirs);
    } else if (this.givesWay(link, roster, theirs)) {
      this.leave();
    }
  }

  /** To a later roster of the same match; or, with nothing to lose, to a match that was started at the same time. */
  private givesWay(link: Link, own: Roster, theirs: Roster): boolean {
    const { log } = this.core;
    const { checksums, introduction } = link.status ?? {};
    if (own.parent === theirs.id) return false;
    const [ours, others] = [membersOf(own), membersOf(theirs)];
    if (log.final === 0)
      return (checksums?.tick || theirs.epoch - own.epoch || countOf(others) - countOf(ours) || ours - others) > 0;
    const isKin = own.sessions[link.address] === link.session || (introduction?.vouches ?? 0) >= log.played;
    return isKin && theirs.epoch > own.epoch;
  }

  private isFor(roster: Roster): boolean {
    const { settings, id, log } = this.core;
    const { address } = settings;
    return (
      roster.since[address] > 0 &&
      roster.sessions[address] === id &&
      roster.base >= log.final &&
      !this.past.has(roster.id)
    );
  }

  private install(roster: Roster): void {
    const { settings, now } = this.core;
    this.streams.finalize(roster.base);
    this.streams.setRoster(roster);
    this.attendance = roster.since.map((since, player) =>
      since === 0 || player === settings.address
        ? undefined
        : (this.attendance[player] ?? new Attendance(settings, now)),
    );
    this.past.add(roster.id);
    this.roster = roster;
    this.election = new Election(roster, settings.address);
    this.acks = [];
    this.leadAt = undefined;
    for (const link of this.links)
      if (link.isGone && link.session === roster.sessions[link.address])
        this.election.depart(link.address, link.status?.member?.rosterId !== roster.id);
  }

  private leave(): void {
    this.left = this.roster?.id;
    this.roster = this.election = undefined;
    this.attendance = [];
    this.streams.setRoster(undefined);
  }

  /** Leads an election if the roster should change and it is this member's turn. */
  private campaign(roster: Roster, election: Election, doubted: number): void {
    const { now, settings } = this.core;
    const members = membersOf(roster);
    const inReach =
      only(settings.address) | this.maskOf((link) => this.fellowPart(link) !== undefined && link.isTwoWay(now));
    // All go at once, so that those who were cut off together are not waited for one by one.
    const isAnyOverdue = this.attendance.some((record) => record?.isOverdue);
    const suspects = this.maskOf(({ address }) => isAnyOverdue && this.isLapsing(address) && this.isSuspect(address));
    const staying = members & ~election.departed;
    // If those who lag are needed for a quorum, it is this peer who is slow.
    const keep = staying & ~(election.isQuorum(staying & ~suspects, doubted) ? suspects : suspects & ~inReach);
    const askers = this.links.filter(
      (link) =>
        !has(members, link.address) &&
        link.status?.outsider?.asks === roster.id &&
        !link.isForeign &&
        this.isQuick(link),
    );
    const hasQuorum = election.isQuorum(keep & inReach, doubted);
    if (!hasQuorum && isAnyOverdue) this.strandedAt = now;
    // When a partition heals, the others come back into reach one by one.
    const isAble = hasQuorum && now - this.strandedAt > LAPSE;
    if (!isAble || (keep === members && askers.length === 0 && !election.vote)) {
      this.leadAt = undefined;
      return;
    }
    this.leadAt ??= now + (election.vote ? this.waitFor(TERM, 4, 1) : this.waitFor(TURN, 1, 0, keep));
    if (now >= this.leadAt && !election.isLeading) election.lead();
    if (election.vote) this.streams.freeze();
    if (election.isGathering && (keep & ~election.promisers) === 0)
      election.propose(() => this.draft(roster, keep, keep === staying, askers));
  }

  /** `isAll`: whether every member who is not kept has departed. */
  private draft(roster: Roster, keep: number, isAll: boolean, askers: readonly Link[]): Roster | undefined {
    const { settings } = this.core;
    const kept = this.links.filter(({ address }) => has(keep, address));
    const known = [this.streams.known, ...kept.map(({ address }) => this.acks[address])];
    const base = Math.min(...known);
    // Newcomers may still lack final rows. They go on without them only if nobody is left who has them.
    if (base < roster.base && !(isAll && base === Math.max(...known))) return undefined;
    const since = roster.since.map((tick, player) => (has(keep, player) ? tick : 0));
    const sessions = roster.sessions.map((id, player) => (has(keep, player) ? id : 0));
    for (const { address, session } of askers)
      [since[address], sessions[address]] = [base + Math.ceil(GRACE * settings.tickRate), session as number];
    return createRoster({ parent: roster.id, epoch: roster.epoch + 1, base, since, sessions });
  }

  /** ms. Lower slots go first, so that members seldom lead at the same time. */
  private waitFor(ms: number, roundTrips: number, leastTurns: number, among = -1): number {
    const { address } = this.core.settings;
    const fellows = this.links.filter(
      (link) => this.fellowPart(link) && has(among, link.address) && !this.isLapsing(link.address),
    );
    const rank = countOf(this.maskOf((link) => fellows.includes(link) && link.address < address));
    return (leastTurns + rank) * (ms + roundTrips * Math.max(0, ...fellows.map((link) => link.roundTrip)));
  }

  private maskOf(isIn: (link: Link) => boolean): number {
    return this.links.reduce((mask, link) => (isIn(link) ? mask | only(link.address) : mask), 0);
  }
}
