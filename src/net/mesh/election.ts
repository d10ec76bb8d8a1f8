// The members of a roster choose the next by single-decree Paxos (Lamport, "Paxos Made Simple"). Each status repeats its
// sender's promise and what it has accepted, so there are no other messages, and loss only delays.
import type { Vote } from '../protocol/status.js';
import { countOf, has, membersOf, only, type Roster, seniorOf } from './roster.js';

/** A ballot is a round times this, plus the slot of the member who leads it. */
const SLOTS = 8;

export class Election {
  /** Absent until this member has promised. */
  vote: Vote | undefined;
  /** Members who take no more part, and those of them who are known never to have voted. */
  departed = 0;
  private abstained = 0;
  private readonly roster: Roster;
  private readonly self: number;
  private readonly votes: (Vote | undefined)[] = [];

  constructor(roster: Roster, self: number) {
    this.roster = roster;
    this.self = self;
  }

  get isLeading(): boolean {
    return this.vote !== undefined && this.vote.promised % SLOTS === this.self;
  }

  /** Whether this member leads, and has yet to propose. */
  get isGathering(): boolean {
    return this.isLeading && this.vote?.accepted?.ballot !== this.vote?.promised;
  }

  /** Those who have promised what this member has. */
  get promisers(): number {
    return this.maskOf(({ promised }) => promised === this.vote?.promised);
  }

  /** `isWitnessed`: its last word has come, which is not so of one who crashed. */
  depart(player: number, isWitnessed: boolean): void {
    if (has(this.departed, player)) return;
    this.departed |= only(player);
    if (isWitnessed && !this.votes[player]) this.abstained |= only(player);
  }

  /**
   * More than half, or half with the senior. Leaving out those who never voted keeps any two quorums overlapping, even if
   * they know of different ones. When all others have departed, nobody is left to disagree.
   * @param doubted Members who may have left this one out, and whom it therefore cannot beat in a tie.
   */
  isQuorum(mask: number, doubted: number): boolean {
    const voters = membersOf(this.roster) & ~this.abstained;
    const rest = voters & ~mask;
    if ((rest & ~this.departed) === 0) return true;
    const surplus = countOf(voters & mask) - countOf(rest);
    return surplus > 0 || (surplus === 0 && has(mask, seniorOf(this.roster, voters)) && (rest & doubted) === 0);
  }

  /** Gives true if it has made this member promise a new ballot. */
  hear(player: number, theirs: Vote): boolean {
    this.votes[player] = theirs;
    const before = this.vote?.promised ?? 0;
    const promised = Math.max(before, theirs.promised);
    const isAcceptable = theirs.accepted?.ballot === promised && theirs.accepted.roster.parent === this.roster.id;
    this.vote = { promised, accepted: isAcceptable ? theirs.accepted : this.vote?.accepted };
    return promised > before;
  }

  lead(): void {
    const round = Math.floor((this.vote?.promised ?? 0) / SLOTS) + 1;
    this.vote = { promised: round * SLOTS + this.self, accepted: this.vote?.accepted };
  }

  /** Call it once a quorum has promised. What any of them has accepted may have been chosen, and so goes before a draft. */
  propose(draft: () => Roster | undefined): void {
    const { promised, accepted } = this.vote as Vote;
    const { promisers } = this;
    let latest = accepted;
    for (const [player, vote] of this.votes.entries())
      if (has(promisers, player) && vote?.accepted && vote.accepted.ballot > (latest?.ballot ?? 0))
        latest = vote.accepted;
    const roster = latest?.roster ?? draft();
    if (roster) this.vote = { promised, accepted: { ballot: promised, roster } };
  }

  /** The next roster, once a quorum has accepted it. */
  outcome(doubted: number): Roster | undefined {
    const own = this.vote?.accepted;
    return own &&
      this.isQuorum(
        this.maskOf(({ accepted }) => accepted?.ballot === own.ballot),
        doubted,
      )
      ? own.roster
      : undefined;
  }

  private maskOf(agrees: (vote: Vote) => boolean): number {
    const mask = this.votes.reduce((sum, vote, player) => (vote && agrees(vote) ? sum | only(player) : sum), 0);
    return (mask & ~this.departed) | only(this.self);
  }
}
