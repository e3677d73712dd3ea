// Clusters a model's members by what they predict.
import { massesOf } from '../cluster/memberships.js';
import { alone } from '../compress/outputs.js';
import { someCells } from '../compress/sampling.js';
import { indices, pickCells, times } from '../core/arrays.js';
import type { Cells } from '../core/encoder.js';
import { rowOf, stacked } from '../core/matrix.js';
import type { Random } from '../core/random.js';
import { asPart, type Work } from '../core/work.js';
import { rowsForColumns } from './columns.js';
import { curveOf } from './curve.js';
import { laidOut } from './layout.js';
import { type Members, weightedSums } from './members.js';
import type { Subject } from './narrowing.js';
import { type Labelled, reweighted } from './rows.js';
import { atElbow, solutionsOf } from './solutions.js';
import type { Clusters, Curve } from './types.js';

/** Members × outputs on which members are compared. */
const COMPARED_OUTPUTS = 32_000;
const USUAL_CLUSTERS = 3;

export interface Clustered {
  clusters: Clusters;
  curve?: Curve;
  /** What stands for each cluster: its centre, or the model on the rows of its groups. */
  subjects: Subject[];
}

function groupSubjects(members: Members, clusters: Clusters, cells: Cells, random: Random): Subject[] {
  const { spec } = members;
  const clusterOf = members.ownersOf(cells).map((owner) => clusters.members[owner]?.cluster ?? -1);
  return clusters.centres.map((_, cluster) => {
    const own = indices(clusterOf.length).filter((row) => clusterOf[row] === cluster);
    return { spec, cells: someCells(cells, rowsForColumns(spec), random, own) };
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
    const representatives = spec.formula.nets.map((_, net) => alone(net));
    const centres = yield* asPart(members.outputsOn(compared, representatives), 0.2, 0.3);
    const memberships = stacked(
      representatives.map((_, net) => blends.map(({ nets, shares }) => shares[nets.indexOf(net)] ?? 0)),
    );
    const given = { memberships, masses: massesOf(memberships), path: [] };
    const clusters = yield* asPart(laidOut(members, outputs, centres, given, random), 0.3, 1);
    return { clusters, subjects: groupSubjects(members, clusters, cells, random) };
  }

  const found = yield* asPart(solutionsOf(members, outputs, random), 0.2, 0.7);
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
