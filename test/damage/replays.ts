// Replays that are damaged inside their gzip, and under checksums that fit.
import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { Recorder, Replay, World } from 'cairn-physics';
import { openReplay } from 'cairn-physics/revisions';
import fc from 'fast-check';
import { Checksum } from '../../src/replay/encoding/pages.js';
import { defineShape, shapeDataIn, shapeName } from '../../src/replay/encoding/shapes.js';
import { digestOf } from '../../src/state/digest.js';
import { decodeSnapshot, encodeSnapshot } from '../../src/state/snapshot.js';
import older from '../fixtures/format-1/game.js';
import { type Line, linesOf, textOf } from '../replay/support.js';
import {
  anyByteEdit,
  anyPlace,
  jsonOf,
  outcomeOf,
  pick,
  seal,
  someEdits,
  trial,
  withByteEdit,
  withEdits,
  wrongInteger,
} from '../support/damage.js';
import { game, newSimulation, play } from './game.js';
import { samples, someChanges, withChanges } from './snapshots.js';

const sim = newSimulation();
const recorder = new Recorder(sim, { keyframeInterval: 3 });
play(sim, 2);
for (let round = 0; round < 2; round++) {
  const mark = sim.checkpoint();
  play(sim, 1);
  sim.restore(mark);
}
play(sim, 1);

export const withCalls = linesOf(recorder.toBytes());
export const withoutCalls = linesOf(recorder.toBytes({ calls: false }));
/** The same records, each with its lists in further lines. */
export const spread = withCalls.flatMap(({ define = [], commands, ...rest }) => [
  { ...rest, more: true },
  ...(commands ? [{ commands, more: true }] : []),
  { define },
]);
export const ofRevision1 = linesOf(readFileSync('test/fixtures/format-1/game.cairn')).slice(0, 4);

/** Uses a replay in every way. Gives the status of `verify`, or the code of the refusal. */
export async function useReplay(text: string | Uint8Array, rules: object = game): Promise<string> {
  const parsed = outcomeOf(() => Replay.parse(gzipSync(text, { level: 1 })));
  if (!(parsed instanceof Replay)) return parsed.code;
  const replay = await openReplay(parsed);
  const options = replay.header.calls ? {} : { game: rules };
  const results = [{}, { game: rules }].map((given) => outcomeOf(() => replay.verify(given)));
  // The command sends its results as JSON.
  JSON.stringify(results);
  const result = results[replay.header.calls ? 0 : 1];
  const end = outcomeOf(() => replay.seek(replay.endTick, options));
  if (result.ok) assert.equal(end.tick, replay.endTick);
  outcomeOf(() => {
    const playback = replay.play(options);
    while (playback.step()) JSON.stringify([playback.inputs, playback.actions]);
  });
  return result.status ?? result.code;
}

/** Gives each state the checksum of the pages as they are now. */
function resealed(lines: Line[]): string {
  const pages = new Map();
  for (const line of lines) {
    for (const definition of line.define ?? []) pages.set(definition[0], definition);
    const checksum = new Checksum();
    for (const definition of pages.values()) checksum.add(definition);
    for (const key of ['snapshot', 'keyframe']) if (line[key]) line[key] = { checksum: `${checksum}` };
  }
  return textOf(lines);
}

function withDefinition(names: RegExp, at: number, change: (definition: string[], lines: Line[]) => unknown): string {
  const lines = structuredClone(withCalls);
  const all = lines.flatMap(({ define = [] }) => define).filter(([name, text]) => text && names.test(name));
  change(pick(all, at), lines);
  return resealed(lines);
}

const inBase64 = (text: string, change) => Buffer.from(change(Buffer.from(text, 'base64'))).toString('base64');
const inBytes = (lines: Line[], rules?: object) =>
  trial(anyByteEdit, (edit) => useReplay(withByteEdit(Buffer.from(textOf(lines)), edit), rules));
const inValues = (lines: Line[], rules?: object) =>
  trial(someEdits, (edits) => useReplay(withEdits(lines, edits).map(jsonOf).join('\n'), rules));

