import { sum } from '../core/arrays.js';
import { type Matrix, rowOf, stacked } from '../core/matrix.js';
import type { Random } from '../core/random.js';
import type { Work } from '../core/work.js';
import { bestRows, hardMemberships, weightsOf } from './memberships.js';
import type { Space } from './space.js';

/** Weights that put a centre on each of the listed members. */
export function centresOn(space: Space, members: readonly number[]): Matrix {
  const weights = stacked(members.map(() => new Float32Array(space.members)));
  members.forEach((member, centre) => {
    rowOf(weights, centre)[member] = 1;
  });
  return weights;
}

/** k-means++: each start is drawn in proportion to its distance from the earlier ones. */
export function spreadStarts(space: Space, wanted: number, random: Random): number[] {
  const starts = [random.below(space.members)];
  const nearest = new Float32Array(space.members).fill(Infinity);
  while (starts.length < wanted) {
    space.distances(centresOn(space, starts.slice(-1))).data.forEach((distance, member) => {
      nearest[member] = distance > space.noise[member] ? Math.min(nearest[member], distance) : 0;
    });
    let left = random.uniform() * sum(nearest);
    const next = nearest.findIndex((distance) => {
      left -= distance;
      return left < 0;
    });
    if (next < 0) break;
    starts.push(next);
  }
  return starts;
}

/** Lloyd's iterations from the centres that `start` weights. It returns each member's cluster. */
export function* lloyd(space: Space, start: Matrix, iterations: number): Work<Uint32Array> {
  let labels = bestRows(space.distances(start), -1);
  for (let iteration = 1; iteration < iterations; iteration++) {
    const next = bestRows(space.distances(weightsOf(hardMemberships(labels, start.rows))), -1);
    if (next.every((label, member) => label === labels[member])) break;
    labels = next;
    yield iteration / iterations;
  }
  return labels;
}
