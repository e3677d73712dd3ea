import { spawnSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { evaluate, train } from 'nonet';
import { describe, expect, test } from 'vitest';
import { compression, gapOf, WAYS } from '../bench/accuracy-compression.js';
import { groups } from '../bench/accuracy-groups.js';
import { goalTable } from '../bench/goals.js';
import { biasAndVariance, errorByClusters } from '../reproduce/boston.js';
import { readProben } from '../reproduce/data.js';
import { Figures, meanAndError } from '../reproduce/figures.js';
import { meanOfNets } from '../reproduce/members.js';
import { errorOnTasks, retrainingMoments } from '../reproduce/multitask.js';
import { writeResults } from '../reproduce/sections.js';
import { threeFolds } from '../reproduce/splits.js';
import { EXAM, TOURISM, trialsOf } from '../reproduce/tasks.js';
import { workspace } from './support/cli.js';
import { ROOT } from './support/package.js';
import { generator, houses, mean, shops, times, toCsv } from './support/tables.js';

const { folder: data, path, read, write } = workspace();
const once = { data, splits: 1 };

const { normal, pick } = generator();
const files = {
  'boston.csv': toCsv(houses(90).map(({ rooms, area, price }) => ({ rooms, area, medv: price }))),
  'exam.csv': toCsv(
    shops(9, 30).map(({ shop, a, sales }) => ({
      school: shop,
      standLRT: a,
      sex: pick(['F', 'M']),
      intake: pick(['low', 'high']),
      normexam: sales,
    })),
  ),
  'tourism.csv': toCsv(
    shops(9, 40).map(({ shop, a, b, sales }, row) => ({
      series: shop,
      quarter: row % 40,
      ...Object.fromEntries(TOURISM.inputs.map((name, input) => [name, [a, b][input] ?? normal()])),
      trips: (20 + sales) * (row < 40 ? 50 : 1),
    })),
  ),
  'proben1/tiny.dt': `bool_in=1\nreal_in=1\nbool_out=2\nreal_out=0\ntraining_examples=2\nvalidation_examples=1\ntest_examples=1
1 0.1 1 0\n0 0.2 0 1\n1 0.3 0 1\n0 0.4 1 0\n`,
};
mkdirSync(path('proben1'));
for (const [name, text] of Object.entries(files)) write(name, text);

/** The first number of each cell in the row that starts with `title`. */
function figuresOf(markdown, title) {
  const line = markdown.split('\n').find((line) => line.startsWith(`| ${title}`));
  return line.split('|').slice(2, -1).map(Number.parseFloat);
}

describe('protocols', () => {
  test('a Proben1 file gives its three partitions', () => {
    expect(readProben(data, 'tiny')).toEqual({
      training: [
        { x0: 1, x1: 0.1, class: 'c0' },
        { x0: 0, x1: 0.2, class: 'c1' },
      ],
      validation: [{ x0: 1, x1: 0.3, class: 'c1' }],
      test: [{ x0: 0, x1: 0.4, class: 'c0' }],
    });
  });

  test('a series is tested on the year after its training quarters', () => {
    const [, { training, test }] = trialsOf(TOURISM, { data, splits: 2 });
    expect(Math.max(...training.map((row) => row.quarter))).toBe(31);
    expect(test.map((row) => row.quarter)).toEqual(times(9, () => [32, 33, 34, 35]).flat());
  });

  test('a school is split 2:1, with no row on both sides', () => {
    const [{ training, test }] = trialsOf(EXAM, once);
    expect(test.filter((row) => row.school === 'shop 4')).toHaveLength(10);
    expect(new Set([...training, ...test]).size).toBe(270);
  });

  test('ratios are paired by split', () => {
    const figures = new Figures();
    for (const value of [1, 30]) figures.add('a', value);
    for (const value of [1, 10]) figures.add('b', value);
    expect(meanAndError(figures.ratios('a', 'b'))).toBe('2.000 ± 1.000');
  });

  test("members have a mean gap of 1, and the ensemble's error plus their variance", async () => {
    const [{ training, test }] = threeFolds(houses(90));
    const ensemble = await train(training, { target: 'price', nets: 4, epochs: 20 });
    const members = times(4, (net) => meanOfNets(ensemble, [net]));
    const errorOf = (model) => evaluate(model, test).rmse ** 2;
    const variance = mean(test.map((row) => ensemble.spread(row) ** 2));
    expect(mean(members.map((member) => gapOf(member, ensemble, test)))).toBeCloseTo(1, 3);
    expect((errorOf(ensemble) + variance) / mean(members.map(errorOf))).toBeCloseTo(1, 3);
  });

  test.each([
    [{ figure: 1, most: 1 }, 'met'],
    [{ figure: 1, below: 1 }, 'MISSED'],
    [{ figure: 0.8, least: 0.9, most: 1.1 }, 'MISSED'],
    [{ figure: 1.2, least: 0.9, most: 1.1 }, 'MISSED'],
    [{ figure: NaN, most: 1 }, 'MISSED'],
  ])('the goal %o is %s', (goal, result) => {
    expect(goalTable([{ what: 'x', ...goal }])).toContain(result);
  });
});

describe('experiments on tiny tables', () => {
  test('bias and variance', async () => {
    const [one, bagging, variance] = figuresOf(await biasAndVariance(once, [2]), '2');
    expect(bagging).toBeLessThan(one);
    expect(bagging + variance).toBeCloseTo(one, 2);
  });

  test('error by clusters', async () => {
    const results = await errorByClusters(once, [2], [2]);
    for (const method of ['annealing', 'k-means', "nonet's"]) expect(figuresOf(results, method)[0]).toBeCloseTo(1, 0);
    expect(figuresOf(results, 'Tabu')[0]).toBeGreaterThan(0.5);
  });

  test('three kinds of series need three clusters', async () => {
    const [one, three] = figuresOf(await errorOnTasks(TOURISM, once, [1, 3]), "nonet's");
    expect(three).toBeLessThan(one / 3);
  });

  test("every retraining moment is scored in each series' own units", async () => {
    const results = await retrainingMoments(once);
    for (const moment of ['after', 'per-cluster', 'per-beta', 'parameters'])
      expect(figuresOf(results, `\`${moment}`)[0]).toBeLessThan(1);
  });

  test('the targets for groups', async () => {
    expect(await groups(once)).toMatch(/tourism, defaults, all columns: MSE over the pooled net's .* met/);
  });

  test('the targets for compression', async () => {
    expect(await compression(once, ['boston'], [WAYS[0]])).toMatch(/boston, 1 net: gap .* met/);
  });
});

describe('the command', () => {
  test('rewrites only what is between its markers', () => {
    write('page.md', 'a\n<!-- x -->old<!-- /x -->\n<!-- y -->kept<!-- /y -->');
    expect(writeResults(data, 'x', '$1')).toEqual(['page.md']);
    expect(read('page.md').toString()).toBe('a\n<!-- x -->\n\n$1\n\n<!-- /x -->\n<!-- y -->kept<!-- /y -->');
  });

  test('names a missing file in one line', () => {
    const args = ['--import', 'tsx', 'reproduce/main.ts', 'exam-clusters', '--data', path('proben1')];
    const { status, stderr } = spawnSync(process.execPath, args, { cwd: ROOT, encoding: 'utf8' });
    expect(status).toBe(1);
    expect(stderr).toMatch(/^error: .*exam\.csv is missing\n$/);
  });
});
