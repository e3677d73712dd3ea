// What every model promises, whichever method made it: fresh, compressed and reloaded.
import { compress, evaluate, load, parseCsv, train } from 'nonet';
import { beforeAll, describe, expect, it } from 'vitest';
import { houses, matrixOf, sum, times, toCsv } from './tables.js';

const frozen = (rows) => Object.freeze(rows.map((row) => Object.freeze(row)));
const CITIES = ['Bath', 'Leeds', 'York'];

/** `options` are for `train` on `houses`: the target is `price`, `band`, or `['price', 'rent']`. */
export function meetsContract(name, options, compressOptions = { nets: 1, probes: 2000 }) {
  const targets = [options.target].flat();
  const unwanted = ['price', 'rent', 'band'].filter((column) => !targets.includes(column));
  const trimmed = (rows) =>
    frozen(rows.map((row) => Object.fromEntries(Object.entries(row).filter(([key]) => !unwanted.includes(key)))));
  const [training, test] = [trimmed(houses(240, 1)), trimmed(houses(150, 2))];
  const isClassifier = options.target === 'band';

  describe(name, () => {
    const models = {};
    beforeAll(async () => {
      models.fresh = await train(training, options);
      models.compressed = await compress(models.fresh, training, compressOptions);
      models.reloaded = load(models.fresh.save());
      models['compressed and reloaded'] = load(models.compressed.save());
    });

    it('gives the same bytes for the same seed, from objects or a table, and others for another', async () => {
      const again = await train(parseCsv(toCsv(training)), options);
      expect(Buffer.compare(again.save(), models.fresh.save())).toBe(0);
      expect(Buffer.compare((await compress(again, training, compressOptions)).save(), models.compressed.save())).toBe(
        0,
      );
      expect(Buffer.compare((await train(training, { ...options, seed: 2 })).save(), models.fresh.save())).not.toBe(0);
    });

    it('predicts the same bits after loading', () => {
      for (const [before, after] of [
        [models.fresh, models.reloaded],
        [models.compressed, models['compressed and reloaded']],
      ]) {
        expect(after.predictMany(test)).toEqual(before.predictMany(test));
        expect(after.spread(test[0])).toEqual(before.spread(test[0]));
        expect(after.info).toEqual(before.info);
      }
    });

    describe.each(['fresh', 'compressed', 'reloaded', 'compressed and reloaded'])('%s', (state) => {
      const exactly = (rows) =>
        isClassifier ? models[state].probabilitiesMany(rows) : [...models[state].predictMany(rows)];
      const exactlyOne = (row) => (isClassifier ? models[state].probabilities(row) : models[state].predict(row));

      it('has learnt the table', () => {
        const scores = evaluate(models[state], test);
        if (isClassifier) expect(scores.error).toBeLessThan(0.3);
        else expect(scores.r2).toBeGreaterThan(0.7);
      });

      it('answers a row the same alone, in batches of 1 to 9, and reordered', () => {
        const all = exactly(test);
        expect(test.map(exactlyOne)).toEqual(all);
        for (let size = 1; size <= 9; size++) expect(exactly(test.slice(7, 7 + size))).toEqual(all.slice(7, 7 + size));
        expect(exactly([...test].reverse())).toEqual([...all].reverse());
      });

      it('agrees on objects, tables, arrays and matrices, and changes none of them', () => {
        const all = exactly(test);
        const names = models[state].info.columns.map((column) => column.name);
        const table = parseCsv(toCsv(test, { columns: [...names].reverse() }));
        const arrays = test.map((row) => names.map((column) => row[column]));
        const x = matrixOf(
          arrays.map((row) =>
            row.map((cell) => (typeof cell === 'string' ? CITIES.indexOf(cell) : (cell ?? Number.NaN))),
          ),
        );
        const before = structuredClone([table, arrays, x]);
        expect(exactly(table)).toEqual(all);
        expect(arrays.map(exactlyOne)).toEqual(all);
        expect(exactly({ x })).toEqual(all);
        expect(times(x.rows, (row) => exactlyOne(x.data.subarray(row * x.columns, (row + 1) * x.columns)))).toEqual(
          all,
        );
        expect([table, arrays, x]).toEqual(before);
      });

      it(
        isClassifier ? 'has probabilities that sum to 1 and agree with the label' : 'has intervals around its answers',
        () => {
          const model = models[state];
          for (const row of test) {
            if (isClassifier) {
              const ranked = model.probabilities(row);
              expect(sum(ranked.map(({ probability }) => probability))).toBeCloseTo(1, 12);
              expect(ranked.every(({ probability }, rank) => probability >= (ranked[rank + 1]?.probability ?? 0))).toBe(
                true,
              );
              expect(ranked[0].label).toBe(model.predict(row));
            } else {
              const first = (value) => (targets.length > 1 ? value[targets[0]] : value);
              const [narrow, wide] = [first(model.interval(row, 0.5)), first(model.interval(row, 0.95))];
              const chain = [wide.low, narrow.low, first(model.predict(row)), narrow.high, wide.high];
              expect(chain.every((value, place) => place === 0 || value > chain[place - 1])).toBe(true);
            }
          }
        },
      );

      it('saves, loads and saves the same bytes', () => {
        const bytes = models[state].save();
        expect(Buffer.compare(load(bytes).save(), bytes)).toBe(0);
      });
    });
  });
}
