import type { Game } from 'cairn-physics';
import { type NetworkConditions, Session, SimulatedNetwork } from 'cairn-physics/net';
import type { Hands } from './hands.js';

export interface Setup {
  readonly game: Game;
  readonly config?: unknown;
  readonly players: number;
  readonly conditions: NetworkConditions;
  readonly hands: Hands;
  readonly frameRate: number;
}

/** A session for each player, on a simulated network. */
export class Match {
  readonly sessions: Session[];
  private readonly frameRate: number;
  private readonly network: SimulatedNetwork;
  private readonly controls: ReturnType<Hands>[];

  constructor({ game, config, players, conditions, hands, frameRate }: Setup) {
    this.frameRate = frameRate;
    this.network = new SimulatedNetwork({ seed: 'bench', ...conditions });
    this.controls = Array.from({ length: players }, (_, player) => hands(game.input ?? {}, player));
    this.sessions = this.controls.map(
      (_, localPlayer) =>
        new Session(game, { players, config, localPlayer, transport: this.network.transport(localPlayer) }),
    );
  }

  play(seconds: number, afterFrame?: () => void): void {
    const { network, frameRate } = this;
    for (let frame = 0; frame < seconds * frameRate; frame++) {
      network.advance(1000 / frameRate);
      for (const [player, session] of this.sessions.entries()) {
        session.update(network.now, this.controls[player](network.now / 1000));
        if (session.status === 'desynced') throw new Error(`Player ${player} has desynced.`);
      }
      afterFrame?.();
    }
  }
}
