import { times } from '../core/arrays.js';
import { freshNet } from '../net/fresh-net.js';
import { classicHead, DEFAULT_LAMBDA } from './classic.js';
import { divide, ensembleOf } from './division.js';
import { defaultHidden, jobOn } from './member.js';
import type { Recipe } from './recipe.js';
import { sizesOf } from './settings.js';

/** Negative correlation learning (Liu and Yao 1999): the nets train together, and each gains by differing from the rest. */
export const ncl: Recipe = async (problem, options, random, run) => {
  const {
    nets: count = 8,
    hidden = defaultHidden(problem.outputs),
    activation = 'relu',
    lambda = DEFAULT_LAMBDA,
  } = options;
  const sizes = sizesOf(problem, hidden, count);
  const division = divide(problem, random);
  const nets = times(count, () => freshNet(sizes, activation, random.fork()));
  const head = classicHead(problem, activation);
  const [fitted] = await run.fit([{ ...jobOn(problem, options, division, random), nets, head, lambda }]);
  return ensembleOf(division, head, fitted);
};
