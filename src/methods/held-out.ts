import { argmax, indices, pick } from '../core/arrays.js';
import { emptyColumns } from '../model/evaluator.js';
import type { Fitted, Job } from '../net/job.js';
import type { Problem } from './problem.js';
import type { HeldOut } from './recipe.js';

/** Each row's mean answer from the jobs that held it out. With `asVotes`, each job backs its likeliest class. */
export function poolHeldOut(
  { truth, outputs }: Problem,
  jobs: readonly Job[],
  results: readonly Fitted[],
  asVotes = false,
): HeldOut {
  const counts = new Float64Array(truth[0].length);
  const totals = emptyColumns(outputs, counts.length);
  jobs.forEach((job, index) => {
    const answers = results[index].heldOut;
    job.heldOut?.rows.forEach((row, place) => {
      counts[row]++;
      if (asVotes) totals[argmax(answers.map((values) => values[place]))][row]++;
      else for (let output = 0; output < outputs; output++) totals[output][row] += answers[output][place];
    });
  });
  const rows = indices(counts.length).filter((row) => counts[row] > 0);
  return {
    rows,
    answers: totals.map((values) => pick(values, rows).map((total, place) => total / counts[rows[place]])),
  };
}
