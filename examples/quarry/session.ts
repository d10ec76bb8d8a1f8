// Joins the room that the address names, or says why it cannot.
import { Session, WebSocketTransport } from 'cairn-physics/net';
import { withDelay } from './delay.js';
import game, { PLAYERS } from './game.js';

/** Set by serve.ts. */
declare const RELAY_URL: string;

/** Shows the message in place of the game. It never resolves, so the modules that import this one do not run. */
function refuse(message: string): Promise<never> {
  document.body.replaceChildren(Object.assign(document.createElement('p'), { role: 'alert', textContent: message }));
  return new Promise(() => {});
}

// A page that comes back from the browser's back/forward cache has left its match, and may have outlasted it.
addEventListener('pageshow', ({ persisted }) => persisted && location.reload());

const room = new URLSearchParams(location.search).get('room') || 'quarry';
if (room.length > 100) await refuse('That room’s name is too long. Shorten it in the address to 100 characters.');
if (!document.createElement('canvas').getContext('webgl2'))
  await refuse('This game needs WebGL 2, which is off or missing in this browser.');

// The token gets the slot back after a reload. A duplicated tab has it too, but the relay gives that one another slot.
const key = `quarry/${room}`;
export const transport = await WebSocketTransport.join(() => new WebSocket(RELAY_URL), {
  room,
  token: sessionStorage.getItem(key),
}).catch(({ message }) => refuse(`The room cannot be joined. ${message}`));
if (transport.slot >= PLAYERS) {
  transport.close();
  await refuse(`This room is full: it takes ${PLAYERS} people. Reload when someone has left.`);
}
sessionStorage.setItem(key, transport.token);
addEventListener('pagehide', () => transport.close());

const delay = document.getElementById('delay') as HTMLInputElement;
export const session = new Session(game, {
  seed: room,
  players: PLAYERS,
  localPlayer: transport.slot,
  host: 63,
  transport: withDelay(transport, () => delay.valueAsNumber),
  maxRollback: 20,
});
session.on('desync', ({ tick, differences }) => console.error(`Desync at tick ${tick}`, differences));
