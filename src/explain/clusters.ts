// Clusters a model's members by what they predict.
import type { SplitEvent } from '../cluster/anneal.js';
import { findMemberships, nearestMembers, spaceOf } from '../cluster/clustering.js';
import { massesOf, weightsOf } from '../cluster/memberships.js';
import { pickCells } from '../compress/teacher.js';
import { argmax, dot, indices, sum, times } from '../core/arrays.js';
import type { Cells } from '../core/encoder.js';
import { type Matrix, rowOf, stacked, transposed } from '../core/matrix.js';
import type { Random } from '../core/random.js';
import { asPart, type Work } from '../core/work.js';
import { rowsForColumns, type Subject } from './columns.js';
import { principalPlane } from './components.js';
import { curveOf, type Solution } from './curve.js';
import { type Members, weightedSums } from './members.js';
import { type Labelled, reweighted, sampleOf } from './rows.js';
import type { Clusters, Curve } from './types.js';

/** As many as can be told apart by colour. */
export const MOST_CLUSTERS = 8;
/** Members × outputs on which members are compared. */
const COMPARED_OUTPUTS = 32_000;
/** A cluster of groups is worth showing if it removes this share of the groups' variance, or half of what was left. */
const WORTHWHILE = 0.08;
const USUAL_CLUSTERS = 3;

interface Annealing extends Solution {
  path: SplitEvent[];
  /** The members' summed squared distance to their nearest centres. */
  remainder: number;
}

export interface Clustered {
  clusters: Clusters;
  curve?: Curve;
  /** What stands for each cluster: its centre, or the model on the rows of its groups. */
  subjects: Subject[];
}

/** One for each number of clusters that the members can form. */
function* annealings({ shares, areGroups }: Members, outputs: Matrix, random: Random): Work<Annealing[]> {
  const space = yield* asPart(spaceOf(outputs, {}), 0, 0);
  const found: Annealing[] = [];
  for (let clusters = 1; clusters <= Math.min(MOST_CLUSTERS, outputs.rows); clusters++) {
    const finding = findMemberships(space, { clusters, assignment: areGroups ? 'soft' : 'hard' }, random.fork());
    const { memberships, path } = yield* asPart(finding, (clusters - 1) / MOST_CLUSTERS, clusters / MOST_CLUSTERS);
    if (memberships.rows < clusters) continue;
    const weighed = { ...memberships, data: memberships.data.map((value, at) => value * shares[at % shares.length]) };
    const weights = weightsOf(weighed);
    const distances = space.distances(weights);
    const byMember = transposed(distances);
    found.push({
      memberships,
      weights,
      masses: times(clusters, (cluster) => dot(rowOf(memberships, cluster), shares)),
      nearest: nearestMembers(distances),
      path,
      remainder: sum(shares.map((_, member) => Math.min(...rowOf(byMember, member)))),
    });
  }
  return found;
}

/** The last that was a clear gain on the one before. */
function atElbow(found: readonly Annealing[]): Annealing {
  const isGain = ({ remainder, memberships }: Annealing, index: number): boolean => {
    if (index <= 1) return true;
    const gain = found[index - 1].remainder - remainder;
    // Where clusters have a member or two each, any split is a gain.
    return 2 * memberships.rows <= memberships.columns && gain >= Math.min(WORTHWHILE * found[0].remainder, remainder);
  };
  return found[found.findLastIndex(isGain)];
}

function* laidOut(
  members: Members,
  outputs: Matrix,
  centres: Matrix,
  { memberships, masses, path }: Pick<Annealing, 'memberships' | 'masses' | 'path'>,
  random: Random,
): Work<Clusters> {
  const { description, formula } = members.spec;
  const [{ scales }] = formula.mixtures;
  const sharesUnits = formula.mixtures.every((mixture) => mixture.scales[0] === scales[0]);
  const isInUserUnits = sharesUnits && description.targets.length === 1;
  // So that the distance between two points is an RMS difference.
  const unit = (isInUserUnits ? scales[0] : 1) / Math.sqrt(outputs.columns);
  const plane = yield* principalPlane(outputs, random);
  const positionOf = (row: Float32Array): [number, number] => {
    const [x, y] = plane.positionOf(row);
    return [x * unit, y * unit];
  };
  const byMember = transposed(memberships);
  return {
    members: members.names.map((name, member) => {
      const weights = [...rowOf(byMember, member)];
      return { name, cluster: argmax(weights), weights, position: positionOf(rowOf(outputs, member)) };
    }),
    centres: masses.map((share, cluster) => ({ share, position: positionOf(rowOf(centres, cluster)) })),
    explained: plane.explained,
    isInUserUnits,
    path,
  };
}

function groupSubjects(members: Members, clusters: Clusters, cells: Cells, random: Random): Subject[] {
  const { spec } = members;
  const clusterOf = members.ownersOf(cells).map((owner) => clusters.members[owner]?.cluster ?? -1);
  return clusters.centres.map((_, cluster) => {
    const own = indices(clusterOf.length).filter((row) => clusterOf[row] === cluster);
    return { spec, cells: sampleOf(cells, rowsForColumns(spec), random, own) };
  });
}

/** Nothing for a model whose nets were fitted together by `compress`, unless it has groups. */
export function* explainClusters(
  members: Members,
  whole: Subject,
  cells: Cells,
  test: Labelled | undefined,
  wanted: number | undefined,
  random: Random,
): Work<Clustered | undefined> {
  const { spec, areGroups, blends } = members;
  const { compression } = spec.description;
  const compared = pickCells(cells, members.someRows(cells, COMPARED_OUTPUTS, random));
  if (blends.length < 2 || compared[0].length === 0 || (compression && !areGroups)) return undefined;
  const outputs = yield* asPart(members.outputsOn(compared), 0, 0.2);

  if (compression) {
    const representatives = spec.formula.nets.map((_, net) => ({ nets: [net], shares: [1] }));
    const centres = yield* asPart(members.outputsOn(compared, representatives), 0.2, 0.3);
    const memberships = stacked(
      representatives.map((_, net) => blends.map(({ nets, shares }) => shares[nets.indexOf(net)] ?? 0)),
    );
    const given = { memberships, masses: massesOf(memberships), path: [] };
    const clusters = yield* asPart(laidOut(members, outputs, centres, given, random), 0.3, 1);
    return { clusters, subjects: groupSubjects(members, clusters, cells, random) };
  }

  const found = yield* asPart(annealings(members, outputs, random), 0.2, 0.7);
  const curve = yield* asPart(curveOf(members, found, cells, test, random.fork()), 0.7, 0.9);
  const most = wanted ?? (areGroups ? undefined : Math.max(curve.enough ?? USUAL_CLUSTERS, 2));
  const shown = most ? found[found.findLastIndex(({ masses }) => masses.length <= most)] : atElbow(found);
  const centres = weightedSums(shown.weights, outputs);
  const clusters = yield* asPart(laidOut(members, outputs, centres, shown, random), 0.9, 1);
  if (areGroups) return { clusters, curve, subjects: groupSubjects(members, clusters, cells, random) };
  const nets = blends.flatMap((blend) => blend.nets);
  const subjects = times(shown.weights.rows, (cluster) => ({
    spec: reweighted(spec, nets, [...rowOf(shown.weights, cluster)]),
    cells: whole.cells,
  }));
  return { clusters, curve, subjects };
}