/** A logged call must change nothing, or leave a world that works. It is tried alone, which costs far less than a replay. */
function inCalls() {
  const replay = Replay.parse(textOf(withCalls));
  const world = replay.seek(replay.endTick);
  const [host, mark, before] = [replay.revision.hostOf(world), world.checkpoint(), world.hash()];
  // The first snapshot holds the work of setup, so its calls are logged here.
  const setUp = new World();
  const calls = JSON.parse(JSON.stringify([...replay.entries()].flatMap(({ commands = [] }) => commands)));
  replay.revision.hostOf(setUp).observers.add({ command: (call) => calls.push(call) });
  game.setup(setUp, { config: {} });
  const byOp = [...new Set(calls.map(({ op }) => op))].map((op) => calls.filter((call) => call.op === op));
  const rich = byOp.filter(([{ op }]) => /create|drive|add/.test(op));
  return trial(fc.tuple(fc.constantFrom(byOp, rich), anyPlace, someEdits), ([kinds, at, edits]) => {
    const call = JSON.parse(jsonOf(withEdits(pick(pick(kinds, at), at >> 8), edits)));
    world.restore(mark);
    const refusal = outcomeOf(() => void host.run(call));
    if (refusal) assert.equal(world.hash(), before);
    else for (let tick = 0; tick < 2; tick++) world.step();
    if (!refusal) assert.equal(World.fromSnapshot(world.snapshot()).hash(), world.hash());
    return refusal?.code ?? 'ok';
  });
}

const late = World.fromSnapshot(samples[2]);

export const REPLAY_TRIALS = {
  calls: inCalls(),
  bytes: inBytes(withCalls),
  values: inValues(withCalls),
  'values, without calls': inValues(withoutCalls),
  'values, in several lines a record': inValues(spread),
  'values, of revision 1': inValues(ofRevision1, older),
  'the snapshot of revision 1': trial(anyByteEdit, (edit) => {
    const [first, ...rest] = ofRevision1;
    const snapshot = inBase64(first.snapshot, (bytes) => seal(withByteEdit(bytes.subarray(0, -8), edit)));
    return useReplay(textOf([{ ...first, snapshot }, ...rest]), older);
  }),
  'the rows of a state of revision 1': trial(someChanges, (changes) => {
    // No hash is compared on the way to a tick, so the sealed engine steps whatever it opens.
    const snapshot = Buffer.from(withChanges(2, changes)).toString('base64');
    const { tick } = late;
    const lines = [
      { ...ofRevision1[0], start: tick, fromSetup: false, snapshot },
      { tick: tick + 1 },
      { tick: tick + 2 },
    ];
    return useReplay(textOf(lines), older);
  }),
  'packed ticks': trial(fc.tuple(anyPlace, anyByteEdit), ([at, edit]) => {
    const lines = structuredClone(withoutCalls);
    const line = pick(
      lines.filter(({ packed }) => packed),
      at,
    );
    line.packed = inBase64(line.packed, (bytes) => withByteEdit(bytes, edit));
    return useReplay(textOf(lines));
  }),
  pages: trial(fc.tuple(anyPlace, anyByteEdit), ([at, edit]) =>
    useReplay(
      withDefinition(/^(?!shape|layout)/, at, (definition) => {
        const [name, text] = definition;
        const change = (bytes) => Buffer.from(withByteEdit(bytes, edit));
        definition[1] = name.startsWith('game') ? `${change(Buffer.from(text))}` : inBase64(text, change);
      }),
    ),
  ),
  'the layout': trial(someEdits, (edits) =>
    useReplay(
      withDefinition(/^layout/, 0, (definition) => {
        definition[1] = inBase64(definition[1], (bytes) => {
          try {
            return encodeSnapshot(withEdits(decodeSnapshot(bytes), edits));
          } catch {
            // The format has no bytes for it.
            return bytes.subarray(1);
          }
        });
      }),
    ),
  ),
  'the data of shapes': trial(
    fc.tuple(anyPlace, anyPlace, wrongInteger, fc.constantFrom('set', 'set', 'cut', 'add')),
    ([at, place, value, how]) => {
      // Under its new name, in a call: a page would name it by its digest too.
      const [name, text] = pick(
        withCalls.flatMap(({ define = [] }) => define).filter(([name]) => name.startsWith('shape/')),
        at,
      );
      const values = [...shapeDataIn([name, text])];
      values.splice(place % values.length, { set: 1, cut: Infinity, add: 0 }[how], ...(how === 'cut' ? [] : [value]));
      const data = Float64Array.from(values);
      const shape = { type: pick(['hull', 'mesh', 'heightfield'], at >> 8), data: shapeName(digestOf(data)) };
      const lines = structuredClone(withCalls.slice(0, 3));
      lines[1].define = [...(lines[1].define ?? []), defineShape(shape.data, data)];
      lines[1].commands.push({ op: 'createBody', options: { type: 'static', geometries: [{ shape }] } });
      return useReplay(textOf(lines));
    },
  ),
};
