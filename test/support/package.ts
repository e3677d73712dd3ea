import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

export const run = (command, args, cwd) => execFileSync(command, args, { cwd, encoding: 'utf8', stdio: 'pipe' });

/** Packs the package as it is built now, without building it again under other tests. */
export function pack(folder) {
  const staging = join(folder, 'packing');
  const { files, scripts, ...manifest } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
  for (const name of files) cpSync(join(ROOT, name), join(staging, name), { recursive: true });
  writeFileSync(join(staging, 'package.json'), JSON.stringify({ ...manifest, files }));
  return join(folder, JSON.parse(run('npm', ['pack', '--json', '--pack-destination', folder], staging))[0].filename);
}

/** A new project in `folder` with the packages installed. */
export function installInto(folder, ...packages) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'package.json'), '{"private": true, "type": "module"}');
  run('npm', ['install', '--no-audit', '--no-fund', '--prefer-offline', ...packages], folder);
  return folder;
}
