import { mean, square, summarise, winnerAt } from '../core/arrays.js';
import type { Cells } from '../core/encoder.js';
import { log } from '../core/math.js';
import type { Description, NumberScores, Scores } from './spec.js';

/** A class that a model rules out, or never saw, counts as this likely. */
const RULED_OUT = 1e-15;

/** Each row's log-loss. `classes` holds the index of each row's true class. */
export function logLosses(classes: Float64Array, probabilities: Cells): Float64Array {
  return classes.map((label, row) => 0 - log(Math.max(probabilities[label]?.[row] ?? 0, RULED_OUT)));
}

function numberScores(truth: Float64Array, answers: Float64Array): NumberScores {
  const errors = truth.map((value, row) => Math.abs(value - answers[row]));
  const { mean: mae, high } = summarise(errors);
  const rmse = high && high * Math.sqrt(mean(errors.map((error) => square(error / high))));
  const { deviation } = summarise(truth);
  return { rows: truth.length, rmse, mae, r2: deviation ? 1 - square(rmse / deviation) : Number(rmse === 0) };
}

/** `truth` has a column for each target, `answers` for each output. */
export function scoresOf(
  { labels, targets }: Pick<Description, 'labels' | 'targets'>,
  truth: Cells,
  answers: Cells,
): Scores {
  const rows = truth[0].length;
  if (labels) {
    const wrong = truth[0].map((label, row) => Number(winnerAt(answers, row) !== label));
    return { rows, error: mean(wrong), logLoss: mean(logLosses(truth[0], answers)) };
  }
  if (targets.length === 1) return numberScores(truth[0], answers[0]);
  const each = targets.map((name, output) => ({ name, ...numberScores(truth[output], answers[output]) }));
  const [rmse, mae, r2] = (['rmse', 'mae', 'r2'] as const).map((key) => mean(each.map((scores) => scores[key])));
  return { rows, rmse, mae, r2, targets: each };
}

/** The one figure by which models are compared: RMSE, or log-loss. */
export function lossOf(scores: Scores): number {
  return 'rmse' in scores ? scores.rmse : scores.logLoss;
}
