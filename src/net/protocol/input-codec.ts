// Inputs as small integers, and as bits that say how each differs from the one before. Actions go with them as bytes.
import { CairnError } from '../../errors.js';
import { type Action, ActionCodec } from '../../replay/actions.js';
import type { Game } from '../../replay/game.js';
import { type Control, fromCode, type Input, maxCodeOf, neutralInput, toCode } from '../../replay/inputs.js';
import { widthOf } from '../../state/bits.js';
import { type BitReader, type BitWriter, malformed } from './bit-stream.js';

/** One player's input: for each control, its steps above its least value. */
export type Codes = readonly number[];

/** What one player does in one tick. */
export interface Move {
  readonly codes: Codes;
  readonly actions: readonly Uint8Array[];
}

/** One tick's moves, with `null` for a player who is absent. */
export type InputRow = readonly (Move | null)[];

/** Bits. A row of eight such inputs still fits a packet. */
const MAX_INPUT_BITS = 768;
/** Bytes. It has room for one text of the greatest length. */
const MAX_ACTION_BYTES = 9000;
export const MAX_ACTIONS_A_MOVE = 16;
/** Bytes of actions in a move, unless it has only one. */
const MOVE_BYTES = 128;
/** A stick moves a few steps a tick: a change of 1 to 8 either way is a sign and 3 bits. */
const [NUDGE_WIDTH, MAX_NUDGE] = [3, 8];

interface Field {
  readonly name: string;
  readonly control: Control;
  readonly most: number;
  readonly width: number;
}

export function isSameRow(a: InputRow, b: InputRow): boolean {
  return a.every((move, player) => isSameMove(move, b[player]));
}

function isSameMove(a: Move | null, b: Move | null): boolean {
  if (a === b || !a || !b) return a === b;
  const { actions } = b;
  return (
    isSameList(a.codes, b.codes) &&
    a.actions.length === actions.length &&
    a.actions.every((bytes, index) => isSameList(bytes, actions[index]))
  );
}

function isSameList(a: Codes | Uint8Array, b: Codes | Uint8Array): boolean {
  return a === b || (a.length === b.length && a.every((code, index) => code === b[index]));
}

/** A move with no actions, as every guess is. */
export function holding(codes: Codes): Move {
  return { codes, actions: [] };
}

export function bytesIn(actions: readonly Uint8Array[]): number {
  return actions.reduce((sum, { length }) => sum + length, 0);
}

/** The first of these actions, as many as one move takes. */
export function firstBatch(actions: readonly Uint8Array[]): Uint8Array[] {
  let bytes = 0;
  return actions.slice(0, MAX_ACTIONS_A_MOVE).filter(({ length }, index) => {
    bytes += length;
    return index === 0 || bytes <= MOVE_BYTES;
  });
}

export class InputCodec {
  readonly neutral: Codes;
  readonly actions: ActionCodec;
  /** The most bits that one input takes. */
  private readonly widest: number;
  private readonly fields: readonly Field[];

  constructor({ input: schema, actions }: Pick<Required<Game>, 'input' | 'actions'>) {
    this.fields = Object.entries(schema).map(([name, control]) => {
      const most = maxCodeOf(control);
      return { name, control, most, width: widthOf(most) };
    });
    const width = this.fields.reduce((sum, field) => sum + (field.most > 1 ? field.width + 2 : 1), 0);
    if (width > MAX_INPUT_BITS) {
      const limit = `a session carries at most ${MAX_INPUT_BITS}`;
      throw new CairnError('limit-exceeded', `game.input takes ${width} bits for each player, and ${limit}.`);
    }
    this.actions = new ActionCodec(actions);
    if (this.actions.maxBytes > MAX_ACTION_BYTES) {
      const limit = `a session carries at most ${MAX_ACTION_BYTES}`;
      throw new CairnError(
        'limit-exceeded',
        `One of game.actions may take ${this.actions.maxBytes} bytes, and ${limit}.`,
      );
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

  actionsOf(row: InputRow): Action[] {
    return row.flatMap(
      (move, player) => move?.actions.map((bytes) => this.actions.decode(player, bytes) as Action) ?? [],
    );
  }

  /** Whether a button is down that was up. */
  hasPress(codes: Codes, previous: Codes): boolean {
    return this.fields.some(({ control }, index) => control === 'button' && codes[index] > previous[index]);
  }

  /** `codes`, with each button also down if it is in `other`. */
  withButtons(codes: Codes, other: Codes): Codes {
    return codes.map((code, index) => (this.fields[index].control === 'button' ? code | other[index] : code));
  }

  /** The most bits that a move takes, and its flag in a row. */
  maxWidthOf(move: Move | null): number {
    return move ? this.widest + 2 + 8 * bytesIn(move.actions) + 20 * move.actions.length : 1;
  }

  writeMove(writer: BitWriter, { codes, actions }: Move, previous?: Move | null): void {
    this.write(writer, codes, previous?.codes ?? this.neutral);
    for (let index = 0; writer.flag(index < actions.length); index++) this.writeAction(writer, actions[index]);
  }

  readMove(reader: BitReader, previous?: Move | null): Move {
    const codes = this.read(reader, previous?.codes ?? this.neutral);
    const actions: Uint8Array[] = [];
    while (reader.flag()) if (actions.push(this.readAction(reader)) > MAX_ACTIONS_A_MOVE) throw malformed();
    return { codes, actions };
  }

  writeAction(writer: BitWriter, bytes: Uint8Array): void {
    writer.number(bytes.length);
    for (const byte of bytes) writer.bits(byte, 8);
  }

  readAction(reader: BitReader): Uint8Array {
    const bytes = Uint8Array.from({ length: reader.number(this.actions.maxBytes) }, () => reader.bits(8));
    if (!this.actions.decode(0, bytes)) throw malformed();
    return bytes;
  }

  private write(writer: BitWriter, codes: Codes, previous: Codes): void {
    if (!writer.flag(!isSameList(codes, previous))) return;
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

  private read(reader: BitReader, previous: Codes): Codes {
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
