// Writes a picture as a PNG of 256 colours, which takes about a third of the room of a screenshot.
import { crc32, deflateSync } from 'node:zlib';

const COLORS = 256;

interface Shade {
  readonly rgb: readonly number[];
  weight: number;
  index: number;
}

/** Shades that share one colour. */
function measure(shades: Shade[]) {
  const sum = (value: (rgb: readonly number[]) => number): number =>
    shades.reduce((total, { rgb, weight }) => total + Math.sqrt(weight) * value(rgb), 0);
  const mean = [0, 1, 2].map((channel) => sum((rgb) => rgb[channel]) / sum(() => 1));
  const errors = mean.map((middle, channel) => sum((rgb) => (rgb[channel] - middle) ** 2));
  const error = Math.max(...errors);
  return { shades, mean, error, channel: errors.indexOf(error) };
}

function chunk(type: string, data: Uint8Array): Buffer {
  const bytes = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)]);
  bytes.writeUInt32BE(data.length);
  bytes.writeUInt32BE(crc32(bytes.subarray(4, -4)), bytes.length - 4);
  return bytes;
}

/** The palette comes from cutting the box of colours with the most error in two, again and again, after Heckbert. */
export function toPalettePng(rgba: Buffer, width: number, height: number): Buffer {
  const shades = new Map<number, Shade>();
  const pixels = Array.from({ length: width * height }, (_, pixel) => {
    const key = rgba.readUIntBE(4 * pixel, 3);
    const shade = shades.get(key) ?? { rgb: [...rgba.subarray(4 * pixel, 4 * pixel + 3)], weight: 0, index: 0 };
    shades.set(key, shade);
    shade.weight++;
    return shade;
  });
  const boxes = [measure([...shades.values()])];
  while (boxes.length < Math.min(COLORS, shades.size)) {
    const [{ shades, mean, channel }] = boxes.sort((a, b) => b.error - a.error).splice(0, 1);
    const isLow = ({ rgb }: Shade): boolean => rgb[channel] < mean[channel];
    boxes.push(measure(shades.filter(isLow)), measure(shades.filter((shade) => !isLow(shade))));
  }
  for (const [index, box] of boxes.entries()) for (const shade of box.shades) shade.index = index;

  // Each row starts with 0, for no filter. The header ends with 8 bits a pixel, from a palette.
  const rows = Buffer.alloc((width + 1) * height);
  for (const [pixel, { index }] of pixels.entries()) rows[pixel + 1 + Math.floor(pixel / width)] = index;
  const header = Buffer.from([0, 0, 0, 0, 0, 0, 0, 0, 8, 3, 0, 0, 0]);
  header.writeUInt32BE(width);
  header.writeUInt32BE(height, 4);
  return Buffer.concat([
    Buffer.from('\x89PNG\r\n\x1a\n', 'latin1'),
    chunk('IHDR', header),
    chunk('PLTE', Uint8Array.from(boxes.flatMap(({ mean }) => mean.map(Math.round)))),
    chunk('IDAT', deflateSync(rows, { level: 9 })),
    chunk('IEND', Buffer.alloc(0)),
  ]);
}
