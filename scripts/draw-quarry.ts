// Makes docs/quarry.png with the last build of the viewer. Run it as `npm run picture`.
import { writeFileSync } from 'node:fs';
import { launchChromium, pictureOf, serveViewer } from './browser.js';
import { toPalettePng } from './palette-png.js';

const [WIDTH, HEIGHT] = [1100, 620];
/** The loader tips its second scoop onto the first, which has merged with the truck. */
const TICK = 3485;

const browser = await launchChromium();
const viewer = await serveViewer('quarry');
try {
  const page = await browser.newPage({ viewport: { width: WIDTH, height: HEIGHT } });
  page.setDefaultTimeout(0);
  await page.goto(`${viewer.url}&rocks=600&tick=${TICK}`);
  await pictureOf(page, TICK);
  // Closer, and round to behind the truck.
  await page.mouse.move(600, 300);
  await page.mouse.wheel(0, -750);
  await page.mouse.down();
  await page.mouse.move(705, 295);
  await page.mouse.up();
  await page.evaluate('new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))');
  await pictureOf(page, TICK);

  // The browser decodes its own screenshot.
  const screenshot = (await page.screenshot()).toString('base64');
  const pixels = await page.evaluate<string>(`(async () => {
    const context = new OffscreenCanvas(${WIDTH}, ${HEIGHT}).getContext('2d');
    const bytes = Uint8Array.from(atob('${screenshot}'), (character) => character.charCodeAt(0));
    context.drawImage(await createImageBitmap(new Blob([bytes])), 0, 0);
    return context.getImageData(0, 0, ${WIDTH}, ${HEIGHT}).data.join();
  })()`);
  const png = toPalettePng(Buffer.from(pixels.split(',').map(Number)), WIDTH, HEIGHT);
  writeFileSync(new URL('../docs/quarry.png', import.meta.url), png);
  console.log(`docs/quarry.png: ${png.length} bytes`);
} finally {
  await Promise.all([browser.close(), viewer.stop()]);
}
