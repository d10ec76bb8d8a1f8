// One process of the server. Those that are given the same REDIS_URL share their matchmaking.
import { Room, Server } from '@colyseus/core';
import { RedisDriver } from '@colyseus/redis-driver';
import { RedisPresence } from '@colyseus/redis-presence';
import { WebSocketTransport } from '@colyseus/ws-transport';
import { hostRoom } from 'cairn-physics/colyseus';
import carball from '../carball/game.js';
import level from '../carball/level.js';
import { Match } from './room.js';

const { HOST = '127.0.0.1', PORT = '2567', PUBLIC_ADDRESS = `${HOST}:${PORT}`, REDIS_URL } = process.env;

const server = new Server({
  transport: new WebSocketTransport(),
  greet: false,
  // Any process finds a client its room, and then sends it to the address of the one that has it.
  ...(REDIS_URL && {
    presence: new RedisPresence(REDIS_URL),
    driver: new RedisDriver(REDIS_URL),
    publicAddress: PUBLIC_ADDRESS,
  }),
});
server.define('shove', Match).filterBy(['players']);
server.define('carball', hostRoom(Room, carball, { players: 2, config: level, startTimeout: 0 }));
await server.listen(Number(PORT), HOST);
console.log(JSON.stringify({ listening: `http://${HOST}:${PORT}` }));
