import { CairnError } from '../errors.js';
import { decoderFor } from '../replay/text-lines.js';
import { checkJsonLimits } from '../state/json-limits.js';

/** Takes UTF-8, or the UTF-16 that PowerShell writes. `what` starts a message. */
export function parseJson(what: string, bytes: Uint8Array): unknown {
  const text = decode(what, bytes);
  if (text.includes('\0')) throw notUtf8(what);
  checkJsonLimits(what, text);
  try {
    return JSON.parse(text);
  } catch (error) {
    const reason = (error as Error).message.replace(
      /at position (\d+).*/,
      (_, at) => `at line ${lineAt(text, Number(at))}`,
    );
    throw new CairnError('invalid-argument', `${what} is not JSON: ${reason.replace(/\s+/g, ' ')}.`);
  }
}

function decode(what: string, bytes: Uint8Array): string {
  try {
    return decoderFor(bytes, { fatal: true }).decode(bytes);
  } catch {
    throw notUtf8(what);
  }
}

function notUtf8(what: string): CairnError {
  return new CairnError('invalid-argument', `${what} is not UTF-8 text. Save it as UTF-8.`);
}

function lineAt(text: string, position: number): number {
  return text.slice(0, position).split(/\r\n?|\n/).length;
}
