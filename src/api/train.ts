import { Random } from '../core/random.js';
import { type Data, type MatrixData, openSheet } from '../data/sheet.js';
import { assemble } from '../methods/assemble.js';
import { METHODS } from '../methods/methods.js';
import { poseProblem } from '../methods/problem.js';
import { modelOf } from '../model/model.js';
import type { Classifier, Model, MultiRegressor, Regressor } from '../model/types.js';
import { withRun } from '../run/run.js';
import { readDataset } from '../table/dataset.js';
import { checkOptions } from './option-kinds.js';
import { DEFAULT_SEED, TRAIN_OPTIONS, type TrainOptions } from './options.js';

/**
 * Trains an ensemble on a table. Only `target` is needed.
 *
 * @example
 * const model = await train(parseCsv(text), { target: 'price' });
 */
export function train(data: Data, options: TrainOptions & { task: 'classification' }): Promise<Classifier>;
export function train(data: Data, options: TrainOptions & { task: 'regression'; target?: string }): Promise<Regressor>;
export function train(
  data: Data,
  options: TrainOptions & { target: readonly [string, string, ...string[]] },
): Promise<MultiRegressor>;
export function train(data: Data, options: TrainOptions & { target: string }): Promise<Regressor | Classifier>;
export function train(data: MatrixData, options?: TrainOptions): Promise<Regressor | Classifier>;
export function train(data: Data, options: TrainOptions): Promise<Model>;
export async function train(data: Data, options: TrainOptions = {}): Promise<Model> {
  checkOptions('train', TRAIN_OPTIONS, options);
  const { method = 'bagging', encode = 'auto', seed = DEFAULT_SEED, validation } = options;
  return withRun(options, async (run) => {
    const dataset = await run.part(0, 0.02, 'reading').perform(readDataset(openSheet(data), options));
    const problem = await run
      .part(0.02, 0.03, 'encoding')
      .perform(poseProblem(dataset, encode, validation && openSheet(validation)));
    const ensemble = await METHODS[method](problem, options, new Random(seed), run.part(0.03, 0.98, 'training'));
    return modelOf(await assemble(method, problem, ensemble, run.part(0.98, 1, 'checking')));
  });
}
