import type { Data } from '../data/sheet.js';
import { FullModel } from '../model/model.js';
import { scoresOf } from '../model/scores.js';
import type { ClassScores, RegressionScores, Scores } from '../model/spec.js';
import type { Classifier, Model, MultiRegressor, Regressor } from '../model/types.js';
import { rowsToScore } from './labelled-rows.js';

/**
 * Scores a model on the rows that have a target. A class that the model never saw counts as an error.
 *
 * @example
 * const { rmse } = evaluate(model, testRows);
 */
export function evaluate(model: Classifier, data: Data): ClassScores;
export function evaluate(model: Regressor | MultiRegressor, data: Data): RegressionScores;
export function evaluate(model: Model, data: Data): Scores;
export function evaluate(model: Model, data: Data): Scores {
  const { spec, evaluator } = FullModel.partsOf(model);
  const { cells, truth } = rowsToScore(model, data);
  return scoresOf(spec.description, truth, evaluator.answers(cells));
}
