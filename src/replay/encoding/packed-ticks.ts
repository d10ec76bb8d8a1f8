// A tick of a replay without calls: its hashes and inputs in a few bytes. Each is written against the one before.
import { fromBase64, toBase64 } from '../../state/base64.js';
import { BitSink, BitSource, widthOf } from '../../state/bits.js';
import { invalid } from '../../world/input.js';
import { type Hashes, SHORT_HASH_LENGTH } from '../format.js';
import {
  type Control,
  fromCode,
  type InputSchema,
  maxCodeOf,
  neutralInput,
  type TickInputs,
  toCode,
} from '../inputs.js';

const HASH_LENGTH = 16;
/** Changes are in the Exp-Golomb code of order 0 to 6, whichever is shortest. The last order stands for whole values. */
const [ORDER_WIDTH, WHOLE] = [3, 7];
/** A change of a 32-bit control, with its sign and the code's offset. */
const MAX_CHANGE_WIDTH = 34;

interface Field {
  readonly name: string;
  readonly control: Control;
  readonly max: number;
  readonly width: number;
}

export class TickPacker {
  private readonly fields: readonly Field[];
  /** For each player, the codes of the last input. */
  private readonly previous: number[][];

  constructor(schema: InputSchema, players: number) {
    this.fields = Object.entries(schema).map(([name, control]) => {
      const max = maxCodeOf(control);
      return { name, control, max, width: widthOf(max) };
    });
    const neutral = neutralInput(schema);
    const codes = this.fields.map(({ name, control }) => toCode(control, neutral[name]));
    this.previous = new Array(players).fill(codes);
  }

  pack(inputs: TickInputs, { hash, stateHash = '' }: Hashes): string {
    const { fields, previous } = this;
    const rows = inputs.map((input) => input && fields.map(({ name, control }) => toCode(control, input[name])));
    const costs = new Array<number>(WHOLE + 1).fill(0);
    rows.forEach((codes, player) => {
      codes?.forEach((code, index) => {
        if (fields[index].width <= 1) return;
        const change = fold(code - previous[player][index]);
        for (let order = 0; order < WHOLE; order++) costs[order] += 2 * widthOf(change + (1 << order)) - order - 1;
        costs[WHOLE] += fields[index].width;
      });
    });
    const order = costs.indexOf(Math.min(...costs));

    const sink = new BitSink();
    const digits = hash + stateHash.slice(0, SHORT_HASH_LENGTH);
    for (let at = 0; at < digits.length; at += 2) sink.bits(Number.parseInt(digits.slice(at, at + 2), 16), 8);
    sink.bits(order, ORDER_WIDTH);
    rows.forEach((codes, player) => {
      sink.flag(codes !== null);
      if (!codes) return;
      fields.forEach(({ width }, index) => {
        if (order === WHOLE || width <= 1) sink.bits(codes[index], width);
        else writeGolomb(sink, fold(codes[index] - previous[player][index]), order);
      });
      previous[player] = codes;
    });
    return toBase64(sink.toBytes());
  }

  unpack(packed: unknown): Required<Hashes> & { inputs: TickInputs } {
    const malformed = (): Error => invalid('packed', packed, "a tick's hashes and inputs in base64");
    const bytes = typeof packed === 'string' ? fromBase64(packed) : undefined;
    if (!bytes) throw malformed();
    const source = new BitSource(bytes, malformed);
    let digits = '';
    while (digits.length < HASH_LENGTH + SHORT_HASH_LENGTH) digits += source.bits(8).toString(16).padStart(2, '0');
    const order = source.bits(ORDER_WIDTH);
    const inputs = this.previous.map((previous, player) => {
      if (!source.flag()) return null;
      const codes = this.fields.map(({ max, width }, index) => {
        const isWhole = order === WHOLE || width <= 1;
        const code = isWhole ? source.bits(width) : previous[index] + unfold(readGolomb(source, order));
        if (!(code >= 0 && code <= max)) throw malformed();
        return code;
      });
      this.previous[player] = codes;
      return Object.fromEntries(this.fields.map(({ name, control }, index) => [name, fromCode(control, codes[index])]));
    });
    if (source.rest().length > 0) throw malformed();
    return { inputs, hash: digits.slice(0, HASH_LENGTH), stateHash: digits.slice(HASH_LENGTH) };
  }
}

/** 0, -1, 1, -2, … as 0, 1, 2, 3, … */
function fold(change: number): number {
  return change < 0 ? -2 * change - 1 : 2 * change;
}

function unfold(folded: number): number {
  return folded % 2 === 1 ? -(folded + 1) / 2 : folded / 2;
}

/** Of value + 2^order: a 0 for each bit that it has beyond order + 1, a 1 for its highest bit, and the bits below that. */
function writeGolomb(sink: BitSink, value: number, order: number): void {
  const offset = value + (1 << order);
  const lowBits = widthOf(offset) - 1;
  sink.bits(0, lowBits - order);
  sink.flag(true);
  sink.bits(offset, lowBits);
}

/** Infinity if it is longer than any change. */
function readGolomb(source: BitSource, order: number): number {
  let [lowBits, highest] = [order, 1 << order];
  for (; !source.flag(); lowBits++, highest *= 2) if (lowBits === MAX_CHANGE_WIDTH) return Number.POSITIVE_INFINITY;
  return highest + source.bits(lowBits) - (1 << order);
}
