import { NonetError } from '../core/error.js';
import type { Head } from '../core/net.js';
import type { Random } from '../core/random.js';
import { freshNet } from '../net/fresh-net.js';
import type { Job } from '../net/job.js';
import { HeldOutPool } from './held-out.js';
import type { Problem } from './problem.js';
import { equalShares, type Recipe, type RecipeOptions } from './recipe.js';
import { checkResampling, resample, type Split } from './resample.js';
import { refuseOptions, settingsFor, sizesOf } from './settings.js';

export function headOf({ dataset }: Problem, { combine }: RecipeOptions = {}): Head {
  if (dataset.labels) return combine === 'vote' ? 'vote' : 'softmax';
  if (combine === 'vote') refuseOptions({ combine }, ['combine'], 'to vote on a number');
  return 'identity';
}

/** The job of one independent net on one split. Without resampling, the validation rows are the held-out ones. */
export function memberJob(
  problem: Problem,
  options: RecipeOptions,
  sizes: number[],
  split: Split,
  random: Random,
): Job {
  const { examples, validation } = problem;
  const { activation = 'relu', resample: sampling, earlyStopping = sampling !== 'none' || !!validation } = options;
  if (earlyStopping && sampling === 'none' && !validation) {
    throw new NonetError(
      'bad-option',
      'earlyStopping needs held-out rows: give validation, or another resample than none',
    );
  }
  if (!earlyStopping) refuseOptions(options, ['patience'], 'without early stopping');
  const heldOut = sampling === 'none' ? validation : { examples, rows: split.heldOut };
  return {
    nets: [freshNet(sizes, activation, random.fork())],
    head: headOf(problem),
    training: { examples, rows: split.training },
    stopOn: earlyStopping ? (validation ?? heldOut) : undefined,
    heldOut,
    settings: settingsFor(options, problem.dataset.rows, split.training.length),
    seed: random.seed(),
  };
}

/** Bagging: independent nets, each on its own sample of the rows and stopped early on the rest. */
export const bagging: Recipe = async (problem, options, random, run) => {
  const { dataset } = problem;
  const { nets: count = dataset.rows > 10_000 ? 8 : 16, hidden = [32, 16], resample: sampling = 'folds' } = options;
  const head = headOf(problem, options);
  const sizes = sizesOf(problem, hidden, count);
  checkResampling(dataset, sampling);
  const splits = resample(dataset, sampling, count, random.fork());
  const jobs = splits.map((split) => memberJob(problem, options, sizes, split, random));
  const results = await run.fit(jobs);

  const nets = results.flatMap((result) => result.nets);
  const heldOut = new HeldOutPool(problem, head === 'vote').add(jobs, results).heldOut();
  return { nets, head, mixtures: [equalShares([...nets.keys()])], heldOut, splits };
};
