// The worker that runs one replay or scene, or compares two replays, so that no seek can freeze the page.
import type { StartProgress } from '../../src/compare/recording.js';
import type { Game } from '../../src/index.js';
import type { Report, Request } from '../protocol.js';
import { judge } from './differences.js';
import { Projector } from './projector.js';
import { openRecording, openReplaySource } from './replay-source.js';
import { listScenes, openScene } from './scene-source.js';

/** Between reports, and between looks at the page's requests. */
const SLICE_MILLISECONDS = 12;
/** Between reports of how far a comparison has come. */
const PROGRESS_MILLISECONDS = 200;

let projector: Projector | undefined;
let isScheduled = false;
/** Unlike a timer, a message is not held back. */
const turns = new MessageChannel();

function send(report: Report): void {
  const frames = report.type === 'progress' ? report.progress.frames : [];
  self.postMessage(report, { transfer: frames.flatMap(({ poses, motions }) => [poses.buffer, motions.buffer]) });
}

function fail(error: unknown): void {
  projector = undefined;
  send({ type: 'failed', message: error instanceof Error ? error.message : String(error) });
}

function schedule(): void {
  if (!isScheduled) turns.port2.postMessage(null);
  isScheduled = true;
}

function runSlice(): void {
  const end = performance.now() + SLICE_MILLISECONDS;
  let isBusy = true;
  while (isBusy && performance.now() < end) isBusy = projector?.work() ?? false;
  projector?.flush();
  if (isBusy) schedule();
}

/** What `cairn view` was given with `--game`: a game, the name of a scene, or nothing. */
async function loadGame(): Promise<Game | string | undefined> {
  try {
    return (await import(/* @vite-ignore */ new URL('../game.js', location.href).href)).default;
  } catch (cause) {
    throw new Error(`The game could not be loaded. ${String(cause)}`, { cause });
  }
}

const startProgress: StartProgress = (label, total) => {
  let sentAt = performance.now();
  const show = (tick: number): void => {
    if (performance.now() - sentAt < PROGRESS_MILLISECONDS) return;
    sentAt = performance.now();
    send({ type: 'judging', text: `${label}: tick ${tick} of ${total}` });
  };
  return { show, clear() {} };
};

async function handle(request: Request): Promise<void> {
  if (request.type === 'list') {
    send({ type: 'listed', scenes: listScenes() });
  } else if (request.type === 'open') {
    const { subject } = request;
    const source = 'scene' in subject ? openScene(subject) : await openReplaySource(subject, await loadGame());
    projector = new Projector(source, send);
    send({ type: 'opened', outline: source.outline });
  } else if (request.type === 'judge') {
    const game = await loadGame();
    const [a, b] = await Promise.all(request.files.map((file) => openRecording(file, game, startProgress)));
    judge(a.recording, b.recording, send);
  } else if (projector) {
    if (request.type === 'focus') projector.focus = request;
    else projector.question = request;
  }
  schedule();
}

self.onmessage = ({ data }: MessageEvent<Request>): Promise<void> => handle(data).catch(fail);
turns.port1.onmessage = (): void => {
  isScheduled = false;
  try {
    runSlice();
  } catch (error) {
    fail(error);
  }
};
