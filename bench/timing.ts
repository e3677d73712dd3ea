import type { Job } from './contender.js';

/** After one warm-up run: at least `minTotalMs` of runs, and `minRuns` of them unless they pass `maxTotalMs`. */
export const protocol = { minTotalMs: 700, minRuns: 3, maxTotalMs: 3000 };

export interface Measurement {
  /** The best run. */
  runMs: number;
  check: number;
}

/** From `startedAt`, by the clock that all processes share, to the end of the first run. */
export async function coldRun<Result>(job: Job<Result>, startedAt: number): Promise<{ runMs: number; result: Result }> {
  const result = await job();
  return { runMs: Date.now() - startedAt, result };
}

export async function bestRun<Result>(job: Job<Result>): Promise<{ runMs: number; result: Result }> {
  const { minTotalMs, minRuns, maxTotalMs } = protocol;
  let result = await job();
  let runMs = Infinity;
  for (let runs = 0, totalMs = 0; totalMs < minTotalMs || (runs < minRuns && totalMs < maxTotalMs); runs++) {
    const start = performance.now();
    result = await job();
    const elapsedMs = performance.now() - start;
    runMs = Math.min(runMs, elapsedMs);
    totalMs += elapsedMs;
  }
  return { runMs, result };
}
