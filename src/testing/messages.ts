// Values and lists as they appear in messages.
import type { Difference } from '../state/diff.js';

const MAX_LINES = 8;
const MAX_VALUE_LENGTH = 100;

export function showValue(value: unknown, longest = MAX_VALUE_LENGTH): string {
  return shorten(JSON.stringify(value) ?? 'nothing', longest);
}

export function shorten(text: string, longest = MAX_VALUE_LENGTH): string {
  return text.length > longest ? `${text.slice(0, longest)}…` : text;
}

/** The first few differences, an indented line each. */
export function listDifferences(differences: readonly Difference[], nameA: string, nameB: string): string[] {
  const lines = differences
    .slice(0, MAX_LINES)
    .map(({ path, a, b }) => `  ${path}: ${showValue(a)} ${nameA}, ${showValue(b)} ${nameB}`);
  return differences.length > MAX_LINES ? [...lines, `  and ${differences.length - MAX_LINES} more`] : lines;
}

/** The end of a long account, which is where a failure lies. */
export function lastLines(lines: readonly string[], most = 30): readonly string[] {
  return lines.length > most ? [`  (${lines.length - most} lines before these)`, ...lines.slice(-most)] : lines;
}
