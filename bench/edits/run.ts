// One measure, printed as JSON: its figures by the name of their row. `npm run bench:edits` builds it as dist/run.js.
import { COLD_MEASURES } from './cold.js';
import { measureGrowth } from './growth.js';
import { measureWarm } from './warm.js';

const MEASURES = { ...COLD_MEASURES, warm: measureWarm, growth: measureGrowth };
export type MeasureName = keyof typeof MEASURES;

console.log(JSON.stringify(MEASURES[process.argv[2] as MeasureName]()));
