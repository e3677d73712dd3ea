// A cluster splits below its critical temperature: for squared distance, twice the top eigenvalue of its covariance.
// It is found by power iteration on distances alone: nudge the centre along an axis, and see whom it moves toward.
import { dot, times } from '../core/arrays.js';
import { type Matrix, rowOf, stacked } from '../core/matrix.js';
import type { Work } from '../core/work.js';
import { weightsOf } from './memberships.js';
import type { Space } from './space.js';

export interface Instability {
  temperature: number;
  /** Each member's place along the cluster's principal axis, in standard deviations. */
  axis: Float64Array;
}

/** Centres and scales `axis` in place, and returns its standard deviation before. */
function standardise(axis: Float64Array, weights: Float32Array): number {
  const centre = dot(axis, weights);
  let variance = 0;
  for (let member = 0; member < axis.length; member++) {
    axis[member] = weights[member] ? axis[member] - centre : 0;
    variance += weights[member] * axis[member] * axis[member];
  }
  const deviation = Math.sqrt(variance);
  for (let member = 0; member < axis.length; member++) axis[member] = deviation && axis[member] / deviation;
  return deviation;
}

/** Weights whose centre has moved by about `amount` standard deviations along the axis. */
export function nudged(weights: Float32Array, axis: Float64Array, amount: number): Float32Array {
  const result = new Float32Array(weights.length);
  for (let member = 0; member < weights.length; member++)
    result[member] = weights[member] * Math.max(0, 1 + amount * axis[member]);
  return result;
}

/** The largest nudge that leaves the weight of every real member positive. */
function safeAmount(weights: Float32Array, axis: Float64Array): number {
  let farthest = 2;
  for (let member = 0; member < axis.length; member++) {
    if (weights[member] * weights.length > 1e-3) farthest = Math.max(farthest, Math.abs(axis[member]));
  }
  return 1 / farthest;
}

/** Refines a guess at each cluster's axis. A cluster whose members differ only by rounding gets temperature 0. */
export function* instabilitiesOf(
  space: Space,
  weights: Matrix,
  guesses: Float64Array[],
  rounds: number,
  done: number,
): Work<Instability[]> {
  const distances = space.distances(weights);
  const rows = times(weights.rows, (cluster) => rowOf(weights, cluster));
  const axes = guesses.map((guess) => guess.slice());
  let temperatures = axes.map((axis, cluster) => standardise(axis, rows[cluster]));
  for (let round = 0; round < rounds; round++) {
    const amounts = axes.map((axis, cluster) => safeAmount(rows[cluster], axis));
    const moved = space.distances(
      weightsOf(stacked(axes.map((axis, cluster) => nudged(rows[cluster], axis, amounts[cluster])))),
    );
    temperatures = axes.map((axis, cluster) => {
      const [before, after] = [rowOf(distances, cluster), rowOf(moved, cluster)];
      for (let member = 0; member < axis.length; member++)
        axis[member] = (before[member] - after[member]) / amounts[cluster];
      return standardise(axis, rows[cluster]);
    });
    yield done;
  }
  return axes.map((axis, cluster) => {
    const variance = dot(rows[cluster], rowOf(distances, cluster));
    const isNoise = variance <= dot(rows[cluster], space.noise);
    return { axis, temperature: isNoise ? 0 : Math.min(temperatures[cluster], 2 * variance) };
  });
}
