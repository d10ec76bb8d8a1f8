// Makes docs/quarry.png with the last build of the viewer. Run it as `npm run picture`.
import { fileURLToPath } from 'node:url';
import { launchChromium, pictureOf, serveViewer } from './browser.js';

const [ROCKS, TICK] = [600, 1300];

const [viewer, browser] = await Promise.all([serveViewer(), launchChromium()]);
try {
  const page = await browser.newPage({ viewport: { width: 1100, height: 620 } });
  page.setDefaultTimeout(0);
  await page.goto(`${viewer.url}?scene=quarry&rocks=${ROCKS}&tick=${TICK}`);
  await pictureOf(page, TICK);
  await page.screenshot({ path: fileURLToPath(new URL('../docs/quarry.png', import.meta.url)) });
} finally {
  await Promise.all([browser.close(), viewer.stop()]);
}
