// The code that other engines run, bundled with the game. It uses nothing of Node's, nor of a browser's.

import { TextDecoder } from '@exodus/bytes/encoding-lite.js';
import { readGame } from '../../replay/game.js';
import { Replay } from '../../replay/index.js';
import { SCENES } from '../../scenes/index.js';
import { fromBase64 } from '../../state/base64.js';
import { defaultExport } from '../default-export.js';
import { REPORT_MARK, type Report, verifyAndReport } from './protocol.js';

/**
 * The command imports this module dynamically, which makes it a file of its own in the build. It reads only `url`, so
 * the build would drop `serve` if that were another export.
 */
export const guest = { url: import.meta.url, serve };

interface Setup {
  readonly scene?: string;
  readonly gameModule?: unknown;
  readonly checked: boolean;
}

/** Reports that the engine is ready, and gives the function that takes each replay, in base64. */
function serve(setup: Setup, version: string, print: (line: string) => void): (replay: string) => Promise<void> {
  // SpiderMonkey's shell has none.
  globalThis.TextDecoder ??= TextDecoder;
  const { scene = '', gameModule, checked } = setup;
  const game = gameModule === undefined ? SCENES.get(scene) : readGame(defaultExport(gameModule));
  const report = (message: Report): void => print(REPORT_MARK + JSON.stringify(message));
  report({ version });
  return (replay) => verifyAndReport(() => Replay.parse(fromBase64(replay) ?? ''), { game, checked }, report);
}
