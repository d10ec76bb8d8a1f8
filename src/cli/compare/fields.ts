// Shows differences to people.
import type { RawDifference } from '../../state/diff.js';
import { showValue } from '../../testing/messages.js';
import { alignColumns, counted } from '../terminal.js';

export const SHOWN_FIELDS = 20;
const SHOWN_BODIES = 20;
const MAX_VALUE_LENGTH = 60;

/** By the name of a field of the engine's. */
const UNITS: readonly (readonly [RegExp, string])[] = [
  [/angularVelocity\.[xyz]$/i, 'rad/s'],
  [/(velocity\.[xyz]|^events.*speed)$/i, 'm/s'],
  [/(position|centerOfMass|shapeSize|point|bounds\.m..)\.[xyz]$/i, 'm'],
  [/\.gravity\.[xyz]$/, 'm/s²'],
  [/\.mass$/, 'kg'],
  [/\.density$/, 'kg/m³'],
];

export function describeBodies(ids: readonly number[]): string {
  const rest = ids.length > SHOWN_BODIES ? `, and ${ids.length - SHOWN_BODIES} more` : '';
  return `Bodies that differ: ${ids.slice(0, SHOWN_BODIES).join(', ')}${rest}.`;
}

/** A table of the differences, indented. `total` counts those that are left out too. */
export function tabulateFields(
  differences: readonly RawDifference[],
  total: number,
  [nameA, nameB]: readonly [string, string],
): string[] {
  const header = ['field', nameA, nameB, `raw ${nameA}`, `raw ${nameB}`, 'raw unit'];
  const rows = differences.map(({ path, a, b, raw }) => {
    if (!raw) return [path, showValue(a, MAX_VALUE_LENGTH), showValue(b, MAX_VALUE_LENGTH), '', '', ''];
    const unit = UNITS.find(([pattern]) => pattern.test(path))?.[1] ?? '';
    // Just enough digits to show a change of one raw unit.
    const digits = Math.ceil(raw.fractionBits * Math.log10(2));
    const values = [a, b].map((value) => `${(value as number).toFixed(digits)} ${unit}`);
    return [path, ...values, String(raw.a), String(raw.b), `2^-${raw.fractionBits} ${unit}`];
  });
  const width = differences.some(({ raw }) => raw) ? header.length : 3;
  const lines = alignColumns([header, ...rows].map((row) => row.slice(0, width)));
  if (total > rows.length) lines.push(`and ${counted(total - rows.length, 'more field')}`);
  return lines.map((line) => `  ${line}`);
}
