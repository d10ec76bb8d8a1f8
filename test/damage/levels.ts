// glTF files, and the levels that they become.
import assert from 'node:assert/strict';
import { type CairnError, Recorder, Replay, Simulation } from 'cairn-physics';
import fc from 'fast-check';
import { parseJson } from '../../src/node/parse-json.js';
import { CUBE, compressed, ELL, importerIn, single } from '../levels/support.js';
import {
  anyByteEdit,
  anyPlace,
  jsonOf,
  outcomeOf,
  pick,
  someEdits,
  trial,
  withByteEdit,
  withEdits,
} from '../support/damage.js';

function plain() {
  const gltf = single(ELL, { rotation: [0, 0.6, 0, 0.8], scale: [1, 2, 3], children: [1] });
  gltf.node({ name: 'Box-convcol', mesh: gltf.mesh(CUBE), translation: [1, 2, 3] });
  return gltf;
}

/** It has every part of glTF that is read, but for compression. */
function elaborate() {
  const gltf = plain();
  const part = { bufferView: 1, componentType: 5123, byteOffset: 0 };
  gltf.json.accessors[0].sparse = { count: 1, indices: part, values: { bufferView: 0, byteOffset: 0 } };
  gltf.json.bufferViews[0].byteStride = 12;
  const [primitive] = gltf.json.meshes[0].primitives;
  primitive.targets = [{ POSITION: 0 }];
  primitive.attributes.JOINTS_0 = gltf.accessor(new Uint8Array(48), 'VEC4');
  primitive.attributes.WEIGHTS_0 = gltf.accessor(new Uint8Array(48).fill(64), 'VEC4', { normalized: true });
  Object.assign(gltf.json.nodes[0], { skin: 0, weights: [0.5], extras: { a: 1, cairn: 'two-sided' } });
  gltf.json.nodes[1].extensions = { EXT_mesh_gpu_instancing: { attributes: { TRANSLATION: 2 } } };
  const matrix = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1];
  gltf.node({
    name: 'Cart',
    children: [gltf.node({ matrix, mesh: gltf.mesh({ ...CUBE, mode: 5 }, { ...CUBE, mode: 6 }) })],
  });
  const skins = [{ joints: [1], inverseBindMatrices: gltf.accessor(matrix, 'MAT4') }];
  Object.assign(gltf.json, { scene: 0, skins, extensionsRequired: [] });
  return gltf;
}

export async function sampleFiles(): Promise<Buffer[]> {
  const glb = plain().glb();
  return [elaborate().glb(), await compressed(glb, 'draco'), await compressed(glb, 'meshopt')];
}

function split(glb: Buffer) {
  const end = 20 + glb.readUInt32LE(12);
  return { json: JSON.parse(`${glb.subarray(20, end)}`), binary: glb.subarray(end + 8) };
}

function join(text: string, binary: Uint8Array): Buffer {
  const json = Buffer.from(text);
  const words = (...numbers) => new Uint8Array(new Uint32Array(numbers).buffer);
  const start = words(0x46546c67, 2, 28 + json.length + binary.length, json.length, 0x4e4f534a);
  return Buffer.concat([start, json, words(binary.length, 0x4e4942), binary]);
}

const game = {
  name: 'level',
  setup(world, { config: level }) {
    for (const { name, position, rotation, collider } of level.nodes) {
      const type = name === 'Loose' ? 'dynamic' : 'static';
      if (collider !== undefined) world.createBody({ type, position, rotation, geometries: level.colliders[collider] });
    }
    world.createBody({ shape: { type: 'sphere', radius: 0.5 }, position: [0.5, 0.5, 0.5] });
    return {};
  },
  update() {},
};

/** A level that a game can be set up with must then step, and be recorded. */
function playLevel(text: Uint8Array): string {
  const sim = outcomeOf(() => new Simulation(game, { config: parseJson('The config', text) }));
  if (!(sim instanceof Simulation)) {
    // The game's own code may stumble over the level's shape, but the library's may not.
    assert.ok(
      !sim.cause || sim.cause.name === 'CairnError' || /^\s+at .*setup/.test(sim.cause.stack.split('\n')[1]),
      sim.cause,
    );
    return sim.code;
  }
  const recorder = new Recorder(sim);
  for (let tick = 0; tick < 3; tick++) sim.step();
  assert.equal(Replay.parse(recorder.toBytes()).verify({ game }).status, 'ok');
  return 'played';
}

export async function levelTrials(folder: string, files: Buffer[], more = {}) {
  const load = importerIn(folder);
  const open = async (file: Uint8Array): Promise<string> => {
    const level = await load(file, {}, more).catch((error) => outcomeOf(() => assert.fail(error)));
    if (level instanceof Error) return (level as CairnError).code;
    const sim = new Simulation(game, { config: level });
    sim.step();
    return 'played';
  };
  const parts = files.map(split);
  const level = await load(files[0]);
  level.nodes[1].name = 'Loose';
  return {
    'the bytes of a file': trial(fc.tuple(anyPlace, anyByteEdit), ([at, edit]) =>
      open(withByteEdit(pick(files, at), edit)),
    ),
    'the buffer of a file': trial(fc.tuple(anyPlace, anyByteEdit), ([at, edit]) => {
      const { json, binary } = pick(parts, at);
      return open(join(JSON.stringify(json), withByteEdit(binary, edit)));
    }),
    'the JSON of a file': trial(fc.tuple(anyPlace, someEdits), ([at, edits]) => {
      const { json, binary } = pick(parts, at);
      return open(join(jsonOf(withEdits(json, edits)), binary));
    }),
    'a level as a config': trial(someEdits, (edits) => playLevel(Buffer.from(jsonOf(withEdits(level, edits))))),
  };
}
