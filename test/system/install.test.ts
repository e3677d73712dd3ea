import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, it } from 'vitest';
import { workspace } from '../support/cli.js';
import { installInto, pack, ROOT, run } from '../support/package.js';
import { publicTable, toCsv } from '../support/tables.js';

const { folder, path } = workspace();

it.each([
  ['the tarball', () => pack(folder)],
  ['a git URL', () => `git+${pathToFileURL(ROOT)}`],
])('trains and compresses once installed from %s', (name, source) => {
  const project = installInto(path(name), source());
  const nonet = (...args) => run(join(project, 'node_modules/.bin/nonet'), args, project);
  writeFileSync(join(project, 'penguins.csv'), toCsv(publicTable('penguins')));
  nonet('train', 'penguins.csv', '--target', 'Species', '--out', 'all.nonet');
  nonet('compress', 'all.nonet', 'penguins.csv', '--nets', '3', '--out', 'few.nonet');
  expect(JSON.parse(nonet('inspect', 'few.nonet', '--json')).nets).toBe(3);
  expect(JSON.parse(nonet('evaluate', 'few.nonet', 'penguins.csv', '--json')).error).toBeLessThan(0.02);
});
