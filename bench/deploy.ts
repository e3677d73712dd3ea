// Measures bundles and cold starts. docs/deploy.md explains the figures.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { compress, train } from 'nonet';
import { type Goal, goalTable, MISSED } from './accuracy-goals.js';
import { APPS, bundled, gzippedBytes } from './bundles.js';
import { benchPath } from './paths.js';

const STARTS = 60;

async function sizes(): Promise<Goal[]> {
  const goals = Object.entries(APPS).map(async ([name, { source, most }]) => {
    return { what: `${name}: gzipped bytes`, figure: await gzippedBytes(source), most };
  });
  return Promise.all(goals);
}

/** The best time of each of Node's command lines, in milliseconds. They take turns, so that they share any noise. */
function bestStarts(folder: string, lines: string[][]): number[] {
  const best = lines.map(() => Infinity);
  for (let round = 0; round < STARTS; round++) {
    for (const [index, args] of lines.entries()) {
      const start = performance.now();
      execFileSync(process.execPath, args, { cwd: folder });
      best[index] = Math.min(best[index], performance.now() - start);
    }
  }
  return best;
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
  const lines = [['bare.mjs'], [benchPath('../dist/cli.js'), '--help'], ...Object.values(cases)];
  const [bare, help, ...times] = bestStarts(folder, lines);
  return [
    ...Object.keys(cases).map((name, index) => {
      return { what: `first prediction, ${name}: ms after an empty module`, figure: times[index] - bare, most: 10 };
    }),
    { what: `nonet --help: time over an empty module's (${bare.toFixed(1)} ms)`, figure: help / bare, most: 2.5 },
  ];
}

const table = goalTable([...(await sizes()), ...(await starts())]);
console.log(table);
process.exitCode = table.includes(MISSED) ? 1 : 0;
