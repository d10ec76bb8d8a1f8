// Where a function was called from.
import { isAbsolute, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';

type Callee = (...values: never[]) => unknown;

const MAX_STACK_DEPTH = 40;
const FRAME = /^\s*at (?:.*? \()?(.+?)(?:\?[^:]*)?:(\d+):(\d+)\)?$/;
/** tsx runs a CommonJS module from a data URL with no source map, so its file is known but not its lines. */
const UNMAPPED_FRAME = /data:text\/javascript,.*\?filePath=(.+?)(?:%3F[^:]*)?:\d+:\d+\)?$/;

function capture(callee: Callee, depth: number, format = Error.prepareStackTrace): string {
  const { stackTraceLimit, prepareStackTrace } = Error;
  Object.assign(Error, { stackTraceLimit: depth, prepareStackTrace: format });
  try {
    const holder = new Error();
    Error.captureStackTrace(holder, callee);
    return holder.stack ?? '';
  } finally {
    Object.assign(Error, { stackTraceLimit, prepareStackTrace });
  }
}

/** Tells one chain of callers from another. It looks at no source map, so it is cheap enough for every call. */
export function callKey(callee: Callee): string {
  return capture(callee, 6, (_, sites) => sites.join());
}

/** The callers as `file:line:column`, innermost first, through whatever source maps the host applies. */
export function callersOf(callee: Callee): string[] {
  return capture(callee, MAX_STACK_DEPTH)
    .split('\n')
    .flatMap((line) => {
      const unmapped = UNMAPPED_FRAME.exec(line);
      if (unmapped) return [shortPath(decodeURIComponent(unmapped[1]))];
      const frame = FRAME.exec(line);
      return frame ? [`${shortPath(frame[1])}:${frame[2]}:${frame[3]}`] : [];
    });
}

export function isLibrary(place: string): boolean {
  return /^node:|(^|[\\/])node_modules[\\/]/.test(place);
}

/** From the working folder, if the file is under it. */
function shortPath(file: string): string {
  const path = file.startsWith('file:') ? fileURLToPath(file) : file;
  const fromHere = isAbsolute(path) ? relative(process.cwd(), path) : path;
  return fromHere.startsWith(`..${sep}`) ? path : fromHere;
}
