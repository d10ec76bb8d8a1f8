import type { Quality } from '../measures/quality.js';

/** The first row is the heading. */
export type Table = string[][];

export function centimetres(metres: number): string {
  return `${(100 * metres).toFixed(1)} cm`;
}

export function describeQuality({ drift, stretch, lost, height, awake }: Quality): string {
  const parts = [
    drift !== undefined && `drift ${centimetres(drift)}`,
    stretch !== undefined && `stretch ${centimetres(stretch)}`,
    lost !== undefined && `${lost} lost`,
    height !== undefined && `height ${centimetres(height)}`,
    `${awake} awake`,
  ];
  return parts.filter(Boolean).join(', ');
}

/** With its columns lined up, so that it reads well in a terminal too. Short rows are filled with empty cells. */
export function toMarkdown([heading, ...rows]: Table): string {
  const widths = heading.map((_, column) => Math.max(3, ...[heading, ...rows].map((row) => row[column]?.length ?? 0)));
  const line = (row: string[]): string =>
    `| ${widths.map((width, column) => (row[column] ?? '').padEnd(width)).join(' | ')} |`;
  return [heading, widths.map((width) => '-'.repeat(width)), ...rows].map(line).join('\n');
}
