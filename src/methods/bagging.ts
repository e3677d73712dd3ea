import { NonetError } from '../core/error.js';
import type { Head } from '../core/net.js';
import type { Random } from '../core/random.js';
import { freshNet } from '../net/fresh-net.js';
import type { Job } from '../net/job.js';
import { HeldOutPool } from './held-out.js';
import type { Problem } from './problem.js';
import type { HeldOut, Recipe, RecipeOptions } from './recipe.js';
import { checkResampling, foldsFor, resample, type Split } from './resample.js';
import { refuseOptions, settingsFor, sizesOf } from './settings.js';
import { blend, SMOOTH_SHRINKING, withBinsLast, withoutBins } from './smooth.js';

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

/** A last hidden layer that is narrow beside the outputs would choke them. */
export function defaultHidden(outputs: number): number[] {
  if (outputs <= 6) return [32, 16];
  return outputs <= 12 ? [64, 32] : outputs <= 50 ? [64, 64] : [128, 128];
}

/** Which nets are smooth: those of every second partition into folds, if there are two or more. */
function smoothMembers(
  { dataset, encoding }: Problem,
  { resample = 'folds' }: RecipeOptions,
  splits: Split[],
): boolean[] {
  let rowsBefore = 0;
  const partitions = splits.map(({ heldOut }) => {
    rowsBefore += heldOut.length;
    return Math.ceil(rowsBefore / dataset.rows);
  });
  const hasBoth = encoding === 'auto' && resample === 'folds' && rowsBefore >= 2 * dataset.rows;
  return partitions.map((partition) => hasBoth && partition % 2 === 0);
}

/** Bagging: independent nets, each on its own sample of the rows and stopped early on the rest. */
export const bagging: Recipe = async (problem, options, random, run) => {
  const { dataset } = problem;
  const {
    nets: count = 2 * foldsFor(dataset),
    hidden = defaultHidden(problem.outputs),
    resample: sampling = 'folds',
  } = options;
  const head = headOf(problem, options);
  const sizes = sizesOf(problem, hidden, count);
  checkResampling(dataset, sampling);
  const splits = await run.part(0, 0).perform(resample(dataset, sampling, count, random.fork()));
  const isSmooth = smoothMembers(problem, options, splits);
  const smooth = withoutBins(problem);
  const jobs = splits.map((split, member): Job => {
    if (!isSmooth[member]) return memberJob(problem, options, sizes, split, random);
    const job = memberJob(smooth, options, [smooth.inputs, ...sizes.slice(1)], split, random);
    return { ...job, settings: { ...job.settings, l1: options.l1 ?? SMOOTH_SHRINKING * job.settings.l1 } };
  });
  const results = await run.fit(jobs);

  const nets = results.flatMap((result) => result.nets);
  const answersOfKind = async (kind: boolean): Promise<HeldOut> => {
    const pool = new HeldOutPool(problem, head === 'vote');
    for (const [member, job] of jobs.entries())
      if (isSmooth[member] === kind) await run.step(() => pool.add([job], [results[member]]));
    return run.step(() => pool.heldOut());
  };
  const [binnedAnswers, smoothAnswers] = [await answersOfKind(false), await answersOfKind(true)];
  const smoothCount = isSmooth.filter(Boolean).length;
  const { share, heldOut } = smoothCount
    ? await run.perform(blend(problem, binnedAnswers, smoothAnswers))
    : { share: 0, heldOut: binnedAnswers };
  const shares = isSmooth.map((kind) => (kind ? share / smoothCount : (1 - share) / (count - smoothCount)));
  const members = smoothCount ? withBinsLast(problem.encoder, nets) : { nets };
  return { ...members, head, mixtures: [{ nets: [...nets.keys()], shares }], heldOut, splits };
};
