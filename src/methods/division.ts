// For methods whose nets all share one division of the rows: some to train on, and the rest to judge by.
import { indices, sum } from '../core/arrays.js';
import type { Head, Net } from '../core/net.js';
import type { Random } from '../core/random.js';
import { finish } from '../core/work.js';
import type { Job, Sample } from '../net/job.js';
import type { Run } from '../run/run.js';
import type { Problem } from './problem.js';
import { type Ensemble, equalShares, type RecipeOptions } from './recipe.js';
import { checkResampling, resample, type Split } from './resample.js';
import { adamSettings, refuseOptions, settingsFor } from './settings.js';

export interface Division {
  training: Sample;
  validation: Sample;
  splits: Split[];
}

/** Without validation rows from the user, one fold is held out. */
export function divide({ dataset, examples, validation }: Problem, random: Random): Division {
  if (validation) return { training: { examples, rows: indices(dataset.rows) }, validation, splits: [] };
  checkResampling(dataset, 'folds', 'give validation');
  const splits = finish(resample(dataset, 'folds', 1, random.fork()));
  const [{ training, heldOut }] = splits;
  return { training: { examples, rows: training }, validation: { examples, rows: heldOut }, splits };
}

/** For each output, the nets' mean answer to each row of the sample. */
export async function answersOf(nets: Net[], head: Head, sample: Sample, run: Run): Promise<Float32Array[]> {
  const settings = { ...adamSettings(1), steps: 0 };
  const training = { ...sample, rows: sample.rows.subarray(0, 1) };
  const job: Job = { nets, head, training, heldOut: sample, settings, seed: 0 };
  return (await run.fit([job]))[0].heldOut;
}

/** The output that is largest for one row. */
export function winnerAt(answers: readonly Float32Array[], place: number): number {
  let winner = 0;
  for (let output = 1; output < answers.length; output++) {
    if (answers[output][place] > answers[winner][place]) winner = output;
  }
  return winner;
}

/** `answers` are the mixture's to the validation rows. The shares are equal unless given. */
export function ensembleOf(
  { validation, splits }: Division,
  { nets, head, shares }: Pick<Job, 'nets' | 'head' | 'shares'>,
  answers: readonly Float32Array[],
): Ensemble {
  const { rows } = validation;
  const totals = Float64Array.from(rows, (_, place) => sum(answers.map((values) => values[place])));
  const scaled = (value: number, place: number): number => (totals[place] ? value / totals[place] : 1 / answers.length);
  const normalised = answers.map((values) => Float64Array.from(values, head === 'sigmoid' ? scaled : Number));
  const mixture = { ...equalShares([...nets.keys()]), ...(shares && { shares }) };
  return { nets, head, mixtures: [mixture], heldOut: { rows, answers: normalised }, splits };
}

/** A job on the division, but for its nets and their head. */
export function sharedJob(
  { dataset }: Problem,
  options: RecipeOptions,
  { training, validation }: Division,
  random: Random,
): Omit<Job, 'nets' | 'head'> {
  const { earlyStopping = true } = options;
  if (!earlyStopping) refuseOptions(options, ['patience'], 'without early stopping');
  const settings = settingsFor(options, dataset.rows, training.rows.length);
  return {
    training,
    stopOn: earlyStopping ? validation : undefined,
    heldOut: validation,
    settings,
    seed: random.seed(),
  };
}
