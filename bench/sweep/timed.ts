import type { Awaitable, Job } from '../contender.js';

export interface Timing {
  coldMs: number;
  /** The best run. */
  warmMs: number;
}

/** A run this long is mostly warm already, and is not repeated. */
export const LONG_MS = 1500;
const REPEAT_MS = 150;

/** Unlike `bestRun`, it times the first run too, and is brief, as the sweep has many cells. */
export async function timed<Result>(
  job: Job<Result>,
  isRight: (result: Result) => Awaitable<boolean>,
): Promise<Timing> {
  const run = async () => {
    const start = performance.now();
    const result = await job();
    return { result, ms: performance.now() - start };
  };
  const first = await run();
  let best = first;
  const end = performance.now() + REPEAT_MS;
  while (first.ms < LONG_MS && performance.now() < end) {
    const next = await run();
    if (next.ms < best.ms) best = next;
  }
  for (const { result } of new Set([first, best])) {
    if (!(await isRight(result))) throw new Error('the timed call gave a wrong result');
  }
  return { coldMs: first.ms, warmMs: best.ms };
}
