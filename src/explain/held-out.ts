// Finds again which rows each net never trained on, and answers each row with those nets alone.
import { type Answered, Answerer } from '../compress/answerer.js';
import { someRows } from '../compress/sampling.js';
import { emptyColumns, indices, pickCells, square } from '../core/arrays.js';
import { Random } from '../core/random.js';
import { asPart, finish, type Work } from '../core/work.js';
import { findName, type Sheet } from '../data/sheet.js';
import { areTrainingRows, splitsFingerprint } from '../methods/origin.js';
import { resample, type Split } from '../methods/resample.js';
import type { Spec } from '../model/spec.js';
import { givenHoldOut } from '../table/hold-out.js';
import { type Labelled, pickLabelled, reweighted } from './rows.js';

const MOST_ROWS = 20_000;

export type Judged = Labelled & Answered;

/** Nothing unless these are the very splits of training. `rows` are the places of `data` in the sheet. */
export function splitsAgain(spec: Spec, sheet: Sheet, rows: Uint32Array, data: Labelled): Split[] | undefined {
  const { origin, compression, holdOutBy, labels } = spec.description;
  // A compressed model's nets, and a term for each level, have learned from every row.
  const hasSeenAll = compression || spec.formula.terms.some(({ ramp }) => !ramp);
  if (!origin?.splits || hasSeenAll || !areTrainingRows(spec, data)) return undefined;
  if (holdOutBy !== undefined && findName(sheet.names(), holdOutBy) === undefined) return undefined;
  const holdOut = holdOutBy === undefined ? undefined : finish(givenHoldOut(sheet, holdOutBy, rows));
  const population = { rows: rows.length, truth: [...data.truth], labels, holdOut };
  const { resample: method, seed, fingerprint } = origin.splits;
  const splits = finish(resample(population, method, spec.formula.nets.length, new Random(seed).fork()));
  return splitsFingerprint(splits) === fingerprint ? splits : undefined;
}

/** Net n did not train on the held-out rows of `splits[n]`. Means and variances weigh the nets by their shares. */
export function* answerHeldOut(spec: Spec, data: Labelled, splits: readonly Split[], random: Random): Work<Judged> {
  const count = data.truth[0].length;
  const sample = someRows(indices(count), MOST_ROWS, random);
  const placeOf = new Int32Array(count).fill(-1);
  for (const [place, row] of sample.entries()) placeOf[row] = place;

  const { shares } = spec.formula.mixtures[0];
  const totals = new Float64Array(sample.length);
  const outputs = spec.formula.floors.length;
  const [means, squares] = [emptyColumns(outputs, sample.length), emptyColumns(outputs, sample.length)];
  for (const [net, { heldOut }] of splits.entries()) {
    const rows = heldOut.filter((row) => placeOf[row] >= 0 && shares[net] > 0);
    const answering = new Answerer(reweighted(spec, [net], [1])).answers(pickCells(data.cells, rows));
    const answers = yield* asPart(answering, net / splits.length, net / splits.length);
    rows.forEach((row, index) => {
      const place = placeOf[row];
      totals[place] += shares[net];
      const part = shares[net] / totals[place];
      answers.forEach((values, output) => {
        const change = values[index] - means[output][place];
        means[output][place] += part * change;
        squares[output][place] += shares[net] * (1 - part) * square(change);
      });
    });
  }
  const places = indices(sample.length).filter((place) => totals[place] > 0);
  const variances = squares.map((values) => values.map((total, place) => total / totals[place]));
  const answered = places.map((place) => sample[place]);
  return {
    ...pickLabelled(data, answered),
    answers: pickCells(means, places),
    variances: pickCells(variances, places),
  };
}
