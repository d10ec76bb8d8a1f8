// Made once, outside React, so that neither StrictMode nor a hot reload joins the match again.
import { Session, WebSocketTransport } from 'cairn-physics/net';
import game from './game.js';
import level from './level.js';

/** Set by serve.ts. */
declare const RELAY_URL: string;
declare const MATCH: { seed: string; players: number };

// The token gets a player's slot back after a reload. Those who come when all cars are taken watch.
const token = sessionStorage.getItem('carball');
const transport = await WebSocketTransport.join(() => new WebSocket(RELAY_URL), { room: 'carball', token });
sessionStorage.setItem('carball', transport.token);
export const localPlayer = transport.slot < MATCH.players ? transport.slot : undefined;
const seat = localPlayer === undefined ? { spectator: transport.slot } : { localPlayer };
export const session = new Session(game, { ...MATCH, ...seat, config: level, host: 63, transport });

session.on('desync', ({ tick, differences }) => console.error(`Desync at tick ${tick}`, differences));
session.on('mismatch', ({ message }) => console.error(message));
addEventListener('pagehide', () => session.close());
