// The members in one cluster, in two, and so on.
import type { SplitEvent } from '../cluster/anneal.js';
import { findMemberships, nearestMembers, spaceOf } from '../cluster/clustering.js';
import { centresOf } from '../compress/representatives.js';
import { sum } from '../core/arrays.js';
import { type Matrix, rowOf, transposed } from '../core/matrix.js';
import type { Random } from '../core/random.js';
import { asPart, type Work } from '../core/work.js';
import type { Members } from './members.js';

/** As many as can be told apart by colour. */
export const MOST_CLUSTERS = 8;
/** A cluster of groups is worth showing if it removes this share of the groups' variance, or half of what was left. */
const WORTHWHILE = 0.08;

/** One way to cluster the members. The matrices have a row for each cluster and a column for each member. */
export interface Solution {
  memberships: Matrix;
  /** What makes the centres. */
  weights: Matrix;
  masses: number[];
  nearest: number[];
  path: SplitEvent[];
  /** The members' summed squared distance to their nearest centres. */
  remainder: number;
}

/** One for each number of clusters that the members can form. */
export function* solutionsOf({ shares, areGroups }: Members, outputs: Matrix, random: Random): Work<Solution[]> {
  const space = yield* asPart(spaceOf(outputs, {}), 0, 0);
  const found: Solution[] = [];
  for (let clusters = 1; clusters <= Math.min(MOST_CLUSTERS, outputs.rows); clusters++) {
    const finding = findMemberships(space, { clusters, assignment: areGroups ? 'soft' : 'hard' }, random.fork());
    const { memberships, path } = yield* asPart(finding, (clusters - 1) / MOST_CLUSTERS, clusters / MOST_CLUSTERS);
    if (memberships.rows < clusters) continue;
    const { weights, shares: masses } = centresOf(memberships, shares);
    const distances = space.distances(weights);
    const byMember = transposed(distances);
    found.push({
      memberships,
      weights,
      masses,
      nearest: nearestMembers(distances),
      path,
      remainder: sum(shares.map((_, member) => Math.min(...rowOf(byMember, member)))),
    });
  }
  return found;
}

/** The last that was a clear gain on the one before. */
export function atElbow(found: readonly Solution[]): Solution {
  const isGain = ({ remainder, memberships }: Solution, index: number): boolean => {
    if (index <= 1) return true;
    const gain = found[index - 1].remainder - remainder;
    // Where clusters have a member or two each, any split is a gain.
    return 2 * memberships.rows <= memberships.columns && gain >= Math.min(WORTHWHILE * found[0].remainder, remainder);
  };
  return found[found.findLastIndex(isGain)];
}
