// Measures a session's traffic and memory in the built package, on a simulated clock. Run it as `npm run bench:net`.
import { Command } from 'commander';
import { integerFrom } from '../../src/cli/flags.js';
import { measureMemory } from './memory.js';
import { measureTraffic } from './traffic.js';

const { rocks, seconds, minutes } = new Command('bench:net')
  .option('--rocks <count>', 'rocks in the quarry', integerFrom(0, 10_000), 12)
  .option('--seconds <count>', 'of play in each measure of traffic', integerFrom(1, 3600), 20)
  .option('--minutes <count>', 'of play in the measure of memory', integerFrom(12, 6000), 60)
  .parse()
  .opts<{ rocks: number; seconds: number; minutes: number }>();

measureTraffic(rocks, seconds);
measureMemory(minutes);
