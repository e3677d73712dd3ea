import { pick } from '../core/arrays.js';
import { NonetError } from '../core/error.js';
import { type Data, openSheet } from '../data/sheet.js';
import { AnyModel } from '../model/model.js';
import { scoresOf } from '../model/scores.js';
import type { ClassScores, RegressionScores, Scores } from '../model/spec.js';
import type { Classifier, Model, MultiRegressor, Regressor } from '../model/types.js';
import { readTruth, rowsWithTargets } from '../table/targets.js';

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
  const { spec, reader, evaluator } = AnyModel.partsOf(model);
  const sheet = openSheet(data);
  const truth = readTruth(sheet, spec.description);
  const rows = rowsWithTargets(truth);
  if (rows.length === 0) throw new NonetError('bad-data', 'the data has no row with a target');
  const answers = evaluator.answers(reader.sheet(sheet));
  const [known, answered] = [truth, answers].map((columns) => columns.map((values) => pick(values, rows)));
  return scoresOf(spec.description, known, answered);
}
