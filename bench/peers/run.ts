// One measure of one scene in one engine, printed as a line of JSON. `npm run bench` builds it as dist/run.js.
import { Argument, Command } from 'commander';
import { ENGINE_NAMES, type EngineName, loadEngine } from './engines.js';
import { MEASURES, type MeasureName } from './measures/index.js';
import { Player } from './measures/player.js';
import { capOption, type Limits, shortOption } from './options.js';
import { cutShort, SCENE_NAMES, SCENES, type SceneName } from './scenes/index.js';
import { endTurn } from './turns.js';

const command = new Command('run.js')
  .addArgument(new Argument('<engine>').choices(ENGINE_NAMES))
  .addArgument(new Argument('<scene>').choices(SCENE_NAMES))
  .addArgument(new Argument('[measure]').choices(Object.keys(MEASURES)).default('step'))
  .addOption(shortOption)
  .addOption(capOption)
  .option('--in-turns', 'waits for a byte of input before each part of the scene')
  .parse();
const [engine, sceneName, measure] = command.processedArgs as [EngineName, SceneName, MeasureName];
const { short, cap, inTurns } = command.opts<Limits & { inTurns?: boolean }>();

const create = await loadEngine(engine);
const result = await MEASURES[measure]({
  start: (scene) => new Player(create, cutShort(scene, short), cap, inTurns ? endTurn : undefined),
  scene: SCENES[sceneName](),
  isShort: short !== undefined,
});
// JSON would turn NaN into null, which passes for 0 in a comparison.
console.log(
  JSON.stringify(result, (_, value) => (Number.isFinite(value) || typeof value !== 'number' ? value : 'NaN')),
);
