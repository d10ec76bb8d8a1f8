// What carries packets: the messages of a relay and of a Colyseus room, in both directions.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { ColyseusTransport, hostRoom } from 'cairn-physics/colyseus';
import { Session, WebSocketTransport } from 'cairn-physics/net';
import fc from 'fast-check';
import { WebSocket } from 'ws';
import { tally } from '../net/crates.js';
import { anyByteEdit, jsonOf, outcomeOf, someEdits, trial, withByteEdit, withEdits } from '../support/damage.js';

const anyBytes = fc.oneof(fc.uint8Array({ maxLength: 3 }), fc.uint8Array({ maxLength: 2500, size: 'max' }));
const damagedJson = (sound: object) =>
  fc.oneof(
    someEdits.map((edits) => jsonOf(withEdits([sound], edits)[0])),
    anyByteEdit.map((edit) => `${Buffer.from(withByteEdit(Buffer.from(JSON.stringify(sound)), edit))}`),
  );
const someOf = <Item>(item: fc.Arbitrary<Item>) => fc.array(item, { minLength: 4, maxLength: 4 });
const codeOf = (error): string => outcomeOf(() => assert.fail(error)).code;
const TOKEN = 'a'.repeat(24);

/** Each client must be seated or closed on, and the relay must go on carrying the packets of two others. */
export async function toRelay(url: string) {
  const [first, second] = await Promise.all(
    [0, 1].map((slot) => WebSocketTransport.join(() => new WebSocket(url), { room: 'a', slot })),
  );
  const sound = { relay: 1, room: 'a', slot: 2, token: TOKEN };
  const request = fc.oneof(fc.constant(JSON.stringify(sound)), { arbitrary: damagedJson(sound), weight: 3 }, anyBytes);
  return trial(fc.tuple(request, someOf(fc.oneof(anyBytes, fc.string()))), async ([opening, messages]) => {
    const socket = new WebSocket(url);
    const closed = once(socket, 'close');
    await once(socket, 'open');
    for (const message of [opening, ...messages]) socket.send(message);
    const isSeated = await Promise.race([once(socket, 'message').then(() => true), closed.then(() => false)]);
    socket.close();
    await closed;
    first.send(1, Uint8Array.of(7));
    while (![...second.receive()].some(({ from }) => from === 0))
      await new Promise((resolve) => setTimeout(resolve, 1));
    return isSeated ? 'seated' : 'refused';
  });
}

const fromRelay = trial(
  fc.tuple(
    fc.oneof(damagedJson({ slot: 1, token: TOKEN, missed: true }), anyBytes),
    someOf(fc.oneof(anyBytes, fc.string())),
  ),
  async ([answer, messages]) => {
    const socket = Object.assign(new EventTarget(), { readyState: 1, bufferedAmount: 0, send() {}, close() {} });
    const joining = WebSocketTransport.join(() => socket, { room: 'a' });
    for (const data of [answer, ...messages]) socket.dispatchEvent(Object.assign(new Event('message'), { data }));
    const transport = await joining.catch(codeOf);
    if (typeof transport === 'string') return transport;
    new Session(tally, { players: 2, localPlayer: 0, transport }).update(0);
    transport.close();
    return 'seated';
  },
);

/** Colyseus hands a listener whatever the other side has packed, even one that was set up for bytes. */
const anyMessage = fc.oneof(anyBytes, fc.constantFrom(undefined, null, { length: 5 }), fc.jsonValue({ maxDepth: 1 }));

class Room {
  roomId = 'a';
  listeners = new Map();
  onMessage = (type, listener) => this.listeners.set(type, listener);
  onMessageBytes(type, listener) {
    this.onMessage(type, listener);
  }
  setSimulationInterval() {}
}

const toRoom = trial(someOf(fc.tuple(fc.constantFrom('cairn', 'cairn', 'cairn:seat'), anyMessage)), (messages) => {
  const room = new (hostRoom(Room, tally, { players: 2, startTimeout: 0 }))();
  const client = { sessionId: 'b', state: 1, ref: {}, send() {}, sendBytes() {} };
  room.onCreate({});
  room.onJoin(client);
  for (const [type, message] of messages) room.listeners.get(type)(client, message);
  for (const time of [0, 50]) room.host.update(time);
  assert.equal(room.host.simulation.tick, 3);
  return room.host.stats.rejectedPackets > 0 ? 'counted' : 'dropped';
});

const fromRoom = trial(
  fc.tuple(fc.oneof(damagedJson({ seed: 'a', players: 2, host: 63, localPlayer: 0 }), anyMessage), someOf(anyMessage)),
  async ([seat, messages]) => {
    const room = Object.assign(new Room(), { connection: { isOpen: true } });
    for (const name of ['send', 'sendBytes', 'onDrop', 'onReconnect', 'onLeave']) room[name] = () => {};
    const joining = ColyseusTransport.join(room as never);
    room.listeners.get('cairn:seat')(seat);
    for (const message of messages) room.listeners.get('cairn')(message);
    const transport = await joining.catch(codeOf);
    if (typeof transport === 'string') return transport;
    return outcomeOf(() => new Session(tally, { ...transport.seat, transport }).update(0)).code ?? 'seated';
  },
);

export const FRAMING_TRIALS = { 'from a relay': fromRelay, 'to a room': toRoom, 'from a room': fromRoom };
