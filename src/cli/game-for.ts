import type { Game, Replay } from '../replay/index.js';
import { SCENES } from '../scenes/index.js';

/** A built-in scene is taken as it was in the replay's revision. Other engines run this too. */
export function gameFor<Given extends Game>({ revision }: Replay, game: Given): Given | Required<Game> {
  const isScene = SCENES.get(game.name)?.update === game.update;
  return (isScene && revision.scenes?.get(game.name)) || game;
}
