// Made once, outside React, so that neither StrictMode nor a hot reload joins the match again.
import { Session, WebSocketTransport } from 'cairn-physics/net';
import game from './game.js';
import level from './level.js';

/** Set by serve.ts. */
declare const RELAY_URL: string;
declare const CARS: number;

/** Shows the message in place of the game. It never resolves, so the modules that import this one do not run. */
function refuse(message: string): Promise<never> {
  document.body.replaceChildren(Object.assign(document.createElement('p'), { role: 'alert', textContent: message }));
  return new Promise(() => {});
}

// A page that comes back from the browser's back/forward cache has left its match, and may have outlasted it.
addEventListener('pageshow', ({ persisted }) => persisted && location.reload());

const room = new URLSearchParams(location.search).get('room') || 'carball';
if (room.length > 100) await refuse('That room’s name is too long. Shorten it in the address to 100 characters.');
if (!document.createElement('canvas').getContext('webgl2'))
  await refuse('This game needs WebGL 2, which is off or missing in this browser.');

const key = `carball/${room}`;
export const transport = await WebSocketTransport.join(() => new WebSocket(RELAY_URL), {
  room,
  token: sessionStorage.getItem(key),
}).catch(({ message }) => refuse(`The room cannot be joined. ${message}`));
addEventListener('pagehide', () => transport.close());

// The token gets a player's car back after a reload. A watcher keeps none, so that a reload finds a car that is free.
export const localPlayer = transport.slot < CARS ? transport.slot : undefined;
if (localPlayer === undefined) sessionStorage.removeItem(key);
else sessionStorage.setItem(key, transport.token);

const seat = localPlayer === undefined ? { spectator: transport.slot } : { localPlayer };
export const session = new Session(game, { seed: room, players: CARS, ...seat, config: level, host: 63, transport });
session.on('desync', ({ tick, differences }) => console.error(`Desync at tick ${tick}`, differences));
session.on('mismatch', ({ message }) => console.error(message));
