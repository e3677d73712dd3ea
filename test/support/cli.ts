import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { afterAll } from 'vitest';

export const CLI = fileURLToPath(new URL('../../dist/cli.js', import.meta.url));

/** A folder that lasts for one test file, and the built command run inside it. */
export function workspace() {
  const folder = mkdtempSync(join(tmpdir(), 'nonet-'));
  afterAll(() => rmSync(folder, { recursive: true, force: true }));
  const path = (name) => join(folder, name);
  return {
    folder,
    path,
    write: (name, contents) => writeFileSync(path(name), contents),
    read: (name) => readFileSync(path(name)),
    /** `args` is a line of words without quoting, or an array. */
    nonet(args, input = undefined) {
      const words = Array.isArray(args) ? args : args.split(' ');
      return spawnSync(process.execPath, [CLI, ...words], { cwd: folder, input, encoding: 'utf8', maxBuffer: 2 ** 28 });
    },
  };
}
