// A category with more levels than inputs gets a correction for each level, from its held-out errors.
import { argmax, emptyColumns, times } from '../core/arrays.js';
import type { Cells } from '../core/encoder.js';
import type { Term } from '../core/formula.js';
import type { Targets } from '../table/targets.js';
import { weightedLoss } from './estimate.js';

/** How many rows of "no correction" a level's own rows are weighed against. */
const PRIOR_ROWS = [0.25, 0.5, 1, 2, 4, 8, 16, 32, 64];

/**
 * The term that does best when each row is left out of its own level's correction, and the answers corrected so.
 * Nothing, if no correction helps. All arrays cover the same rows, in the user's units.
 */
export function fitLevelTerm(
  targets: Targets,
  cell: number,
  levels: number,
  codes: Float64Array,
  truth: Cells,
  answers: Cells,
  weights: Float64Array,
): { term: Term; answers: Cells } | undefined {
  const areClasses = !!targets.labels;
  const actual = (output: number, row: number): number =>
    areClasses ? Number(truth[0][row] === output) : truth[output][row];
  const counts = new Float64Array(levels);
  const [observed, expected] = times(2, () => emptyColumns(answers.length, levels));
  codes.forEach((level, row) => {
    if (!(level >= 0)) return;
    counts[level] += weights[row];
    answers.forEach((values, output) => {
      observed[output][level] += weights[row] * actual(output, row);
      expected[output][level] += weights[row] * values[row];
    });
  });
  const correction = (seen: number, foreseen: number, count: number, prior: number): number =>
    areClasses ? (seen + prior) / (foreseen + prior) : (seen - foreseen) / (count + prior);

  const corrected = (prior: number): Cells => {
    const result = answers.map((values, output) =>
      values.map((value, row) => {
        const level = codes[row];
        if (!(level >= 0)) return value;
        const seen = observed[output][level] - weights[row] * actual(output, row);
        const foreseen = expected[output][level] - weights[row] * value;
        const amount = correction(seen, foreseen, counts[level] - weights[row], prior);
        return areClasses ? value * amount : value + amount;
      }),
    );
    if (!areClasses) return result;
    const totals = codes.map((_, row) => result.reduce((total, values) => total + values[row], 0));
    return result.map((values) => values.map((value, row) => value / totals[row]));
  };

  const before = weightedLoss(targets, truth, answers, weights);
  const gains = PRIOR_ROWS.map((prior) => before - weightedLoss(targets, truth, corrected(prior), weights));
  const best = argmax(gains);
  if (!(gains[best] > 0)) return undefined;
  const values = times(levels, (level) =>
    observed.map((seen, output) => correction(seen[level], expected[output][level], counts[level], PRIOR_ROWS[best])),
  );
  return { term: { cell, values }, answers: corrected(PRIOR_ROWS[best]) };
}
