// A game's one-shot commands: their schema, how they are checked, and their bytes.
import { CairnError, describe } from '../errors.js';
import { BitSink, BitSource, widthOf } from '../state/bits.js';
import { childPath } from '../state/diff.js';
import { invalid, readInteger, readOptions } from '../world/input.js';
import { type Control, fromCode, maxCodeOf, readControl, readValue, type TickInputs, toCode } from './inputs.js';
import { isRecord } from './plain-data.js';

/** Text of at most `maxLength` UTF-16 code units, as `String.length` counts. */
export type TextField = {
  /** From 1 to 4,096. */
  readonly maxLength: number;
};

/** What one field of an action holds: what a control can, or text. */
export type ActionField = Control | TextField;

/** A game's actions by type, each with its fields by name. */
export type ActionSchema = { readonly [type: string]: { readonly [name: string]: ActionField } };

/** What a field of this kind gives. */
type FieldValue<Kind> = Kind extends 'button' ? boolean : Kind extends TextField ? string : number;

/** The values of an action with these fields. */
export type ActionData<Fields> = { readonly [Name in keyof Fields]: FieldValue<Fields[Name]> };

/** Something that a player does once: `player`, `type`, and the fields of that type. */
export type Action<Actions extends ActionSchema = ActionSchema> = {
  [Type in keyof Actions & string]: {
    /** The slot of the player who did it. */
    readonly player: number;
    /** Its name in the game's `actions`. */
    readonly type: Type;
  } & ActionData<Actions[Type]>;
}[keyof Actions & string];

export const NO_ACTIONS: readonly Action[] = Object.freeze([]);

const MAX_TYPES = 256;
const MAX_FIELDS = 64;
const MAX_TEXT_LENGTH = 4096;
const OWN_KEYS = ['player', 'type'];
const FIELD_KINDS = "'axis', 'angle', 'button', { min, max } or { maxLength }";
/** Bits of a code unit of text, after the flag that says which. */
const [ASCII_WIDTH, UNIT_WIDTH] = [7, 16];

export function isText(field: ActionField): field is TextField {
  return typeof field === 'object' && 'maxLength' in field;
}

/** A frozen copy with its names sorted, so that the order in which a game lists them changes no hash. */
export function readActionSchema(path: string, value: unknown): ActionSchema {
  return readSorted(path, value, 'actions', MAX_TYPES, (typePath, fields) =>
    readSorted(typePath, fields, 'fields', MAX_FIELDS, readField),
  );
}

function readSorted<Item>(
  path: string,
  value: unknown,
  what: string,
  limit: number,
  read: (path: string, item: unknown, name: string) => Item,
): Readonly<Record<string, Item>> {
  if (!isRecord(value)) throw invalid(path, value, `an object that names the ${what}, or {} for none`);
  const names = Object.keys(value).sort();
  if (names.length > limit)
    throw new CairnError('limit-exceeded', `${path} has ${names.length} ${what}, and the most is ${limit}.`);
  const items = names.map((name) => [name, read(childPath(path, name, false), value[name], name)]);
  return Object.freeze(Object.fromEntries(items));
}

function readField(path: string, value: unknown, name: string): ActionField {
  if (OWN_KEYS.includes(name))
    throw new CairnError('invalid-argument', `${path} needs another name: every action has its own ${name}.`);
  if (!isRecord(value) || 'min' in value || 'max' in value) return readControl(path, value, FIELD_KINDS);
  if (!('maxLength' in value)) throw invalid(path, value, FIELD_KINDS);
  readOptions(path, value, ['maxLength']);
  return Object.freeze({ maxLength: readInteger(`${path}.maxLength`, value.maxLength, 1, MAX_TEXT_LENGTH) });
}

/** A tick's actions, checked and quantised. They are in order of player, and each player's stay in the order given. */
export function readActions(schema: ActionSchema, inputs: TickInputs, actions: unknown): readonly Action[] {
  if (actions === undefined) return NO_ACTIONS;
  if (!Array.isArray(actions)) throw invalid('actions', actions, 'an array');
  const checked = Array.from(actions, (action, index) => {
    const path = `actions[${index}]`;
    if (!isRecord(action)) throw invalid(path, action, 'an object with a player and a type');
    const { player: slot, type, ...data } = action;
    const player = readInteger(`${path}.player`, slot, 0, inputs.length - 1);
    if (inputs[player] === null)
      throw new CairnError('invalid-argument', `${path} is by player ${player}, who is absent in this tick.`);
    return readAction(schema, player, type, data, path);
  });
  return Object.freeze(checked.sort((a, b) => a.player - b.player));
}

