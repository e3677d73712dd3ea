import { asPart, type Work } from '../core/work.js';
import { Workbench } from '../core/workbench.js';
import type { Fitted, Job } from '../net/job.js';
import { fitJob } from '../net/trainer.js';
import type { Executor } from './executor.js';
import type { Pacer } from './pacer.js';

export function thisThread(pacer: Pacer): Executor {
  let workbench: Workbench | undefined;
  function* fitAll(jobs: readonly Job[]): Work<Fitted[]> {
    workbench ??= new Workbench();
    const results: Fitted[] = [];
    for (const [index, job] of jobs.entries()) {
      results.push(yield* asPart(fitJob(workbench, job), index / jobs.length, (index + 1) / jobs.length));
      yield (index + 1) / jobs.length;
    }
    return results;
  }
  return { fit: (jobs, report) => pacer.perform(fitAll(jobs), report) };
}
