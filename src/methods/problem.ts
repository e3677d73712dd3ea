import { indices, summarise } from '../core/arrays.js';
import { type Cells, type Field, inputCount } from '../core/encoder.js';
import { NonetError } from '../core/error.js';
import type { Mixture } from '../core/formula.js';
import type { Work } from '../core/work.js';
import type { Examples } from '../core/workbench.js';
import type { Sheet } from '../data/sheet.js';
import { Reader } from '../model/reader.js';
import type { Sample } from '../net/job.js';
import type { Dataset } from '../table/dataset.js';
import { type Encoding, fieldsOf, linearField, oneHotField } from '../table/fit-encoder.js';
import { readTruth, rowsWithTargets } from '../table/targets.js';

export type Units = Omit<Mixture, 'nets' | 'shares'>;

/** What a recipe is given. Its arrays hold the dataset's rows, then any validation rows. */
export interface Problem {
  dataset: Dataset;
  encoding: Encoding;
  encoder: Field[];
  /** In the nets' units. */
  examples: Examples;
  inputs: number;
  outputs: number;
  /** In the user's units. */
  truth: Cells;
  /** For each mixture. */
  units: Units[];
  validation?: Sample;
}

function joined(front: Cells, back: Cells, rows: Uint32Array): Cells {
  return front.map((values, column) => {
    const all = new Float64Array(values.length + rows.length);
    all.set(values);
    rows.forEach((row, index) => {
      all[values.length + index] = back[column][row];
    });
    return all;
  });
}

function withValidation(dataset: Dataset, sheet: Sheet): Pick<Dataset, 'weights'> & { cells: Cells; truth: Cells } {
  const truth = readTruth(sheet, dataset);
  const rows = rowsWithTargets(truth).filter((row) => !dataset.labels || truth[0][row] >= 0);
  if (rows.length < 2) throw new NonetError('bad-data', 'validation needs two or more rows with a known target');
  const weights = dataset.weights && new Float32Array(dataset.rows + rows.length).fill(1);
  weights?.set(dataset.weights ?? []);
  return {
    cells: joined(dataset.cells, new Reader(dataset.columns).sheet(sheet), rows),
    truth: joined(dataset.truth, truth, rows),
    weights,
  };
}

export function* fitEncoder({ columns, rows }: Dataset, cells: Cells, encoding: Encoding): Work<Field[]> {
  const encoder: Field[] = [];
  for (const [cell, info] of columns.entries()) {
    encoder.push(...fieldsOf(cell, info, cells[cell].subarray(0, rows), encoding));
    yield (cell + 1) / columns.length;
  }
  return encoder;
}

function overallUnits({ labels, truth }: Dataset, encoding: Encoding): Units {
  if (labels) return { shifts: labels.map(() => 0), scales: labels.map(() => 1) };
  const summaries = truth
    .map(summarise)
    .map((summary) => (encoding === 'none' && summary.deviation ? { mean: 0, deviation: 1 } : summary));
  return { shifts: summaries.map(({ mean }) => mean), scales: summaries.map(({ deviation }) => deviation) };
}

export function* poseProblem(dataset: Dataset, encoding: Encoding, validationSheet?: Sheet): Work<Problem> {
  const { cells, truth, weights } = validationSheet ? withValidation(dataset, validationSheet) : dataset;
  const { labels } = dataset;
  const units = overallUnits(dataset, encoding);
  const encoder = yield* fitEncoder(dataset, cells, encoding);
  const targets = {
    cells: truth,
    encoder: labels
      ? [oneHotField(0, [...labels.keys()])]
      : units.shifts.map((shift, cell) => linearField(cell, shift, units.scales[cell] && 1 / units.scales[cell])),
  };
  const examples = { inputs: { cells, encoder }, targets, weights };
  const validation = validationSheet && { examples, rows: indices(truth[0].length).subarray(dataset.rows) };
  const [inputs, outputs] = [inputCount(encoder), units.shifts.length];
  if (inputs === 0) throw new NonetError('bad-data', 'the data has no column to learn from');
  return { dataset, encoding, encoder, examples, inputs, outputs, truth, units: [units], validation };
}
