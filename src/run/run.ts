import { NonetError } from '../core/error.js';
import type { Work } from '../core/work.js';
import type { Fitted, Job } from '../net/job.js';
import type { Executor } from './executor.js';
import { Pacer } from './pacer.js';
import { thisThread } from './this-thread.js';

export interface RunOptions {
  /** The most threads to use. The result does not depend on it. */
  threads?: number;
  /** Stops the work, which then rejects with the code 'aborted'. */
  signal?: AbortSignal;
  /** Called with a fraction that only rises, ending at 1, and a few words on what is being done. */
  onProgress?: (fraction: number, stage: string) => void;
}

/** What a recipe is given to get its work done. It covers one stretch of the progress bar. */
export interface Run {
  /** The same run, for the part of this stretch between two fractions. */
  part(from: number, to: number, stage?: string): Run;
  fit(jobs: readonly Job[]): Promise<Fitted[]>;
  perform<T>(work: Work<T>): Promise<T>;
}

const SMALLEST_ADVANCE = 0.002;

/** Gives `task` a run, and reports the end of progress when it is done. */
export async function withRun<T>({ signal, onProgress }: RunOptions, task: (run: Run) => Promise<T>): Promise<T> {
  const pacer = new Pacer();
  const executor: Executor = thisThread(pacer);
  let reported = -1;
  const report = (fraction: number, stage: string): void => {
    if (signal?.aborted) throw new NonetError('aborted', 'stopped on request', { cause: signal.reason });
    if (fraction < reported + SMALLEST_ADVANCE || fraction >= 1) return;
    reported = fraction;
    onProgress?.(fraction, stage);
  };
  const stretch = (start: number, length: number, stage: string): Run => {
    const reportHere = (fraction: number): void => report(start + fraction * length, stage);
    return {
      part: (from, to, name = stage) => stretch(start + from * length, (to - from) * length, name),
      fit: (jobs) => executor.fit(jobs, reportHere),
      perform: (work) => pacer.perform(work, reportHere),
    };
  };
  report(0, 'starting');
  const result = await task(stretch(0, 1, 'starting'));
  onProgress?.(1, 'done');
  return result;
}
