// With no number of nets given, larger and larger ones are tried until one is enough.
import type { Run } from '../run/run.js';
import type { CompressSettings } from './options.js';

const LADDER = [1, 2, 3, 5, 8];

export function countsToTry({ nets }: CompressSettings, members: number): number[] {
  return nets ? [nets] : LADDER.filter((count) => count === 1 || count < members);
}

/** Nobody knows which attempt will be the last, so each gets half of the progress that is left. */
export function partForAttempt(run: Run, attempt: number, attempts: number): Run {
  const left = 1 / 2 ** attempt;
  return run.part(1 - left, attempt === attempts - 1 ? 1 : 1 - left / 2);
}
