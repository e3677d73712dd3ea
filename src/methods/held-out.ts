import { argmax, indicesWhere, pick } from '../core/arrays.js';
import { emptyColumns } from '../model/evaluator.js';
import type { Fitted, Job } from '../net/job.js';
import type { Problem } from './problem.js';
import type { HeldOut } from './recipe.js';

/** Gathers each row's mean answer from the jobs that held it out. */
export class HeldOutPool {
  private readonly counts: Float64Array;
  private readonly totals: Float64Array[];
  readonly #asVotes: boolean;

  /** With `asVotes`, each job backs only its likeliest class. */
  constructor({ truth, outputs }: Problem, asVotes = false) {
    this.counts = new Float64Array(truth[0].length);
    this.totals = emptyColumns(outputs, this.counts.length);
    this.#asVotes = asVotes;
  }

  add(jobs: readonly Job[], results: readonly Fitted[]): this {
    const { counts, totals } = this;
    jobs.forEach((job, index) => {
      const answers = results[index].heldOut;
      const rows = job.heldOut?.rows ?? [];
      for (let place = 0; place < rows.length; place++) {
        const row = rows[place];
        counts[row]++;
        if (this.#asVotes) totals[argmax(answers.map((values) => values[place]))][row]++;
        else for (let output = 0; output < totals.length; output++) totals[output][row] += answers[output][place];
      }
    });
    return this;
  }

  heldOut(): HeldOut {
    const { counts, totals } = this;
    const rows = indicesWhere(counts.length, (row) => counts[row] > 0);
    return {
      rows,
      answers: totals.map((values) => pick(values, rows).map((total, place) => total / counts[rows[place]])),
    };
  }
}
