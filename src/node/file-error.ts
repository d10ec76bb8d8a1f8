import { CairnError } from '../errors.js';

const REASONS: Readonly<Record<string, string>> = {
  EACCES: 'permission is denied',
  EDQUOT: 'the disk quota is used up',
  EEXIST: 'it already exists',
  EFBIG: 'it has reached the largest size that the system allows',
  EISDIR: 'it is a folder',
  ENOENT: 'there is no such file or folder',
  ENOSPC: 'the disk is full',
  ENOTDIR: 'a part of its path is not a folder',
  EROFS: 'the disk is read-only',
};

/** Runs a file operation, and reports its failure as a CairnError whose `cause` is the system's error. */
export function withFile<Result>(verb: 'read' | 'write', path: string | URL, operation: () => Result): Result {
  try {
    return operation();
  } catch (cause) {
    const { code = '', message } = cause as NodeJS.ErrnoException;
    throw new CairnError('file-error', `Cannot ${verb} ${String(path)}: ${REASONS[code] ?? message}.`, { cause });
  }
}
