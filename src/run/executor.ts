import type { Fitted, Job } from '../net/job.js';

/** Runs jobs somewhere. Since a job is a pure function, the place cannot change a result. */
export interface Executor {
  /** Results are in the order of the jobs. `report` takes the fraction done, and throws to stop them. */
  fit(jobs: readonly Job[], report: (fraction: number) => void): Promise<Fitted[]>;
}
