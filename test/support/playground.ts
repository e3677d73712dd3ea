import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { CLI } from './cli.js';

/** `nonet playground` on a free port. `stop` presses Ctrl-C, and gives the exit status. */
export async function startPlayground() {
  const server = spawn(process.execPath, [CLI, 'playground'], { stdio: ['ignore', 'pipe', 'inherit'] });
  const [line] = await once(server.stdout, 'data');
  return {
    url: /http:\S+/.exec(String(line))[0],
    async stop() {
      server.kill('SIGINT');
      return (await once(server, 'exit'))[0];
    },
  };
}
