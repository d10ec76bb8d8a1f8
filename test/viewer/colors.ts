// What the stage looks like, from a screenshot.

/** Degrees of hue. A grey, or the sand of the ground, has none. */
const HUES = { red: [335, 365], orange: [10, 35], cyan: [180, 200], blue: [210, 240], violet: [245, 325] };

/** The share of the pixels that have each hue, in a square about the middle of the stage. */
export async function huesOf(page, side = 200): Promise<Record<keyof typeof HUES, number>> {
  await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
  await page.locator('#stage[aria-busy="false"]').waitFor();
  const { x, y, width, height } = await page.locator('#stage').boundingBox();
  const clip = { x: x + (width - side) / 2, y: y + (height - side) / 2, width: side, height: side };
  const png = (await page.screenshot({ clip })).toString('base64');
  const hues: number[] = await page.evaluate(
    async ([png, side]) => {
      const context = new OffscreenCanvas(side, side).getContext('2d');
      const bytes = Uint8Array.from(atob(png), (letter) => letter.charCodeAt(0));
      context.drawImage(await createImageBitmap(new Blob([bytes])), 0, 0);
      const { data } = context.getImageData(0, 0, side, side);
      const counts = new Array(360).fill(0);
      for (let at = 0; at < data.length; at += 4) {
        const [red, green, blue] = data.subarray(at, at + 3);
        const [across, up] = [red - (green + blue) / 2, (Math.sqrt(3) / 2) * (green - blue)];
        if (Math.hypot(across, up) > 0.2 * Math.max(red, green, blue))
          counts[Math.round(360 + (Math.atan2(up, across) * 180) / Math.PI) % 360]++;
      }
      return counts;
    },
    [png, side],
  );
  const shareOf = ([from, to]) => [...hues, ...hues].slice(from, to).reduce((sum, count) => sum + count, 0) / side ** 2;
  return Object.fromEntries(Object.entries(HUES).map(([name, range]) => [name, shareOf(range)]));
}
