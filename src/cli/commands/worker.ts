import type { Command } from 'commander';
import { TRAIN_OPTIONS } from '../../api/options.js';
import { addFlags } from '../flags.js';
import { TRAIN_HELP } from '../help.js';
import { interrupted } from '../interrupt.js';
import { importQueue, REDIS_FLAG } from '../queue.js';
import { notify } from '../terminal.js';

async function run({ redis, threads }: { redis: string; threads?: number }): Promise<void> {
  const { serveQueue } = await importQueue();
  await serveQueue(redis, { threads, signal: interrupted, onNotice: notify });
}

export function addWorker(program: Command): void {
  const command = program
    .command('worker')
    .description('train for other machines, until stopped')
    .requiredOption(REDIS_FLAG, 'the Redis or Valkey server that holds the queue');
  addFlags(command, { threads: TRAIN_OPTIONS.threads }, { threads: TRAIN_HELP.threads }).action(run);
}
