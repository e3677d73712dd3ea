import { mkdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { silencing } from '../reproduce/dcis.js';
import { BENCHMARKS, partitionsOf } from '../reproduce/dcis-problems.js';
import { workspace } from './support/cli.js';
import { times, toCsv } from './support/tables.js';

const { folder: data, path, write } = workspace();

test('iris is dealt into three partitions that share no row, with its species in equal parts', () => {
  write('iris.csv', toCsv(times(150, (id) => ({ id, Species: `s${Math.floor(id / 50)}` }))));
  const [first, second] = [1, 2].map((seed) => partitionsOf(data, BENCHMARKS.at(-1), seed));
  expect(Object.values(first).map((rows) => rows.length)).toEqual([75, 38, 37]);
  expect(new Set(Object.values(first).flatMap((rows) => rows.map(({ id }) => id))).size).toBe(150);
  expect(first.training.filter((row) => row.class === 's0')).toHaveLength(25);
  expect(second.test).not.toEqual(first.test);
});

test('table IV counts the rows right in each partition', async () => {
  const header = 'bool_in=1\nreal_in=0\ntraining_examples=40\nvalidation_examples=20\ntest_examples=10';
  mkdirSync(path('proben1'));
  write('proben1/card1.dt', [header, ...times(70, (row) => (row % 2 ? '1 0 1' : '0 1 0'))].join('\n'));
  const table = await silencing({ data, splits: 1 });
  for (const line of [/training +\| 40.0 \(311\)/, /validation +\| 20.0/, /test +\| 10.0/]) expect(table).toMatch(line);
});
