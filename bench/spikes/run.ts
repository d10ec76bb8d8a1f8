// One measure, printed as JSON: its figures by the name of their row. `npm run bench:spikes` builds it as dist/run.js.

/** Loading the library is part of the first, so each is loaded only when it is asked for. */
const MEASURES = {
  start: async () => (await import('./start.js')).measureStart(),
  memory: async () => (await import('./checkpoints.js')).measureMemory(),
  saving: async () => (await import('./checkpoints.js')).measureSaving(),
  ticks: async () => (await import('./ticks.js')).measureTicks(),
  state: async () => (await import('./game-code.js')).measureState(),
  math: async () => (await import('./game-code.js')).measureMath(),
};
export type MeasureName = keyof typeof MEASURES;

console.log(JSON.stringify(await MEASURES[process.argv[2] as MeasureName]()));
