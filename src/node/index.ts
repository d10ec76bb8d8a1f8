export { readReplay } from './read-replay.js';
export { type RecordToFileOptions, recordToFile } from './record-to-file.js';
