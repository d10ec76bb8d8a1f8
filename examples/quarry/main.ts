// One player's page: a loop that feeds the session keys, and draws it.
import { createPainter } from './draw.js';
import { onPress, readKeys, releaseKeys } from './keys.js';
import { showPanels } from './panels.js';
import { isFree, machineOf } from './seats.js';
import { session, transport } from './session.js';

const draw = createPainter(document.getElementById('view') as HTMLCanvasElement, session);
let machine = -1;
let drawnAt = performance.now();

function update(now: number): void {
  session.update(now, readKeys());
  const next = machineOf(session.simulation.state.seats, transport.slot);
  // A player who was cut off may come back to the other machine.
  if (machine >= 0 && next !== machine) releaseKeys();
  machine = next;
}

function frame(): void {
  const now = performance.now();
  update(now);
  const { machines, seats } = session.simulation.state;
  // A watcher follows the first machine that has a driver.
  const followed = machine >= 0 ? machine : seats.findIndex(({ away }) => away === 0);
  draw(machines[Math.max(followed, 0)].chassis, (now - drawnAt) / 1000);
  showPanels(machine);
  drawnAt = now;
  requestAnimationFrame(frame);
}
frame();

// A hidden tab gets no frames and few timers, and a weak GPU gives few frames. A worker's timer keeps the session
// going then, so that the player keeps the machine.
const metronome = new Worker(URL.createObjectURL(new Blob(['setInterval(() => postMessage(0), 16)'])));
metronome.onmessage = () => {
  if (performance.now() - drawnAt > 50) update(performance.now());
};

onPress('KeyX', () => {
  if (session.status !== 'running' || !session.simulation.state.seats.some(isFree)) return;
  // Keys that were pressed for one machine must not work the other.
  releaseKeys();
  session.send('take');
});
