import type { Command } from 'commander';

export function addSyncTestCommand(_program: Command): void {}
