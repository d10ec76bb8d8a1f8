// The score, the keys, and the figures on screen.
import { isFree } from './seats.js';
import { session, transport } from './session.js';

const NAMES = ['loader', 'truck'];

const byId = <Kind extends HTMLElement>(id: string): Kind => document.getElementById(id) as Kind;
const delay = byId<HTMLInputElement>('delay');

/** It leaves a text that is the same, so that it can be selected and copied. */
function show(id: string, value: string | number): void {
  if (byId(id).textContent !== String(value)) byId(id).textContent = String(value);
}

function describeRole(machine: number): string {
  if (session.status === 'refused')
    return 'The host has another match. Reload, or restart the server if you have edited the rules.';
  if (transport.error) return transport.error.message;
  if (session.status !== 'running') return session.status === 'waiting' ? 'Waiting for the host…' : 'Joining…';
  if (machine >= 0) return `You drive the ${NAMES[machine]}.`;
  const { seats } = session.simulation.state;
  const [free, left] = [seats.findIndex(isFree), seats.findIndex(({ away }) => away > 0)];
  if (free >= 0) return `You are watching. The ${NAMES[free]} is free.`;
  if (left >= 0) return `You are watching. The ${NAMES[left]} waits a moment for its driver.`;
  return 'You are watching: both machines are taken.';
}

/** `machine` is this player's, or -1. */
export function showPanels(machine: number): void {
  const { score, landmark } = session.confirmedState;
  const free = session.simulation.state.seats.findIndex(isFree);
  const isRunning = session.status === 'running';
  document.body.className = isRunning ? `${NAMES[machine] ?? 'watcher'} ${free >= 0 ? 'vacancy' : ''}` : '';
  show('score', `${score} ${score === 1 ? 'rock' : 'rocks'} delivered`);
  show('role', describeRole(machine));
  show('free', NAMES[free] ?? '');
  // A session confirms a tick only if its hash is the host's.
  show('tick', session.confirmedTick);
  show('landmark', landmark.tick);
  show('hash', landmark.hash);
  show('rollbacks', session.stats.rollbacks);
  show('round-trip', `${Math.round(session.stats.roundTrip)} ms`);
  show('added', `${delay.value} ms`);
}

byId<HTMLDetailsElement>('figures').open = innerWidth >= 900 && innerHeight >= 500;
byId<HTMLAnchorElement>('invite').href = location.href;
byId('save').onclick = () => {
  const href = URL.createObjectURL(new Blob([session.replay().toBytes() as BlobPart]));
  Object.assign(document.createElement('a'), { href, download: `quarry-${transport.slot}.cairn` }).click();
  URL.revokeObjectURL(href);
};
