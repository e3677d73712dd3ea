// Hartigan's rule: move a member whenever that lowers the total distance to the centres, which move with it.
// Annealing tends to peel single members off a bootstrap ensemble; this evens the clusters out.
import { argmax } from '../core/arrays.js';
import type { Matrix } from '../core/matrix.js';
import type { Work } from '../core/work.js';
import { hardMemberships, weightsOf } from './memberships.js';
import type { Space } from './space.js';

const MOST_ROUNDS = 100;

interface Partition {
  labels: Uint32Array;
  sizes: Float64Array;
  distances: Matrix;
  total: number;
}

function partitionOf(space: Space, labels: Uint32Array, clusters: number): Partition {
  const distances = space.distances(weightsOf(hardMemberships(labels, clusters)));
  const sizes = new Float64Array(clusters);
  let total = 0;
  labels.forEach((label, member) => {
    sizes[label]++;
    total += distances.data[label * labels.length + member];
  });
  return { labels, sizes, distances, total };
}

/** Each member's best move, if it gains; the best first. */
function movesOf({ labels, sizes, distances: { data } }: Partition): { member: number; to: number; gain: number }[] {
  const moves = [];
  const gains = new Float64Array(sizes.length);
  for (let member = 0; member < labels.length; member++) {
    const from = labels[member];
    if (sizes[from] === 1) continue;
    const saved = (data[from * labels.length + member] * sizes[from]) / (sizes[from] - 1);
    for (let to = 0; to < sizes.length; to++) {
      gains[to] = to === from ? 0 : saved - (data[to * labels.length + member] * sizes[to]) / (sizes[to] + 1);
    }
    const to = argmax(gains);
    if (gains[to] > 1e-4 * saved) moves.push({ member, to, gain: gains[to] });
  }
  return moves.sort((a, b) => b.gain - a.gain);
}

/** Makes all the moves at once or, where together they do not help, the better half of them. */
function improved(space: Space, partition: Partition): Partition | undefined {
  const moves = movesOf(partition);
  const filled = ({ sizes }: Partition): number => sizes.filter((size) => size > 0).length;
  // An empty cluster attracts every member, and gets just one.
  const most = filled(partition) < partition.sizes.length ? Math.min(1, moves.length) : moves.length;
  for (let count = most; count > 0; count >>= 1) {
    const labels = partition.labels.slice();
    for (const { member, to } of moves.slice(0, count)) labels[member] = to;
    const next = partitionOf(space, labels, partition.sizes.length);
    if (next.total < partition.total && filled(next) >= filled(partition)) return next;
  }
  return undefined;
}

/** Hard memberships, without any cluster that stays empty. */
export function* polish(space: Space, labels: Uint32Array, clusters: number): Work<Matrix> {
  let partition = partitionOf(space, labels, clusters);
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const next = improved(space, partition);
    if (!next) break;
    partition = next;
    yield round / MOST_ROUNDS;
  }
  const kept = [...partition.sizes.keys()].filter((cluster) => partition.sizes[cluster] > 0);
  return hardMemberships(
    partition.labels.map((label) => kept.indexOf(label)),
    kept.length,
  );
}
