// Does what `rolldown -c` does, without the list of files that the command always prints.
import { type BuildOptions, build } from 'rolldown';
import config from '../rolldown.config.js';

await build(config as BuildOptions);
