import { NonetError } from '../core/error.js';
import { freshNet } from '../net/fresh-net.js';
import type { Job } from '../net/job.js';
import { poolHeldOut } from './held-out.js';
import type { Recipe } from './recipe.js';
import { resample } from './resample.js';
import { refuseOptions, settingsFor, sizesOf } from './settings.js';

/** Bagging: independent nets, each on its own sample of the rows and stopped early on the rest. */
export const bagging: Recipe = async (problem, options, random, run) => {
  const { dataset, examples, validation } = problem;
  const { nets: count = dataset.rows > 10_000 ? 8 : 16, hidden = [32, 16], activation = 'relu' } = options;
  const { resample: sampling = 'folds', earlyStopping = sampling !== 'none' || !!validation } = options;
  if (earlyStopping && sampling === 'none' && !validation) {
    throw new NonetError(
      'bad-option',
      'earlyStopping needs held-out rows: give validation, or another resample than none',
    );
  }
  if (!earlyStopping) refuseOptions(options, ['patience'], 'without early stopping');
  if (!dataset.labels && options.combine === 'vote') refuseOptions(options, ['combine'], 'to vote on a number');

  const sizes = sizesOf(problem, hidden, count);
  const head = dataset.labels ? 'softmax' : 'identity';
  const splits = resample(dataset, sampling, count, random.fork());
  const jobs = splits.map((split): Job => {
    const heldOut = sampling === 'none' ? validation : { examples, rows: split.heldOut };
    return {
      nets: [freshNet(sizes, activation, random.fork())],
      head,
      training: { examples, rows: split.training },
      stopOn: earlyStopping ? (validation ?? heldOut) : undefined,
      heldOut,
      settings: settingsFor(options, dataset.rows, split.training.length),
      seed: random.seed(),
    };
  });
  const results = await run.fit(jobs);

  const nets = results.flatMap((result) => result.nets);
  const isVote = options.combine === 'vote';
  const mixtures = [{ nets: [...nets.keys()], shares: nets.map(() => 1 / count) }];
  return { nets, head: isVote ? 'vote' : head, mixtures, heldOut: poolHeldOut(problem, jobs, results, isVote), splits };
};
