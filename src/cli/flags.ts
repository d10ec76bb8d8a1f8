// The arguments and flags that several commands share.
import { InvalidArgumentError } from 'commander';
import { SCENES } from '../scenes/index.js';

export const GAME = `a built-in scene (${[...SCENES.keys()].join(', ')}), or a module whose default export is a game`;
export const JSON_FLAG = ['--json', 'print one JSON object'] as const;
export const FORCE_FLAG = ['--force', 'overwrite the output file if it exists'] as const;
export const CHECKED_FLAG = ['--checked', 'turn on the overflow and invariant checks'] as const;
export const PLAIN_FLAG = ['--plain', 'write text, not gzip'] as const;
export const KEYFRAMES_FLAG = [
  '--keyframes <ticks>',
  'the ticks between keyframes, or 0 for none (default: 600, or more in a large world)',
  integerFrom(0, 1_000_000_000),
] as const;

export function integerFrom(min: number, max: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`It must be an integer from ${min} to ${max}.`);
  };
}

export function finish(exitCode: number): void {
  process.exitCode = exitCode;
}
