import { argmax, sum, times } from '../core/arrays.js';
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

/** A lone draw can land in a cluster that has a start already, which Lloyd's iterations seldom mend. */
const CANDIDATES = 4;

/** An index, in proportion to its share; −1 if there are none. */
function drawFrom(shares: Float32Array, random: Random): number {
  let left = random.uniform() * sum(shares);
  return shares.findIndex((share) => {
    left -= share;
    return left < 0;
  });
}

/** Greedy k-means++: of a few members, drawn by their distance from the starts so far, the one that helps most joins. */
export function spreadStarts(space: Space, wanted: number, random: Random): number[] {
  const starts: number[] = [];
  let nearest = new Float32Array(space.members).fill(Infinity);
  let candidates = [random.below(space.members)];
  while (starts.length < wanted && !candidates.includes(-1)) {
    const distances = space.distances(centresOn(space, candidates));
    const outcomes = candidates.map((_, candidate) =>
      rowOf(distances, candidate).map((distance, member) =>
        distance > space.noise[member] ? Math.min(nearest[member], distance) : 0,
      ),
    );
    const best = argmax(outcomes.map((outcome) => -sum(outcome)));
    starts.push(candidates[best]);
    nearest = outcomes[best];
    candidates = times(CANDIDATES, () => drawFrom(nearest, random));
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
