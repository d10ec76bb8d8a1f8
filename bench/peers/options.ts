// The options that the whole benchmark hands on to each run.
import { InvalidArgumentError, Option } from 'commander';

export interface Limits {
  readonly short?: number;
  readonly cap: number;
}

export function wholeNumber(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number above 0.');
  return Number(text);
}

export const shortOption = new Option(
  '--short <steps>',
  'for a quick look: cuts settling and timing to this many steps, and shrinks the large worlds',
).argParser(wholeNumber);

export const capOption = new Option('--cap <seconds>', 'stops settling, and then timing, after this long')
  .argParser(wholeNumber)
  .default(120);
