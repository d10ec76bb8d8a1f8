// Inputs as small integers, and as bits that say how each differs from the one before.
import { CairnError } from '../../errors.js';
import {
  type Control,
  fromCode,
  type Input,
  type InputSchema,
  maxCodeOf,
  neutralInput,
  toCode,
} from '../../replay/inputs.js';
import { widthOf } from '../../state/bits.js';
import { type BitReader, type BitWriter, malformed } from './bit-stream.js';

/** One player's input: for each control, its steps above its least value. */
export type Codes = readonly number[];

/** One tick's inputs, with `null` for a player who is absent. */
export type InputRow = readonly (Codes | null)[];

/** Bits. A row of eight such inputs still fits a packet. */
const MAX_INPUT_BITS = 768;
/** A stick moves a few steps a tick: a change of 1 to 8 either way is a sign and 3 bits. */
const [NUDGE_WIDTH, MAX_NUDGE] = [3, 8];

interface Field {
  readonly name: string;
  readonly control: Control;
  readonly most: number;
  readonly width: number;
}

export function isSameRow(a: InputRow, b: InputRow): boolean {
  return a.every((codes, player) => isSameCodes(codes, b[player]));
}

function isSameCodes(a: Codes | null, b: Codes | null): boolean {
  return a === b || (a !== null && b !== null && a.every((code, index) => code === b[index]));
}

export class InputCodec {
  readonly neutral: Codes;
  /** The most bits that one input takes. */
  readonly widest: number;
  private readonly fields: readonly Field[];

  constructor(schema: InputSchema) {
    this.fields = Object.entries(schema).map(([name, control]) => {
      const most = maxCodeOf(control);
      return { name, control, most, width: widthOf(most) };
    });
    const width = this.fields.reduce((sum, field) => sum + (field.most > 1 ? field.width + 2 : 1), 0);
    if (width > MAX_INPUT_BITS) {
      const limit = `a session carries at most ${MAX_INPUT_BITS}`;
      throw new CairnError('limit-exceeded', `game.input takes ${width} bits for each player, and ${limit}.`);
    }
    this.widest = width + 1;
    this.neutral = this.toCodes(neutralInput(schema));
  }

  /** Takes an input that has been checked and quantised. */
  toCodes(input: Input): Codes {
    return this.fields.map(({ name, control }) => toCode(control, input[name]));
  }

  toInput(codes: Codes): Input {
    return Object.fromEntries(this.fields.map(({ name, control }, index) => [name, fromCode(control, codes[index])]));
  }

  /** `latest`, with each button also down if it was in `earlier`. */
  keepPresses(earlier: Codes, latest: Codes): Codes {
    return latest.map((code, index) => (this.fields[index].control === 'button' ? code | earlier[index] : code));
  }

  write(writer: BitWriter, codes: Codes, previous: Codes): void {
    if (!writer.flag(!isSameCodes(codes, previous))) return;
    this.fields.forEach(({ most, width }, index) => {
      const change = codes[index] - previous[index];
      if (!writer.flag(change !== 0) || most <= 1) return;
      if (width > NUDGE_WIDTH + 1 && writer.flag(Math.abs(change) <= MAX_NUDGE)) {
        writer.flag(change < 0);
        writer.bits(Math.abs(change) - 1, NUDGE_WIDTH);
      } else {
        writer.bits(codes[index], width);
      }
    });
  }

  read(reader: BitReader, previous: Codes): Codes {
    if (!reader.flag()) return previous;
    return this.fields.map((field, index) => {
      const code = reader.flag() ? readChanged(reader, field, previous[index]) : previous[index];
      if (code < 0 || code > field.most) throw malformed();
      return code;
    });
  }
}

function readChanged(reader: BitReader, { most, width }: Field, previous: number): number {
  if (most <= 1) return 1 - previous;
  if (width <= NUDGE_WIDTH + 1 || !reader.flag()) return reader.bits(width);
  return previous + (reader.flag() ? -1 : 1) * (reader.bits(NUDGE_WIDTH) + 1);
}
