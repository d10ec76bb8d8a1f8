import { type Command, Option } from 'commander';
import { RELAY_NUMBERS, type RelayOptions, startRelay } from '../../node/relay.js';
import { integerFrom, JSON_FLAG } from '../flags.js';
import { print, printJson } from '../terminal.js';

function numberOption(name: keyof typeof RELAY_NUMBERS, flags: string, description: string): Option {
  const [usual, least, most] = RELAY_NUMBERS[name];
  return new Option(flags, description).argParser(integerFrom(least, most)).default(usual);
}

async function relay({
  json,
  origin,
  ...options
}: RelayOptions & { json?: boolean; origin?: string[] }): Promise<void> {
  const { url, port, close } = await startRelay({ ...options, origins: origin });
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, close);
  if (json) printJson({ ok: true, url, port });
  else print(`Relaying on ${url} until Ctrl-C.`);
}

export function addRelayCommand(program: Command): void {
  program
    .command('relay')
    .description('forward the packets of multiplayer sessions, within rooms')
    .option('--host <address>', 'the address to listen on; 0.0.0.0 lets other machines in', '127.0.0.1')
    .addOption(numberOption('port', '--port <number>', 'the port to listen on; 0 takes any that is free'))
    .option('--origin <origins...>', "also admit pages of these, such as https://example.com, or of any with '*'")
    .addOption(numberOption('maxRooms', '--max-rooms <count>', 'the most rooms'))
    .addOption(numberOption('maxConnections', '--max-connections <count>', 'the most sockets'))
    .addOption(
      numberOption(
        'maxRate',
        '--max-rate <count>',
        'the most messages a second from one client, for each 16 in its room',
      ),
    )
    .addOption(numberOption('holdSeconds', '--hold-seconds <count>', 'how long a slot waits for its token'))
    .option(...JSON_FLAG)
    .action(relay);
}
