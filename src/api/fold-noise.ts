// How much of a cross-validated figure is luck.
import { mean, summarise } from '../core/arrays.js';

export function standardErrorOf(values: readonly number[]): number {
  return summarise(values).deviation / Math.sqrt(values.length - 1);
}

/** The two-sided 5% point of Student's t, by the series of Cornish and Fisher: within 1% from 2 degrees of freedom. */
function criticalT(freedom: number): number {
  return 1.96 + (2.372 + (2.822 + (2.556 + 1.59 / freedom) / freedom) / freedom) / freedom;
}

/** A paired t-test, widened because the folds share training rows (Nadeau and Bengio 2003). */
export function differsBeyondNoise(errors: readonly number[], others: readonly number[]): boolean {
  const folds = errors.length;
  const differences = errors.map((error, fold) => error - others[fold]);
  const noise = standardErrorOf(differences) * Math.sqrt(1 + folds / (folds - 1));
  return Math.abs(mean(differences)) > criticalT(folds - 1) * noise;
}
