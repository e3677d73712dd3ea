// Runs each page's examples: its `nonet` lines one by one, and then its js blocks as one module.
import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { compress, train } from 'nonet';
import { beforeAll, describe, expect, it } from 'vitest';
import { workspace } from './support/cli.js';
import { mlp } from './support/onnx.js';
import { ROOT } from './support/package.js';
import { houses, shops, toCsv } from './support/tables.js';

const pages = [
  'README.md',
  ...readdirSync(join(ROOT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
];
const textOf = (page) => readFileSync(join(ROOT, page), 'utf8');
const blocks = (page, language) =>
  [...textOf(page).matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms'))].map((match) => match[1]);
const commandsOf = (page) =>
  blocks(page, 'sh').flatMap((block) => [...block.matchAll(/^nonet (.*?)(\s+#.*)?$/gm)].map((match) => match[1]));

const withBands = houses(120).map(({ rent, ...row }) => row);
const rows = withBands.map(({ band, ...row }) => row);
const files = {
  'houses.csv': toCsv(rows),
  'new.csv': toCsv(rows.slice(0, 5).map(({ price, ...row }, id) => ({ id, ...row }))),
  'test.csv': toCsv(houses(30, 2)),
  'package.json': '{ "type": "module" }',
  'a.onnx': mlp([2, 8, 1]),
  'b.onnx': mlp([2, 4, 1]),
  'shops.csv': toCsv(shops(12, 30)),
};
beforeAll(async () => {
  const ensemble = await train(rows, { target: 'price' });
  files['houses.nonet'] = ensemble.save();
  files['small.nonet'] = (await compress(ensemble, rows, { nets: 3 })).save();
});

/** houses.csv has a class column only for the pages that use it. */
function folderWithExamples(page) {
  const space = workspace();
  beforeAll(() => {
    for (const [name, contents] of Object.entries(files)) space.write(name, contents);
    if (/target\W+band/.test(textOf(page))) space.write('houses.csv', toCsv(withBands));
    mkdirSync(space.path('node_modules'));
    symlinkSync(ROOT, space.path('node_modules/nonet'), 'junction');
  });
  return space;
}

const hasCode = (page) => blocks(page, 'js').length > 0;

describe.each(pages.filter((page) => hasCode(page) || commandsOf(page).length > 0))('the examples in %s', (page) => {
  const { folder, nonet, write } = folderWithExamples(page);
  for (const line of commandsOf(page)) {
    it(`run nonet ${line}`, () => {
      const { status, stderr } = nonet(line);
      expect(status, stderr).toBe(0);
    });
  }
  if (!hasCode(page)) return;
  it('run as a module', () => {
    write('example.mjs', blocks(page, 'js').join('\n'));
    const { status, stderr } = spawnSync(process.execPath, ['example.mjs'], { cwd: folder, encoding: 'utf8' });
    expect(status, stderr).toBe(0);
  });
});

it.each(pages)('%s links only to pages and headings that exist', (page) => {
  const anchorsOf = (file) =>
    [...textOf(file).matchAll(/^#+ (.*)$/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = [...textOf(page).matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].filter(([, path, anchor]) => {
    const file = path ? join(dirname(page), path) : page;
    return !existsSync(join(ROOT, file)) || (anchor && !anchorsOf(file).includes(anchor));
  });
  expect(broken.map(([link]) => link)).toEqual([]);
});