/** One action, checked, quantised and frozen. Unlike an input, it must have all its fields. */
export function readAction(schema: ActionSchema, player: number, type: unknown, data: unknown, at?: string): Action {
  if (typeof type !== 'string' || !Object.hasOwn(schema, type)) {
    const problem = `${at ? `${at}.type` : "The action's type"} is ${describe(type)}, which is not in game.actions.`;
    throw new CairnError('unknown-option', `${problem} The game has${listOf(schema)}.`);
  }
  const [fields, path] = [schema[type], at ?? childPath('actions', type, false)];
  if (!isRecord(data)) throw invalid(path, data, "an object with the action's fields");
  const stranger = Object.keys(data).find((name) => !Object.hasOwn(fields, name));
  if (stranger !== undefined) {
    const known = `The action ${describe(type)} has${listOf(fields)}.`;
    throw new CairnError('unknown-option', `${path} has no field ${describe(stranger)}. ${known}`);
  }
  const values = Object.entries(fields).map(([name, field]) => {
    const value = Object.hasOwn(data, name) ? data[name] : undefined;
    return [name, readFieldValue(childPath(path, name, false), field, value)];
  });
  return Object.freeze({ player, type, ...Object.fromEntries(values) });
}

function listOf(named: object): string {
  const names = Object.keys(named);
  return names.length === 0 ? ' none' : `: ${names.map(describe).join(', ')}`;
}

function readFieldValue(path: string, field: ActionField, value: unknown): number | boolean | string {
  if (value === undefined) throw new CairnError('invalid-argument', `${path} is missing. An action needs every field.`);
  if (!isText(field)) return readValue(path, field, value);
  if (typeof value !== 'string') throw invalid(path, value, 'a string');
  if (value.length <= field.maxLength) return value;
  throw new CairnError('out-of-range', `${path} has a length of ${value.length}, and the most is ${field.maxLength}.`);
}

/** An action as bits: the number of its type, then each field. No two runs of bytes stand for the same action. */
export class ActionCodec {
  /** The most bytes that one action takes. The least is 1. */
  readonly maxBytes: number;
  private readonly schema: ActionSchema;
  private readonly types: readonly string[];
  private readonly typeWidth: number;

  constructor(schema: ActionSchema) {
    this.schema = schema;
    this.types = Object.keys(schema);
    this.typeWidth = Math.max(1, widthOf(this.types.length - 1));
    const widths = Object.values(schema).map((fields) =>
      Object.values(fields).reduce((sum, field) => sum + maxWidthOf(field), 0),
    );
    this.maxBytes = Math.ceil((this.typeWidth + Math.max(0, ...widths)) / 8);
  }

  /** Takes an action that has been checked. Its player is left out. */
  encode(action: Action): Uint8Array {
    const sink = new BitSink();
    sink.bits(this.types.indexOf(action.type), this.typeWidth);
    for (const [name, field] of Object.entries(this.schema[action.type])) {
      if (isText(field)) writeText(sink, field, action[name] as string);
      else sink.bits(toCode(field, action[name] as number | boolean), widthOf(maxCodeOf(field)));
    }
    return sink.toBytes();
  }

  /** Gives `undefined` for any bytes that `encode` could not have made. */
  decode(player: number, bytes: Uint8Array): Action | undefined {
    try {
      const action = this.read(player, new BitSource(bytes, malformed));
      const again = this.encode(action);
      return again.length === bytes.length && again.every((byte, at) => byte === bytes[at]) ? action : undefined;
    } catch (error) {
      if (error instanceof CairnError) return undefined;
      throw error;
    }
  }

  private read(player: number, source: BitSource): Action {
    const type = this.types[readUpTo(source, this.types.length - 1, this.typeWidth)];
    const values = Object.entries(this.schema[type]).map(([name, field]) => [
      name,
      isText(field) ? readText(source, field) : fromCode(field, readUpTo(source, maxCodeOf(field))),
    ]);
    return Object.freeze({ player, type, ...Object.fromEntries(values) });
  }
}

function maxWidthOf(field: ActionField): number {
  return isText(field) ? widthOf(field.maxLength) + field.maxLength * (1 + UNIT_WIDTH) : widthOf(maxCodeOf(field));
}

/** Code units, not UTF-8, so that even text that was cut in the middle of a surrogate pair arrives as it was. */
function writeText(sink: BitSink, { maxLength }: TextField, text: string): void {
  sink.bits(text.length, widthOf(maxLength));
  for (let index = 0; index < text.length; index++) {
    const unit = text.charCodeAt(index);
    sink.bits(unit, sink.flag(unit >= 1 << ASCII_WIDTH) ? UNIT_WIDTH : ASCII_WIDTH);
  }
}

function readText(source: BitSource, { maxLength }: TextField): string {
  const length = readUpTo(source, maxLength);
  return String.fromCharCode(...Array.from({ length }, () => source.bits(source.flag() ? UNIT_WIDTH : ASCII_WIDTH)));
}

function readUpTo(source: BitSource, max: number, width = widthOf(max)): number {
  const value = source.bits(width);
  if (value > max) throw malformed();
  return value;
}

function malformed(): CairnError {
  return new CairnError('invalid-argument', 'The bytes are no action of this game.');
}
