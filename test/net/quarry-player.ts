// A process that plays the quarry through a relay in real time. Its arguments are the relay's URL, a file for its
// replay and perhaps a token. It prints a line of JSON as it goes, and saves and leaves when its input ends.
import { writeFileSync } from 'node:fs';
import { Session, WebSocketTransport } from 'cairn-physics/net';
import { WebSocket } from 'ws';
import { createBots } from '../../src/replay/bots.js';
import { quarry } from '../../src/scenes/quarry.js';

const [url, file, token] = process.argv.slice(2);
const transport = await WebSocketTransport.join(() => new WebSocket(url), { room: 'quarry', token });
const { slot } = transport;
const session = new Session(quarry, {
  players: 2,
  localPlayer: slot,
  transport,
  config: { rocks: 20 },
  startTimeout: Infinity,
});
const nextInputs = createBots(quarry.input ?? {}, 1, `${slot}`);
const notices: object[] = [];
for (const name of ['join', 'leave', 'resync', 'desync'] as const) {
  session.on(name, (notice) =>
    notices.push({ name, tick: notice.tick, player: 'player' in notice ? notice.player : undefined }),
  );
}

const timer = setInterval(() => {
  session.update(performance.now(), nextInputs()[0]);
  const { status, confirmedTick, stats } = session;
  console.log(
    JSON.stringify({ slot, token: transport.token, status, confirmedTick, rollbacks: stats.rollbacks, notices }),
  );
}, 1000 / 60);

process.stdin.resume().on('end', () => {
  clearInterval(timer);
  session.close();
  transport.close();
  writeFileSync(file, session.replay().toBytes());
});
