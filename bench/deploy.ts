// Measures bundles and cold starts. docs/deploy.md explains the figures.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { compress, train } from 'nonet';
import { APPS, bundled, gzippedBytes } from './bundles.js';
import { type Goal, goalTable } from './goals.js';
import { holdToTargets } from './hold.js';
import { benchPath } from './paths.js';
import { bestStarts } from './starts.js';

async function sizes(): Promise<Goal[]> {
  const goals = Object.entries(APPS).map(async ([name, { source, most }]) => {
    return { what: `${name}: gzipped bytes`, figure: await gzippedBytes(source), most };
  });
  return Promise.all(goals);
}

async function starts(): Promise<Goal[]> {
  const folder = mkdtempSync(join(tmpdir(), 'nonet-deploy-'));
  process.on('exit', () => rmSync(folder, { recursive: true }));
  const rows = JSON.parse(readFileSync(benchPath('../node_modules/vega-datasets/data/penguins.json'), 'utf8'));
  const ensemble = await train(rows, { target: 'Body Mass (g)' });
  const app = `import { load } from 'nonet/runtime';
    const bytes = process.getBuiltinModule('node:fs').readFileSync(process.argv[2]);
    process.exitCode = load(bytes).predict(${JSON.stringify(rows[0])}) > 0 ? 0 : 1;`;
  const files = {
    'bare.mjs': '',
    'app.mjs': app,
    'bundled.mjs': await bundled(app),
    'all.nonet': ensemble.save(),
    'few.nonet': (await compress(ensemble, rows, { nets: 3 })).save(),
  };
  for (const [name, contents] of Object.entries(files)) writeFileSync(join(folder, name), contents);
  mkdirSync(join(folder, 'node_modules'));
  symlinkSync(benchPath('..'), join(folder, 'node_modules/nonet'), 'junction');
  const cases = {
    'bundled, 3 nets': ['bundled.mjs', 'few.nonet'],
    [`bundled, ${ensemble.info.nets} nets`]: ['bundled.mjs', 'all.nonet'],
    'not bundled, 3 nets': ['app.mjs', 'few.nonet'],
  };
  const [bare, ...times] = bestStarts(folder, [['bare.mjs'], ...Object.values(cases)]);
  return Object.keys(cases).map((name, index) => {
    return { what: `first prediction, ${name}: ms after an empty module`, figure: times[index] - bare, most: 10 };
  });
}

await holdToTargets('bench:deploy', 'bundles and cold starts', {
  deploy: async () => goalTable([...(await sizes()), ...(await starts())]),
});
