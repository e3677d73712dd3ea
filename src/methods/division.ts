// For methods whose nets all share one division of the rows: some to train on, and the rest to judge by.
import { indices, sum } from '../core/arrays.js';
import type { Head, Net } from '../core/net.js';
import type { Random } from '../core/random.js';
import { finish } from '../core/work.js';
import type { Fitted, Sample } from '../net/job.js';
import type { Run } from '../run/run.js';
import type { Problem } from './problem.js';
import { type Ensemble, equalShares } from './recipe.js';
import { checkResampling, resample, type Split } from './resample.js';
import { adamSettings } from './settings.js';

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
  const [fitted] = await run.fit([{ nets, head, training, heldOut: sample, settings, seed: 0 }]);
  return fitted.heldOut;
}

/** The nets that a job on the division trained together, in equal shares. */
export function ensembleOf(
  { validation: { rows }, splits }: Division,
  head: Head,
  { nets, heldOut }: Fitted,
): Ensemble {
  const totals = Float64Array.from(rows, (_, place) => sum(heldOut.map((values) => values[place])));
  const scaled = (value: number, place: number): number => (totals[place] ? value / totals[place] : 1 / heldOut.length);
  const answers = heldOut.map((values) => Float64Array.from(values, head === 'sigmoid' ? scaled : Number));
  return { nets, head, mixtures: [equalShares([...nets.keys()])], heldOut: { rows, answers }, splits };
}
