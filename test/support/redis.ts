import { background, freePort } from './processes.js';

/** A server of our own, which keeps nothing on disk. */
export async function startRedis(password: string) {
  const port = await freePort();
  const args = ['--bind', '127.0.0.1', '--port', `${port}`, '--save', '', '--requirepass', password];
  const server = background('redis-server', args);
  await server.says('Ready to accept connections');
  return { url: `redis://:${password}@127.0.0.1:${port}`, stop: server.stop };
}
