// One player's page: a session, a loop that feeds it keys and draws it, and the figures on screen.
import { Session, WebSocketTransport } from 'cairn-physics/net';
import { withDelay } from './delay.js';
import { createPainter } from './draw.js';
import game from './game.js';
import { readKeys } from './keys.js';

/** Set by serve.ts. */
declare const RELAY_URL: string;

const byId = <Kind extends HTMLElement>(id: string): Kind => document.getElementById(id) as Kind;
const show = (id: string, value: string | number): void => byId(id).replaceChildren(String(value));
addEventListener('error', ({ message }) => show('status', message));

// The first two in a room play, and the rest watch. The token gets a player's slot back after a reload.
const room = new URLSearchParams(location.search).get('room') ?? 'quarry';
const relay = await WebSocketTransport.join(() => new WebSocket(RELAY_URL), {
  room,
  token: sessionStorage.getItem(room),
});
sessionStorage.setItem(room, relay.token);
const isPlayer = relay.slot < 2;

const delay = byId<HTMLInputElement>('delay');
const session = new Session(game, {
  seed: room,
  players: 2,
  ...(isPlayer ? { localPlayer: relay.slot } : { spectator: relay.slot }),
  transport: withDelay(relay, () => delay.valueAsNumber),
  maxRollback: 20,
  startTimeout: 1000,
});
session.on('desync', ({ tick, differences }) => console.error(`Desync at tick ${tick}`, differences));
addEventListener('pagehide', () => session.close());

const { simulation } = session;
const draw = createPainter(byId('view'), session);
let before = performance.now();

function frame(): void {
  const now = performance.now();
  session.update(now, readKeys());
  const { machines, seats, score, isAlone } = simulation.state;
  const seat = seats[relay.slot] ?? 0;
  draw(machines[seat].chassis, (now - before) / 1000);
  before = now;

  document.body.className = `${isPlayer ? ['loader', 'truck'][seat] : 'spectator'} ${isAlone ? 'alone' : ''}`;
  show('score', score);
  show('status', relay.error?.message ?? session.status);
  show('tick', session.confirmedTick);
  show('hash', session.confirmedHash);
  show('rollbacks', session.stats.rollbacks);
  show('round-trip', `${Math.round(session.stats.roundTrip)} ms`);
  show('added', `${delay.value} ms`);
  requestAnimationFrame(frame);
}
frame();

// A hidden tab gets no frames and few timers, and a weak GPU gives few frames. A worker's timer keeps the session
// going then, so that the other player need not wait.
const metronome = new Worker(URL.createObjectURL(new Blob(['setInterval(() => postMessage(0), 16)'])));
metronome.onmessage = () => {
  if (performance.now() - before > 50) session.update(performance.now(), readKeys());
};

byId<HTMLAnchorElement>('invite').href = location.href;
// The slider must not keep the arrow keys.
delay.onchange = () => delay.blur();
byId('save').onclick = () => {
  const href = URL.createObjectURL(new Blob([session.replay().toBytes() as BlobPart]));
  Object.assign(document.createElement('a'), { href, download: `quarry-${relay.slot}.cairn` }).click();
  URL.revokeObjectURL(href);
};
