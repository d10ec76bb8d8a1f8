import { defineGame, Recorder, Replay, Simulation } from 'cairn-physics';
import fc from 'fast-check';
import { describe, expect, expectTypeOf, test } from 'vitest';
import { ActionCodec, readAction } from '../../src/replay/actions.js';
import { edited, errorOf, linesOf } from './support.js';

const ODD_TEXT = '<b>"é\n\u001b[31m\u202e字🙂\ud83d';

const chat = defineGame({
  name: 'chat',
  input: { aim: 'angle' },
  actions: {
    place: { x: { min: -5, max: 1000 }, turn: 'angle', lean: 'axis', isBig: 'button' },
    say: { text: { maxLength: 20 } },
    wave: {},
  },
  setup: (_world, { config }: { config?: { level: number } }) => ({ level: config?.level ?? 0, aim: 0, blocks: 0 }),
  update(world, state, [{ aim }], { actions, config, emit }) {
    state.aim = aim;
    for (const action of actions) {
      emit({ type: 'did', action, level: config?.level ?? 0 });
      if (action.type === 'say') expectTypeOf(action.text).toEqualTypeOf<string>();
      if (action.type !== 'place') continue;
      world.createBody({ shape: { type: 'sphere', radius: 0.5 }, position: [action.x, 0, 0] });
      state.blocks++;
    }
  },
});

const place = { player: 1, type: 'place', x: 3, turn: 0, lean: 0.5, isBig: false } as const;
const say = (text: string, player = 0) => ({ player, type: 'say', text }) as const;
const seen = (sim) => sim.events.filter(({ type }) => type === 'did').map(({ action }) => action);

describe('a simulation', () => {
  test('gives update each action once, quantised, by player and then as given', () => {
    const sim = new Simulation(chat, { players: 2 });
    sim.step([{}, {}], [{ ...place, lean: 7, turn: 2 * Math.PI }, say('b'), say('c', 1), say('a')]);
    expect(seen(sim)).toEqual([say('b'), say('a'), { ...place, lean: 1 }, say('c', 1)]);
    sim.step();
    expect([seen(sim), sim.state.blocks]).toEqual([[], 1]);
  });

  test.each([
    [{ ...place, type: 'plaec' }, 'actions[1].type is "plaec", which is not in game.actions. The game has: "place",'],
    [{ ...place, type: 'toString' }, 'is not in game.actions'],
    [{ ...place, x: 1001 }, 'actions[1].x must be from -5 to 1000, but is 1001.'],
    [{ ...place, x: 0.5 }, 'actions[1].x must be an integer'],
    [{ ...place, turn: Number.NaN }, 'actions[1].turn must be a finite number'],
    [{ ...place, y: 1 }, 'actions[1] has no field "y".'],
    [{ player: 0, type: 'say' }, 'actions[1].text is missing.'],
    [say('a'.repeat(21)), 'actions[1].text has a length of 21, and the most is 20.'],
    [say(7 as never), 'actions[1].text must be a string, but is 7.'],
    [say('', 3), 'actions[1].player must be from 0 to 2, but is 3.'],
    [say('', 2), 'actions[1] is by player 2, who is absent in this tick.'],
    [null, 'actions[1] must be an object'],
  ])('refuses %j, and runs nothing', (action, message) => {
    const sim = new Simulation(chat, { players: 3 });
    const hash = sim.hash();
    expect(errorOf(() => sim.step([{}, {}, null], [place, action as never])).message).toContain(message);
    expect(sim.hash()).toBe(hash);
  });

  test.each([
    [[], 'game.actions must be an object'],
    [{ jump: true }, 'game.actions.jump must be an object that names the fields, or {} for none'],
    [
      { say: { text: 'text' } },
      "game.actions.say.text must be 'axis', 'angle', 'button', { min, max } or { maxLength }",
    ],
    [{ say: { text: { maxLength: 4097 } } }, 'game.actions.say.text.maxLength must be from 1 to 4096'],
    [{ buy: { type: 'button' } }, 'game.actions.buy.type needs another name'],
  ])('refuses the schema %j', (actions, message) => {
    expect(errorOf(() => defineGame({ ...chat, actions } as never)).message).toContain(message);
  });

  test('wraps an angle to the nearest of 65,536 steps from -π up to π', () => {
    const sim = new Simulation(chat);
    const take = (aim: number) => {
      sim.step([{ aim }]);
      return sim.state.aim;
    };
    expect([0, Math.PI / 2, Math.PI, -2.5 * Math.PI].map(take)).toEqual([0, Math.PI / 2, -Math.PI, -Math.PI / 2]);
    const property = fc.property(fc.double({ min: -1e4, max: 1e4, noNaN: true }), (angle) => {
      const aim = take(angle);
      expect(aim >= -Math.PI && aim < Math.PI).toBe(true);
      expect(Math.hypot(Math.cos(aim) - Math.cos(angle), Math.sin(aim) - Math.sin(angle))).toBeLessThan(4.8e-5);
      expect(take(aim)).toBe(aim);
    });
    fc.assert(property, { seed: 1 });
    expect(Math.abs(take(1e300))).toBeLessThanOrEqual(Math.PI);
  });

  test('gives update its config, and keeps what is emitted with a checkpoint and out of the hash', () => {
    const [sim, twin] = [0, 1].map(() => new Simulation(chat, { config: { level: 4 } }));
    sim.step([{}], [say('hi')]);
    twin.step();
    const checkpoint = sim.checkpoint();
    expect(sim.hash()).toBe(twin.hash());
    sim.step();
    sim.restore(checkpoint);
    expect(sim.events).toEqual([{ type: 'did', action: say('hi'), level: 4 }]);
  });

  test.each([
    ['goal', 'event must be an object'],
    [{ team: 1 }, 'event.type must be a string'],
    [{ type: 'merge' }, "which the world's events use"],
    [{ type: 'goal', tick: 1 }, 'event.tick needs another name'],
    [{ type: 'goal', by: new Map() }, 'event.by is an instance of "Map"'],
  ])('refuses to emit %j, and keeps the events of the tick before', (event, message) => {
    let kept = (_event) => {};
    const sim = new Simulation({
      name: 'loud',
      setup: () => ({}),
      update(world, _state, _inputs, { emit }) {
        kept = emit;
        emit({ type: 'fine', at: world.tick });
        if (world.tick === 1) emit(event as never);
      },
    });
    sim.step();
    expect(errorOf(() => kept({ type: 'late' })).code).toBe('read-only');
    expect(errorOf(() => sim.step()).message).toContain(message);
    expect(sim.events).toEqual([{ type: 'fine', at: 0 }]);
  });
});

