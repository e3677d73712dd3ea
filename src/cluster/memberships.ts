// Here memberships, weights and distances all have a row for each cluster and a column for each member.
import { times } from '../core/arrays.js';
import { type Matrix, rowOf, zeros } from '../core/matrix.js';

/** `sum` for one kind of array, which engines run several times as fast. */
function total(values: Float32Array): number {
  let result = 0;
  for (let index = 0; index < values.length; index++) result += values[index];
  return result;
}

/** Each cluster's share of the members. */
export function massesOf(memberships: Matrix): number[] {
  return times(memberships.rows, (cluster) => total(rowOf(memberships, cluster)) / memberships.columns);
}

/** Each row divided by its total: the weights that make the centres (the paper's equation 8). */
export function weightsOf(memberships: Matrix): Matrix {
  const weights = zeros(memberships.rows, memberships.columns);
  for (let cluster = 0; cluster < weights.rows; cluster++) {
    const [from, to] = [rowOf(memberships, cluster), rowOf(weights, cluster)];
    const scale = 1 / (total(from) || 1);
    for (let member = 0; member < to.length; member++) to[member] = from[member] * scale;
  }
  return weights;
}

export function hardMemberships(labels: Uint32Array, clusters: number): Matrix {
  const memberships = zeros(clusters, labels.length);
  for (let member = 0; member < labels.length; member++) memberships.data[labels[member] * labels.length + member] = 1;
  return memberships;
}

/** For each member, the row where `sign` × its value is largest. */
export function bestRows({ data, rows, columns }: Matrix, sign: 1 | -1): Uint32Array {
  const best = new Uint32Array(columns);
  for (let row = 1; row < rows; row++) {
    for (let member = 0; member < columns; member++) {
      if (sign * (data[row * columns + member] - data[best[member] * columns + member]) > 0) best[member] = row;
    }
  }
  return best;
}
