import { figure } from '../../figures.js';
import { ENGINES, type EngineName } from '../engines.js';
import { isMissing, type Results, type Row } from '../results.js';

/** px. */
const [WIDTH, MARGIN, LINE, BARS_LEFT, MAX_BAR_LENGTH] = [720, 16, 18, 230, 370];

type Bar = Row<'step' | 'rollback'>;

const colourOf = (engine: EngineName): string => (engine === 'cairn' ? '#d9620f' : '#8b98a8');

function text(x: number, y: number, content: string, attributes = ''): string {
  return `<text x="${x}" y="${y + 12}"${attributes}>${content}</text>`;
}

/** Each group has its own scale, which starts at 0. */
function drawGroup(title: string, bars: Bar[], top: number): string[] {
  const longest = Math.max(...bars.map(({ result }) => (isMissing(result) ? 0 : result.ms)));
  const drawn = bars.flatMap(({ engine, result }, index) => {
    const y = top + index * LINE;
    const name = text(BARS_LEFT - 8, y, ENGINES[engine].label, ' text-anchor="end"');
    if (isMissing(result)) return [name, text(BARS_LEFT, y, result.missing)];
    const length = Math.ceil((MAX_BAR_LENGTH * result.ms) / longest);
    return [
      name,
      `<rect x="${BARS_LEFT}" y="${y + 1}" width="${length}" height="${LINE - 4}" fill="${colourOf(engine)}"/>`,
      text(BARS_LEFT + length + 6, y, `${figure(result.ms)} ms${result.isCapped ? ', capped' : ''}`),
    ];
  });
  return [text(MARGIN, top, title, ' font-weight="bold"'), ...drawn];
}

/** The times of steps and rollback frames as bars, in SVG. Undefined if neither was measured. */
export function drawChart(results: Results): string | undefined {
  const groups = new Map<string, Bar[]>();
  for (const measure of ['step', 'rollback'] as const) {
    for (const bar of results.rows(measure)) {
      const title = measure === 'step' ? bar.scene : `${bar.scene}, rollback frame`;
      groups.set(title, [...(groups.get(title) ?? []), bar]);
    }
  }
  if (groups.size === 0) return undefined;
  const caption = 'Mean time of a step or a frame. Shorter is better, and each group has its own scale.';
  const elements = [text(MARGIN, MARGIN, caption)];
  let height = MARGIN + 2 * LINE;
  for (const [title, bars] of groups) {
    elements.push(...drawGroup(title, bars, height));
    height += bars.length * LINE + MARGIN;
  }
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" font-family="sans-serif" font-size="12" fill="#1f2328">`,
    `<title>${caption}</title>`,
    '<rect width="100%" height="100%" fill="#fff"/>',
    ...elements,
    '</svg>\n',
  ].join('\n');
}
