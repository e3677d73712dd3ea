// The two principal components, by power iteration.
import { dot, sum, times } from '../core/arrays.js';
import { type Matrix, rowOf } from '../core/matrix.js';
import type { Random } from '../core/random.js';
import type { Work } from '../core/work.js';

const MOST_STEPS = 100;
const SETTLED = 1e-7;

export interface Plane {
  /** The share of the variance along each axis. */
  explained: [number, number];
  positionOf(row: ArrayLike<number>): [number, number];
}

function addTo(total: Float64Array, row: ArrayLike<number>, factor: number): void {
  for (let index = 0; index < total.length; index++) total[index] += factor * row[index];
}

/** The plane through the mean of the rows of `points` that keeps them furthest apart. */
export function* principalPlane(points: Matrix, random: Random): Work<Plane> {
  const origin = new Float64Array(points.columns);
  for (let row = 0; row < points.rows; row++) addTo(origin, rowOf(points, row), 1 / points.rows);
  const centred = (row: ArrayLike<number>): Float64Array => origin.map((value, index) => row[index] - value);
  const rows = times(points.rows, (row) => centred(rowOf(points, row)));
  const total = sum(rows.map((row) => dot(row, row)));

  const axes: Float64Array[] = [];
  const shares: number[] = [];
  while (axes.length < 2) {
    let axis = origin.map(() => random.bell());
    let variance = 0;
    for (let step = 0, last = -1; step < MOST_STEPS && Math.abs(variance - last) > SETTLED * total; step++) {
      const next = new Float64Array(axis.length);
      for (const row of rows) addTo(next, row, dot(row, axis));
      const length = Math.sqrt(dot(next, next));
      [last, variance, axis] = [variance, length, next.map((value) => value / (length || 1))];
      yield axes.length / 2;
    }
    for (const row of rows) addTo(row, axis, -dot(row, axis));
    axes.push(axis);
    shares.push(variance / total || 0);
  }
  // Once the first axis holds all the variance, the second is rounding noise.
  if (shares[1] < 1e-9) axes[1].fill(0);
  return {
    explained: [shares[0], shares[1]],
    positionOf: (row) => [dot(centred(row), axes[0]), dot(centred(row), axes[1])],
  };
}
