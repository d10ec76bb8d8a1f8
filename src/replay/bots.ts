// Seeded stand-ins for players.
import tychei from 'seedrandom/lib/tychei.js';
import type { Action, ActionField, ActionSchema } from './actions.js';
import { isText } from './actions.js';
import type { Game } from './game.js';
import type { TickInputs } from './inputs.js';
import { AXIS_STEPS, type Control, fromCode, type Input, type InputSchema, maxCodeOf } from './inputs.js';

const MIN_HOLD = 6;
const MAX_HOLD = 60;
/** Ticks. A shorter run has its absences and actions closer together, so that it still has all of them. */
const MAX_PERIOD = 600;
const MAX_USUAL_TEXT = 20;
/** What players type, and what tends to break the code that takes it. */
export const TEXT_PIECES = [...'abcXYZ019 ', '"', '\\', '<b>', '&', '\n', 'é', '字', '🙂'];

type Draw = (min: number, max: number) => number;

/** Each call of the result gives the next tick's inputs. A bot holds each control for a while, as a player does. */
export function createBots(schema: InputSchema, players: number, seed: string): () => Input[] {
  const bots = Array.from({ length: players }, (_, player) =>
    // A generator for each control, so that adding a player or a control leaves the others' inputs as they were.
    Object.entries(schema).map(([name, control]) => ({
      name,
      next: holdControl(control, `${seed}/${player}/${name}`),
    })),
  );
  return () => bots.map((controls) => Object.fromEntries(controls.map(({ name, next }) => [name, next()])));
}

/**
 * Each call of the result gives the next tick of a match of `ticks`: the bots' inputs, and also their absences and
 * actions. All stay for half a period, as a leave may end a game, and each has left and come back by the period's end.
 */
export function createPlay(
  game: Pick<Required<Game>, 'input' | 'actions'>,
  players: number,
  seed: string,
  ticks = MAX_PERIOD,
): () => { inputs: TickInputs; actions: Action[] } {
  const period = Math.min(ticks, MAX_PERIOD);
  const nextInputs = createBots(game.input, players, seed);
  const presences = Array.from({ length: players }, (_, player) => comeAndGo(period, `${seed}/${player}`));
  const senders = presences.flatMap((_, player) =>
    Object.entries(game.actions).map(([type, fields]) => ({
      player,
      type,
      next: sendActions(fields, period, `${seed}/${player}/actions/${type}`),
    })),
  );
  return () => {
    const inputs = nextInputs().map((input, player) => (presences[player]() ? input : null));
    const actions = senders.flatMap(({ player, type, next }) => next().map((data) => ({ player, type, ...data })));
    return { inputs, actions: actions.filter(({ player }) => inputs[player]) as Action[] };
  };
}

function createDraw(seed: string): Draw {
  const generator = tychei(seed);
  return (min, max) => min + ((generator.int32() >>> 0) % (max - min + 1));
}

/** Gives whether the player is there, tick by tick. */
function comeAndGo(period: number, seed: string): () => boolean {
  const draw = createDraw(seed);
  const part = (divisor: number): number => Math.max(1, Math.floor(period / divisor));
  let isPresent = true;
  let ticksLeft = part(2) + draw(0, part(8) - 1);
  let longestAbsence = part(4);
  return () => {
    if (ticksLeft === 0) {
      isPresent = !isPresent;
      ticksLeft = isPresent ? draw(part(10), part(1)) : draw(Math.ceil(longestAbsence / 2), longestAbsence);
      if (isPresent) longestAbsence = part([1, 4, 30, MAX_PERIOD][draw(0, 3)]);
    }
    ticksLeft--;
    return isPresent;
  };
}

/** Gives the data of each action of one type, tick by tick: mostly none, and now and then two at once. */
function sendActions(fields: ActionSchema[string], period: number, seed: string): () => object[] {
  const draw = createDraw(seed);
  const longestPause = Math.ceil(period / 8);
  let ticksLeft = draw(1, longestPause);
  return () => {
    if (--ticksLeft > 0) return [];
    ticksLeft = draw(1, longestPause);
    return Array.from({ length: draw(0, 5) === 0 ? 2 : 1 }, () =>
      Object.fromEntries(Object.entries(fields).map(([name, field]) => [name, drawField(field, draw)])),
    );
  };
}

/** One time in four it takes an end of the field's range. */
function drawField(field: ActionField, draw: Draw): number | boolean | string {
  const isExtreme = draw(0, 3) === 0;
  if (!isText(field)) return isExtreme ? fromCode(field, draw(0, 1) * maxCodeOf(field)) : drawValue(field, draw);
  const length = isExtreme ? draw(0, 1) * field.maxLength : draw(1, Math.min(field.maxLength, MAX_USUAL_TEXT));
  let text = '';
  while (text.length < length) {
    const piece = TEXT_PIECES[draw(0, TEXT_PIECES.length - 1)];
    if (text.length + piece.length <= length) text += piece;
  }
  return text;
}

function holdControl(control: Control, seed: string): () => number | boolean {
  const draw = createDraw(seed);
  let value: number | boolean = 0;
  let ticksLeft = 0;
  return () => {
    if (ticksLeft === 0) {
      value = drawValue(control, draw);
      ticksLeft = draw(MIN_HOLD, MAX_HOLD);
    }
    ticksLeft--;
    return value;
  };
}

function drawValue(control: Control, draw: Draw): number | boolean {
  if (control === 'button') return draw(0, 2) === 0;
  if (control !== 'axis') return fromCode(control, draw(0, maxCodeOf(control)));
  // Half the time a key (-1, 0 or 1), half the time a stick.
  return draw(0, 1) === 0 ? draw(-1, 1) : draw(-AXIS_STEPS, AXIS_STEPS) / AXIS_STEPS;
}
