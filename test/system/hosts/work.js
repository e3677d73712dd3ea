// What every host runs. The test writes given.js.
import { compress, parseCsv, train } from 'nonet';
import { load } from 'nonet/runtime';
import { csv, rows } from './given.js';

async function fingerprint(model) {
  const file = model.save();
  const loaded = load(file);
  const detail = (row) => (model.task === 'classification' ? loaded.probabilities(row) : loaded.interval(row));
  const digest = new Uint8Array(await crypto.subtle.digest('SHA-256', file));
  return {
    file: digest.join(),
    many: [...model.predictMany(rows)],
    each: rows.map((row) => [loaded.predict(row), loaded.spread(row), detail(row)]),
  };
}

/** Four kinds of model, trained here, and their answers, as JSON. */
export async function work(threads) {
  const table = parseCsv(csv);
  const regression = await train(table, { target: 'price', ignore: ['band'], threads });
  const classes = await train(table, { target: 'band', ignore: ['price'], threads });
  const dcis = await train(table, { target: 'band', ignore: ['price'], method: 'dcis', threads });
  const compressed = await compress(regression, table, { nets: 2, probes: 300, threads });
  return JSON.stringify(await Promise.all([regression, classes, dcis, compressed].map(fingerprint)));
}
