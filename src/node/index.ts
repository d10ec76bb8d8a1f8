export { readReplay } from './read-replay.js';
export { type RecordToFileOptions, recordToFile } from './record-to-file.js';
export { type Relay, type RelayOptions, startRelay } from './relay.js';
