export { openReplay } from './open-replay.js';
