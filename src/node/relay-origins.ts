// Which pages may use a relay. A browser lets any page open a WebSocket to any host, but names the page's origin.
import type { IncomingMessage } from 'node:http';
import { hostname as machineName } from 'node:os';
import { invalid } from '../world/input.js';

const LOOPBACK_NAME = /^((.+\.)?localhost|127(\.\d+){3}|\[::1?\]|0\.0\.0\.0)$/;
const LOOPBACK_ADDRESS = /^((::ffff:)?127\.|::1$)/;
const ORIGIN = /^[a-z][a-z\d+.-]*:\/\/[^/?#@*]+\/?$/i;

/** As a browser writes it: in lower case, and with no default port. */
function readOrigin(origin: unknown): string {
  if (origin === '*' || origin === 'null') return origin;
  if (typeof origin !== 'string' || !ORIGIN.test(origin) || !URL.canParse(origin)) {
    throw invalid('An origin', origin, "a scheme, a host and perhaps a port, such as 'https://example.com', or '*'");
  }
  const { protocol, host } = new URL(origin);
  return `${protocol}//${host}`;
}

function hostnameOf(url: string): string | undefined {
  return URL.canParse(url) ? new URL(url).hostname : undefined;
}

/** Gives the test of a request, for a relay that listens on `host` and also admits the pages of `origins`. */
export function originRule(host: string, origins: unknown): (request: IncomingMessage) => boolean {
  if (!Array.isArray(origins)) throw invalid('origins', origins, 'an array');
  const listed = new Set(origins.map(readOrigin));
  const ownNames = [host, machineName()].map((name) => name.toLowerCase());
  return ({ headers, socket }) => {
    // The handshake's version 8 has another name for the header.
    const origin = headers.origin ?? headers['sec-websocket-origin']?.toString();
    if (origin === undefined || listed.has('*') || listed.has(origin)) return true;
    const page = hostnameOf(origin);
    if (!page) return false;
    // Any site can point its own name at loopback, so there the Host header proves nothing.
    if (LOOPBACK_ADDRESS.test(socket.localAddress ?? '')) return LOOPBACK_NAME.test(page) || ownNames.includes(page);
    return page === hostnameOf(`ws://${headers.host}`);
  };
}
