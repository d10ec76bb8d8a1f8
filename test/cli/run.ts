import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../../', import.meta.url));
export const CLI = `${ROOT}dist/cli.js`;

export interface Run {
  readonly status: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

/** Runs the built command in a folder. `line` is split at spaces; `more` is not. */
export function cairnIn(cwd: string, cli = CLI): (line: string, ...more: string[]) => Run {
  return (line, ...more) => spawnSync(process.execPath, [cli, ...line.split(' '), ...more], { cwd, encoding: 'utf8' });
}
