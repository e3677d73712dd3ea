import { times } from '../core/arrays.js';
import type { Job } from '../net/job.js';
import { HeldOutPool } from './held-out.js';
import { defaultHidden, headOf, memberJob } from './member.js';
import type { Problem } from './problem.js';
import type { Recipe, RecipeOptions } from './recipe.js';
import { checkResampling, foldsFor, resample, type Split } from './resample.js';
import { sizesOf } from './settings.js';
import { blend, SMOOTH_SHRINKING, withBinsLast, withoutBins } from './smooth.js';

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
  const pools = times(2, () => new HeldOutPool(problem, head === 'vote'));
  for (const [member, job] of jobs.entries())
    await run.step(() => pools[+isSmooth[member]].add([job], [results[member]]));
  const [binnedAnswers, smoothAnswers] = await run.step(() => pools.map((pool) => pool.heldOut()));
  const smoothCount = isSmooth.filter(Boolean).length;
  const { share, heldOut } = smoothCount
    ? await run.perform(blend(problem, binnedAnswers, smoothAnswers))
    : { share: 0, heldOut: binnedAnswers };
  const shares = isSmooth.map((kind) => (kind ? share / smoothCount : (1 - share) / (count - smoothCount)));
  const members = smoothCount ? withBinsLast(problem.encoder, nets) : { nets };
  return { ...members, head, mixtures: [{ nets: [...nets.keys()], shares }], heldOut, splits };
};
