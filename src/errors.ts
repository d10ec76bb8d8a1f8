/** Why a call was refused. Later releases may add codes. */
export type CairnErrorCode =
  | 'invalid-argument'
  | 'out-of-range'
  | 'unknown-option'
  | 'invalid-handle'
  | 'wrong-world'
  | 'read-only'
  | 'limit-exceeded'
  | 'invalid-state'
  | 'invalid-snapshot'
  | 'invalid-replay'
  | 'unsupported-version'
  | 'other-game'
  | 'game-error'
  | 'file-error'
  | 'network-error'
  | 'missing-engine'
  | 'missing-package'
  | 'property-failed'
  | 'overflow'
  | 'broken-invariant';

/** The only error that the library throws. `code` is stable; the message is for people. */
export class CairnError extends Error {
  /** Always `'CairnError'`. Unlike `instanceof`, it also holds for another copy of the library. */
  override readonly name = 'CairnError';
  /** Why the call was refused. */
  readonly code: CairnErrorCode;

  /** The message should name the field, its value and what is allowed. */
  constructor(
    code: CairnErrorCode,
    message: string,
    options?: {
      /** The error that led to this one. Default none. */
      cause?: unknown;
    },
  ) {
    super(message, options);
    this.code = code;
  }
}

const MAX_QUOTE_LENGTH = 60;

/** Shows a caller's value in a message: short, and with control characters escaped. */
export function describe(value: unknown): string {
  if (typeof value === 'string') {
    const text = value.length > MAX_QUOTE_LENGTH ? `${value.slice(0, MAX_QUOTE_LENGTH)}…` : value;
    return JSON.stringify(text).replace(
      /[\u007f-\u009f\u2028-\u202e\u2066-\u2069]/g,
      (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );
  }
  if (Array.isArray(value)) return `an array of ${value.length}`;
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value === 'function' || typeof value === 'symbol') return `a ${typeof value}`;
  return typeof value === 'object' && value !== null ? 'an object' : String(value);
}
