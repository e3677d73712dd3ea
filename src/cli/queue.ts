import { NonetError } from '../core/error.js';
import type { RunOptions } from '../run/run.js';
import type { Flags } from './flags.js';
import { notify } from './terminal.js';

export const REDIS_FLAG = '--redis <url>';

/** The queue's libraries are optional, so it loads only when it is asked for. */
export function importQueue(): Promise<typeof import('../queue/index.js')> {
  return import('../queue/index.js').catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ERR_MODULE_NOT_FOUND') throw error;
    throw new NonetError('queue', '--redis needs two more packages beside nonet: npm install bullmq@6 ioredis@5');
  });
}

export async function queueFrom({ redis }: Flags): Promise<RunOptions['queue']> {
  return redis === undefined ? undefined : (await importQueue()).redisQueue(String(redis), { onNotice: notify });
}
