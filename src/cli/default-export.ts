import { isRecord } from '../replay/plain-data.js';

/** The game that a module exports. Other engines run this too, so it uses nothing of Node's. */
export function defaultExport(module: unknown): unknown {
  const exported = isRecord(module) ? module.default : undefined;
  // A module compiled to CommonJS has its default export one level down.
  const game = isRecord(exported) && (exported.__esModule || 'default' in exported) ? exported.default : exported;
  if (game === undefined) throw new Error('it has no default export. Write: export default defineGame({ ... })');
  return game;
}