describe('the bytes of an action', () => {
  const schema = chat.actions ?? {};
  const codec = new ActionCodec(schema);

  test('give it back, and are few', () => {
    const text = fc.array(fc.nat(0xffff), { maxLength: 20 }).map((units) => String.fromCharCode(...units));
    const number = fc.double({ min: -9, max: 9, noNaN: true });
    const data = fc.oneof(
      fc.record({ text }).map((fields) => ['say', fields]),
      fc
        .record({ x: fc.integer({ min: -5, max: 1000 }), turn: number, lean: number, isBig: fc.boolean() })
        .map((fields) => ['place', fields]),
    );
    const property = fc.property(data, ([type, fields]) => {
      const action = readAction(schema, 5, type, fields);
      expect(JSON.stringify(codec.decode(5, codec.encode(action)))).toBe(JSON.stringify(action));
    });
    fc.assert(property, { seed: 1 });
    // 2 bits of type; 10 + 16 + 9 + 1 of a place; 5 of length, and 8 or 17 for each unit of text.
    const sizes = [{ player: 0, type: 'wave' }, place, say('hello'), say('字'.repeat(20))].map(
      (action) => codec.encode(action as never).length,
    );
    expect([...sizes, codec.maxBytes]).toEqual([1, 5, 6, 44, 44]);
  });

  test('are refused unless they are the one encoding of a valid action', () => {
    let taken = 0;
    const property = fc.property(fc.uint8Array({ maxLength: 6 }), (bytes) => {
      const action = codec.decode(0, bytes);
      if (!action) return;
      const { player, type, ...fields } = action;
      expect(codec.encode(readAction(schema, player, type, fields))).toEqual(bytes);
      taken++;
    });
    fc.assert(property, { seed: 1, numRuns: 3000 });
    expect(taken).toBeGreaterThan(0);
    const bytes = codec.encode(place);
    for (const bad of [[], [3], bytes.subarray(0, 4), [...bytes, 0]])
      expect(codec.decode(0, Uint8Array.from(bad))).toBeUndefined();
    expect(new ActionCodec({}).decode(0, Uint8Array.of(0))).toBeUndefined();
  });
});

describe('a replay', () => {
  const script = { 2: [say(ODD_TEXT), place], 5: [say('again')] };

  function record(): Recorder {
    const sim = new Simulation(chat, { players: 2 });
    const recorder = new Recorder(sim);
    while (sim.tick < 8) {
      const before = sim.checkpoint();
      if (sim.tick === 3) {
        sim.step([{}, {}], [place]);
        sim.restore(before);
      }
      sim.step([{ aim: sim.tick }, {}], script[sim.tick + 1]);
    }
    return recorder;
  }

  test.each([true, false])('with calls: %s verifies, and plays the actions that lasted', (calls) => {
    const replay = Replay.parse(record().toBytes({ calls }));
    expect(replay.verify({ game: chat })).toMatchObject({ ok: true, fromSetup: true });
    expect(replay.seek(8, { game: chat }).state.blocks).toBe(1);
    for (const game of calls ? [chat, undefined] : [chat]) {
      const playback = replay.play({ game } as never);
      const found = {};
      while (playback.step()) if (playback.actions.length > 0) found[playback.tick] = playback.actions;
      expect(found).toEqual(script);
    }
  });

  test.each([
    ['state', (line) => Object.assign(line.actions[0], { text: 'changed' })],
    ['state', (line) => line.actions.shift()],
    ['actions', (line) => line.actions.reverse()],
    ['error', (line) => Object.assign(line, { actions: 7 })],
  ])('diverges in %s when an action is edited, even one with no effect', (cause, edit) => {
    const replay = edited(record().toBytes(), (lines) => edit(lines[2]));
    expect(replay.verify({ game: chat })).toMatchObject({ status: 'diverged', tick: 2, cause });
  });

  test('takes a game that has gained an action, and not one that has changed one', () => {
    const replay = Replay.parse(record().toBytes());
    const verify = (actions) => replay.verify({ game: { ...chat, actions: { ...chat.actions, ...actions } } });
    expect(verify({ dance: {} }).ok).toBe(true);
    expect(verify({ say: {} })).toMatchObject({ status: 'other-game', message: expect.stringContaining('"say"') });
  });

  test('of a game with no actions has no trace of them', () => {
    const sim = new Simulation({ name: 'quiet', setup: () => ({}), update() {} });
    const recorder = new Recorder(sim);
    sim.step([{}], []);
    expect(JSON.stringify(linesOf(recorder.toBytes()))).not.toContain('actions');
  });
});
