import type { Transport } from 'cairn-physics/net';

/** Holds each packet that comes in for a while, to try the game as if from far away. */
export function withDelay(transport: Transport, milliseconds: () => number): Transport {
  const held: { from: number; bytes: Uint8Array; time: number }[] = [];
  return {
    get isOnline() {
      return transport.isOnline;
    },
    send: (to, bytes) => transport.send(to, bytes),
    receive() {
      const now = performance.now();
      for (const packet of transport.receive()) held.push({ ...packet, time: now });
      return held.splice(0, held.findLastIndex(({ time }) => time + milliseconds() <= now) + 1);
    },
  };
}
