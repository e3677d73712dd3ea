import { load, train } from 'nonet';
import { describe, expect, it } from 'vitest';
import { indices } from '../src/core/arrays.js';
import { plainMixture } from '../src/core/formula.js';
import { weightCount } from '../src/core/net.js';
import { Predictor } from '../src/core/predictor.js';
import { readModelFile } from '../src/model/file.js';
import { linearField } from '../src/table/fit-encoder.js';
import { encode, forward, HEADS, mix } from './support/reference.js';
import { generator, houses, mean, sum, times } from './support/tables.js';

const { normal } = generator();

describe.each(Object.keys(HEADS))('with a %s head', (head) => {
  it.each([1, 3, 4, 5, 8, 9, 16, 17, 33])(
    'one row and a block match float64, and each other bit for bit, at width %i',
    (width) => {
      const encoder = times(width, (cell) => linearField(cell));
      const shapes = [
        [[width], 'tanh'],
        [[2, width], 'relu'],
        [[], 'relu'],
        [[width, 3, 20], 'sigmoid'],
      ];
      const nets = shapes.map(([hidden, activation], index) => {
        const sizes = [index % 2 ? Math.ceil(width / 2) : width, ...hidden, 3];
        return { sizes, activation, weights: Float32Array.from(times(weightCount(sizes), () => 0.4 * normal())) };
      });
      const shares = [0.1, 0.2, 0.3, 0.4];
      const predictor = new Predictor({
        cells: width,
        encoder,
        nets,
        head,
        mixtures: [plainMixture([0, 1, 2, 3], shares, 3)],
        terms: [],
        floors: [null, null, null],
      });
      const cells = times(width, () => Float64Array.from(times(147, normal)));
      const [answers, variances] = times(2, () => times(3, () => new Float64Array(147)));
      predictor.answerRows(cells, indices(147), 0, answers, variances);

      for (let row = 0; row < 147; row++) {
        const x = cells.map((values) => values[row]);
        const each = nets.map((net) => HEADS[head](forward(net, x)));
        const mixed = mix(each, shares);
        const spread = mix(
          each.map((values) => values.map((value, output) => (value - mixed[output]) ** 2)),
          shares,
        );
        const total = head === 'identity' ? 1 : sum(mixed);
        expect(answers.map((values) => values[row])).toEqual(mixed.map((value) => expect.closeTo(value / total, 4)));
        expect(variances.map((values) => values[row])).toEqual(spread.map((value) => expect.closeTo(value, 3)));
        expect([...predictor.answerRow(Float64Array.from(x), 0)]).toEqual(answers.map((values) => values[row]));
      }
    },
  );
});

it("answers as the model file's description says, in float64", async () => {
  const rows = houses(200).map(({ band, rent, ...row }, index) => ({
    ...row,
    sold: new Date(Date.UTC(2020, 0, 5 * index)),
  }));
  const model = await train(rows, { target: 'price', nets: 3, epochs: 20 });
  const { formula, description } = readModelFile(model.save());
  const [{ shares, shifts, scales }] = formula.mixtures;
  for (const row of [...rows.slice(0, 50), { ...rows[0], city: 'Hull', rooms: null }]) {
    const cellOf = ({ name, levels, type }) =>
      levels ? levels.indexOf(row[name]) : type === 'date' ? row[name] / 864e5 : (row[name] ?? Number.NaN);
    const inputs = encode(formula.encoder, description.columns.map(cellOf));
    const each = formula.nets.map((net) => forward(net, inputs));
    const [mixed] = mix(each, shares);
    expect(model.predict(row)).toBeCloseTo(shifts[0] + scales[0] * mixed, 3);
    expect(model.spread(row)).toBeCloseTo(scales[0] * Math.sqrt(mean(each.map(([value]) => (value - mixed) ** 2))), 3);
  }
});

it('keeps 1,000 live models right while their shared cache fills and starts again', async () => {
  const rows = houses(60);
  const originals = await Promise.all(
    [1, 2].map((seed) => train(rows, { target: 'price', hidden: [64, 32], epochs: 2, seed })),
  );
  const files = originals.map((model) => model.save());
  expect(1000 * files[0].length).toBeGreaterThan(2 ** 27);
  const expected = originals.map((model) => model.predict(rows[0]));
  const models = times(1000, (index) => load(files[index % 2]));
  for (const answer of [(model) => model.predict(rows[0]), (model) => model.predictMany([rows[0]])[0]]) {
    expect(models.map(answer)).toEqual(times(1000, (index) => expected[index % 2]));
  }
});
