// Weighs representatives for each group by how well they explain its rows.
import { argmax, indices, indicesWhere, square, sum, times } from '../core/arrays.js';
import type { Cells } from '../core/encoder.js';
import { NonetError } from '../core/error.js';
import type { Formula, Mixture } from '../core/formula.js';
import { type Matrix, rowOf, stacked } from '../core/matrix.js';
import type { Net } from '../core/net.js';
import { log, Predictor } from '../core/predictor.js';
import type { Work } from '../core/work.js';
import { numbersInNetUnits } from '../methods/units.js';
import { bareFormula, emptyColumns } from '../model/evaluator.js';
import { logLosses } from '../model/scores.js';
import type { Spec } from '../model/spec.js';
import { pickCells } from './teacher.js';

/** Below this weight a net is dropped from a group, so that predictions do not pay for it. */
export const NEGLIGIBLE = 1e-3;
/** Rows between pauses. */
const STINT = 4096;

/** Rows with a group and a target, in the nets' units. */
export interface GroupRows {
  cells: Cells;
  /** For each target its numbers, or the index of each row's class. */
  truth: Cells;
  /** Each row's group, from 0. */
  groupOf: Uint32Array;
  /** For each group. */
  hasRows: Uint8Array;
}

/** The rows that have a target and a known group. `cells` are in the nets' units already. */
export function groupRowsOf(
  { formula, description }: Spec,
  cells: Cells,
  truth: Cells,
  mixtureOf: Uint32Array,
): GroupRows {
  const { labels } = description;
  const isKnown = (row: number): boolean =>
    truth.every((values) => (labels ? values[row] >= 0 : !Number.isNaN(values[row])));
  const rows = indicesWhere(mixtureOf.length, (row) => mixtureOf[row] > 0 && isKnown(row));
  if (rows.length === 0)
    throw new NonetError('bad-data', "the data has no row with a target and one of the model's groups");
  const targets = labels ? truth : numbersInNetUnits(truth, formula.mixtures, mixtureOf);
  const kept = (columns: Cells): Cells => (rows.length === mixtureOf.length ? columns : pickCells(columns, rows));
  const groupOf = rows.map((row) => mixtureOf[row] - 1);
  const hasRows = new Uint8Array(formula.mixtures.length - 1);
  for (let row = 0; row < groupOf.length; row++) hasRows[groupOf[row]] = 1;
  return { cells: kept(cells), truth: kept(targets), groupOf, hasRows };
}

function addLosses(
  totals: Float64Array,
  groupOf: Uint32Array,
  truth: Cells,
  answers: Cells,
  areNumbers: boolean,
): void {
  const logs = areNumbers ? undefined : logLosses(truth[0], answers);
  truth.forEach((values, output) => {
    for (let row = 0; row < values.length; row++)
      totals[groupOf[row]] += logs ? logs[row] : square(answers[output][row] - values[row]);
  });
}

/** For each net, each group's summed squared error or log-loss. */
export function* groupLosses(
  formula: Formula,
  nets: readonly Net[],
  { cells, truth, groupOf, hasRows }: GroupRows,
): Work<Matrix> {
  const predictors = nets.map((net) => new Predictor(bareFormula(formula, [net], [1])));
  const totals = nets.map(() => new Float64Array(hasRows.length));
  const answers = emptyColumns(formula.floors.length, STINT);
  for (let first = 0; first < groupOf.length; first += STINT) {
    const [someCells, someTruth] = [cells, truth].map((columns) =>
      columns.map((values) => values.subarray(first, first + STINT)),
    );
    const rows = indices(someTruth[0].length);
    predictors.forEach((predictor, net) => {
      predictor.answerRows(someCells, rows, 0, answers);
      addLosses(totals[net], groupOf.subarray(first), someTruth, answers, formula.head === 'identity');
    });
    yield first / groupOf.length;
  }
  return stacked(totals);
}

/** log Σ mass × exp(−loss / temperature), summed over the groups, from the `weights` that those give. */
export function logEvidence(losses: Matrix, weights: Matrix, masses: readonly number[], temperature: number): number {
  return sum(
    times(losses.columns, (group) => {
      const best = argmax(masses.map((_, net) => rowOf(weights, net)[group]));
      return log(masses[best] / rowOf(weights, best)[group]) - rowOf(losses, best)[group] / temperature;
    }),
  );
}

/** One column of `weights`, without its negligible nets. */
export function sparseShares(weights: Matrix, group: number): Pick<Mixture, 'nets' | 'shares'> {
  const all = times(weights.rows, (net) => weights.data[net * weights.columns + group]);
  const least = Math.min(NEGLIGIBLE, Math.max(...all));
  const nets = [...all.keys()].filter((net) => all[net] >= least);
  const total = sum(nets.map((net) => all[net]));
  return { nets, shares: nets.map((net) => Number((all[net] / total).toPrecision(7))) };
}
