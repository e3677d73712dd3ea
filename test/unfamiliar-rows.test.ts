// Models meet rows unlike those that they were shown: a part of the table to compress on, or a new group.
import { compress, evaluate, load, train } from 'nonet';
import { describe, expect, it } from 'vitest';
import { houses, mean, publicTable, shops } from './support/tables.js';

describe.each([
  ['price', 'rmse', ['rent', 'band']],
  ['band', 'logLoss', ['rent', 'price']],
])('a compressed model of %s', (target, loss, ignore) => {
  const [rows, test] = [houses(600), houses(1000, 2)];
  const training = train(rows, { target, ignore, nets: 8 });

  it.each([
    ['five rows', rows.slice(0, 5)],
    ['one city', rows.filter(({ city }) => city === 'York')],
    ['the small houses', rows.filter(({ area }) => area < 90)],
  ])('stays faithful everywhere when it is shown only %s', async (_, shown) => {
    const ensemble = await training;
    const small = await compress(ensemble, shown, { nets: 1, hidden: [16, 8] });
    expect(evaluate(small, test)[loss] / evaluate(ensemble, test)[loss]).toBeLessThan(1.1);
  });
});

it.each([
  ['slopes', 0],
  ['levels', 5],
])("a new group's intervals hold at any level where groups differ in their %s", async (_, step) => {
  const all = shops(60, 40).map((row, index) => ({ ...row, sales: row.sales + step * (Math.floor(index / 40) % 10) }));
  const [known, fresh] = [all.slice(0, 1200), all.slice(1200)];
  const ensemble = await train(known, { target: 'sales', group: 'shop' });
  for (const model of [ensemble, load((await compress(ensemble, known, { nets: 3 })).save())]) {
    for (const level of [0.2, 0.5, 0.7, 0.9, 0.99]) {
      const intervals = model.intervalMany(fresh, level);
      const covered = mean(
        fresh.map(({ sales }, row) => +(intervals[row].low <= sales && sales <= intervals[row].high)),
      );
      expect(Math.abs(covered - level), `at ${level}`).toBeLessThan(0.06);
    }
  }
});

it("a new country's intervals hold at any level, before and after compression", async () => {
  const all = publicTable('gapminder');
  const countries = [...new Set(all.map(({ country }) => country))];
  const [levels, folds] = [[0.2, 0.5, 0.9], 3];
  const covered = [0, 1].map(() => levels.map(() => 0));
  for (let fold = 0; fold < folds; fold++) {
    const isNew = ({ country }) => countries.indexOf(country) % folds === fold;
    const [known, fresh] = [all.filter((row) => !isNew(row)), all.filter(isNew)];
    const ensemble = await train(known, { target: 'life_expect', group: 'country', ignore: 'cluster' });
    [ensemble, await compress(ensemble, known, { nets: 3 })].forEach((model, which) => {
      levels.forEach((level, place) => {
        const intervals = model.intervalMany(fresh, level);
        const holds = ({ life_expect: truth }, row) => intervals[row].low <= truth && truth <= intervals[row].high;
        covered[which][place] += fresh.filter(holds).length / all.length;
      });
    });
  }
  for (const shares of covered) expect(shares).toEqual(levels.map((level) => expect.closeTo(level, 1)));
});
