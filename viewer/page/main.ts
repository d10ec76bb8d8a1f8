import { PALETTE } from '../palette.js';
import { Stage } from '../stage/stage.js';
import { bindControls, showFollowing } from './controls.js';
import { byId } from './dom.js';
import { bindKeys } from './keys.js';
import { dismissNotices, notify } from './notices.js';
import { Opener } from './opening.js';
import { bindPanels } from './panels.js';

function createStage(): Stage {
  try {
    return new Stage(byId('stage'));
  } catch {
    throw new Error('The viewer needs WebGL 2, which this browser lacks or has turned off.');
  }
}

async function main(): Promise<void> {
  const colors = { ...PALETTE, groups: `conic-gradient(${PALETTE.groups.join()})` };
  for (const [name, color] of Object.entries(colors)) document.body.style.setProperty(`--${name}`, color);
  byId('dismiss').onclick = dismissNotices;
  bindPanels();
  const stage = createStage();
  const opener = new Opener(stage);
  bindControls(stage, () => opener.show);
  bindKeys(stage, () => opener.show);

  let before = performance.now();
  requestAnimationFrame(function draw(now) {
    requestAnimationFrame(draw);
    const seconds = Math.max(now - before, 0) / 1000;
    before = now;
    opener.show?.update(seconds);
    // Screenshots and tests wait for the camera to come to rest.
    const isMoving = String(stage.render(seconds));
    if (byId('stage').ariaBusy !== isMoving) byId('stage').ariaBusy = isMoving;
    if (isMoving === 'true') showFollowing(stage, opener.show?.selected);
  });
  await opener.start();
}

main().catch((error: Error) => notify(main, error.message));
