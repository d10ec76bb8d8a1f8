// A worker thread of the command's own Node. It reads replays from their files, in flat memory.
import { Console } from 'node:console';
import { Writable } from 'node:stream';
import { parentPort, workerData } from 'node:worker_threads';
import { readReplay } from '../../node/read-replay.js';
import { loadGame } from '../load-game.js';
import type { Workload } from './link.js';
import { type Report, verifyAndReport } from './protocol.js';

/** The command imports this module dynamically, which makes it a file of its own in the build. */
export const THREAD_URL = import.meta.url;

async function serve(port: NonNullable<typeof parentPort>, workload: Workload): Promise<void> {
  // A thread's own output waits for it to be idle, and is lost when it is ended. A message arrives before the verdict.
  const write = (text: Buffer, _: unknown, done: () => void): void => {
    port.postMessage(String(text));
    done();
  };
  globalThis.console = new Console({ stdout: new Writable({ write }), ignoreErrors: false });
  const game = workload.game === undefined ? undefined : await loadGame(workload.game);
  const report = (message: Report): void => port.postMessage(message);
  port.on('message', (file: string) =>
    verifyAndReport(() => readReplay(file), { game, checked: workload.checked }, report),
  );
  report({ version: `Node ${process.versions.node} (V8 ${process.versions.v8}) on ${process.arch}` });
}

if (parentPort) serve(parentPort, workerData);
