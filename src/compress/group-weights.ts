// Weighs representatives for each group by how well they explain its rows.
import { argmax, square, sum, times } from '../core/arrays.js';
import type { Cells } from '../core/encoder.js';
import type { Formula, Mixture } from '../core/formula.js';
import { type Matrix, rowOf, stacked } from '../core/matrix.js';
import type { Net } from '../core/net.js';
import { log } from '../core/predictor.js';
import { asPart, type Work } from '../core/work.js';
import { logLosses } from '../model/scores.js';
import { answersOf } from './teacher.js';

/** Below this weight a net is dropped from a group, so that predictions do not pay for it. */
export const NEGLIGIBLE = 1e-3;

/** Rows with a group and a target, in the nets' units. */
export interface GroupRows {
  cells: Cells;
  /** For each target its numbers, or the index of each row's class. */
  truth: Cells;
  /** Each row's group, from 0. */
  groupOf: Uint32Array;
  groups: number;
}

/** For each net, each group's summed squared error or log-loss. */
export function* groupLosses(
  formula: Formula,
  nets: readonly Net[],
  { cells, truth, groupOf, groups }: GroupRows,
): Work<Matrix> {
  const rows: Float64Array[] = [];
  for (const [index, net] of nets.entries()) {
    const { means } = yield* asPart(
      answersOf(formula, [net], [1], cells),
      index / nets.length,
      (index + 1) / nets.length,
    );
    const losses =
      formula.head === 'identity'
        ? means.map((values, output) => values.map((value, row) => square(value - truth[output][row])))
        : [logLosses(truth[0], means)];
    const totals = new Float64Array(groups);
    for (const values of losses) for (let row = 0; row < values.length; row++) totals[groupOf[row]] += values[row];
    rows.push(totals);
  }
  return stacked(rows);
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
