import { times } from '../core/arrays.js';
import { NonetError } from '../core/error.js';
import type { Work } from '../core/work.js';
import type { Fitted, Job } from '../net/job.js';
import type { Executor } from './executor.js';
import { Pacer } from './pacer.js';
import { Pool } from './pool.js';
import { costOf, type Question, type Reply } from './task.js';

export interface RunOptions {
  /** The most threads to use, this one among them. Left out: as many cores as repay it. The result is the same. */
  threads?: number;
  /** Has other machines do the work: see `redisQueue` in nonet/queue. */
  queue?: () => Executor;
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
  /** Spreads the rows over the threads. */
  ask(question: Question): Promise<Reply>;
  perform<T>(work: Work<T>): Promise<T>;
  /** For a pass or two over the rows: gives the caller a turn first, if one is due. */
  step<T>(compute: () => T): Promise<T>;
}

const SMALLEST_ADVANCE = 0.002;
/** A question is cut into tasks of about this cost, and of no more cells than travel in a few milliseconds. */
const [COST_PER_TASK, CELLS_PER_TASK] = [2e8, 5e5];

async function askInPieces(executor: Executor, question: Question, report: (fraction: number) => void): Promise<Reply> {
  const { formula, cells } = question;
  const rows = cells[0].length;
  const pieces = Math.max(1, costOf(question) / COST_PER_TASK, (rows * cells.length) / CELLS_PER_TASK);
  const step = Math.ceil(rows / Math.ceil(pieces)) || 1;
  const tasks = times(Math.ceil(rows / step), (piece) => ({
    formula,
    cells: cells.map((values) => values.subarray(piece * step, (piece + 1) * step)),
  }));
  const replies = (await executor.execute(tasks, report)) as Reply[];
  const joined = (key: keyof Reply): Float64Array[] =>
    formula.floors.map((_, output) => {
      const values = new Float64Array(rows);
      for (const [piece, reply] of replies.entries()) values.set(reply[key][output], piece * step);
      return values;
    });
  return { means: joined('means'), variances: joined('variances') };
}

/** Gives `task` a run, and reports the end of progress when it is done. */
export async function withRun<T>(options: RunOptions, task: (run: Run) => Promise<T>): Promise<T> {
  const { threads, queue, signal, onProgress } = options;
  const pacer = new Pacer();
  let reported = -1;
  const report = (fraction: number, stage: string): void => {
    if (signal?.aborted) throw new NonetError('aborted', 'stopped on request', { cause: signal.reason });
    if (fraction < reported + SMALLEST_ADVANCE || fraction >= 1) return;
    reported = fraction;
    onProgress?.(fraction, stage);
  };
  report(0, 'starting');
  const executor = queue?.() ?? new Pool(pacer, threads);
  const stretch = (start: number, length: number, stage: string): Run => {
    const reportHere = (fraction: number): void => report(start + fraction * length, stage);
    return {
      part: (from, to, name = stage) => stretch(start + from * length, (to - from) * length, name),
      fit: (jobs) => executor.execute(jobs, reportHere) as Promise<Fitted[]>,
      ask: (question) => askInPieces(executor, question, reportHere),
      step: async (compute) => {
        await pacer.pause();
        reportHere(0);
        return compute();
      },
      perform: (work) => pacer.perform(work, reportHere),
    };
  };
  const result = await task(stretch(0, 1, 'starting')).finally(() => executor.close());
  onProgress?.(1, 'done');
  return result;
}
