// The paper's multitask learning, second half: a few representatives, and each group's weights on them.
import { shortfallNotices } from '../cluster/clustering.js';
import { bestRows, hardMemberships, massesOf, weightsOf } from '../cluster/memberships.js';
import { indices, sum } from '../core/arrays.js';
import type { Cells } from '../core/encoder.js';
import { NonetError } from '../core/error.js';
import type { Formula } from '../core/formula.js';
import { type Matrix, rowOf, zeros } from '../core/matrix.js';
import type { Net } from '../core/net.js';
import { Random } from '../core/random.js';
import { asPart, type Work } from '../core/work.js';
import { cellsInNetUnits, numbersInNetUnits } from '../methods/units.js';
import { mixturesOf } from '../model/evaluator.js';
import type { Spec } from '../model/spec.js';
import type { Run } from '../run/run.js';
import { rowsWithTargets } from '../table/targets.js';
import { CHECK_PROBES, fidelityTo } from './fidelity.js';
import { type GroupRows, sparseShares } from './group-weights.js';
import { type CompressSettings, countsToTry, partForAttempt } from './options.js';
import { withProbes } from './probes.js';
import { type Refitted, refit } from './refit.js';
import { clusterMembers, type Lineup, lineUp, Representatives } from './representatives.js';
import { studentHead } from './student.js';
import { outputsOf, pickCells, someRows } from './teacher.js';

/** Nets beyond this many do not shape the clusters: each joins the nearest. */
const MOST_CLUSTERED = 4_000;
const LINEUP_ROWS = 288;
const FIT_STEPS = 100;

/** The rows that have a target and a known group. `cells` are in the nets' units already. */
export function groupRowsOf(
  { formula, description }: Spec,
  cells: Cells,
  truth: Cells,
  mixtureOf: Uint32Array,
): GroupRows {
  const { labels } = description;
  const rows = rowsWithTargets(truth).filter((row) => mixtureOf[row] > 0 && (!labels || truth[0][row] >= 0));
  if (rows.length === 0)
    throw new NonetError('bad-data', "the data has no row with a target and one of the model's groups");
  const targets = labels ? truth : numbersInNetUnits(truth, formula.mixtures, mixtureOf);
  const kept = (columns: Cells): Cells => (rows.length === mixtureOf.length ? columns : pickCells(columns, rows));
  return {
    cells: kept(cells),
    truth: kept(targets),
    groupOf: rows.map((row) => mixtureOf[row] - 1),
    groups: formula.mixtures.length - 1,
  };
}

/** Memberships for all of a formula's nets, given those of the `clustered` ones and the representatives. */
function* extended(lineup: Lineup, clustered: Uint32Array, memberships: Matrix, nets: Net[]): Work<Matrix> {
  const { formula, cells } = lineup;
  const all = formula.nets;
  if (clustered.length === all.length) return memberships;
  const centres = yield* asPart(outputsOf({ ...formula, head: studentHead(formula) }, nets, cells), 0, 0);
  const labels = new Uint32Array(all.length);
  for (let first = 0; first < all.length; first += MOST_CLUSTERED) {
    const batch = lineUp(formula, all.slice(first, first + MOST_CLUSTERED), cells, { method: 'kmeans' });
    const { space } = yield* asPart(batch, first / all.length, Math.min(1, (first + MOST_CLUSTERED) / all.length));
    labels.set(bestRows(space.distancesTo(centres), -1), first);
  }
  return hardMemberships(labels, nets.length);
}

/** The paper's equation 10: a group's weights are the mean memberships of its own nets. */
function weightsByGroup({ mixtures }: Formula, memberships: Matrix, isHard: boolean): Matrix {
  const weights = zeros(memberships.rows, mixtures.length - 1);
  for (let cluster = 0; cluster < weights.rows; cluster++) {
    const [from, to] = [rowOf(memberships, cluster), rowOf(weights, cluster)];
    for (let group = 0; group < to.length; group++) {
      const { nets, shares } = mixtures[group + 1];
      to[group] = sum(nets.map((net, place) => shares[place] * from[net]));
    }
  }
  return isHard ? hardMemberships(bestRows(weights, 1), weights.rows) : weights;
}

/** `truth` is needed for the refit on real rows, which is the default. */
export async function compressGroups(
  spec: Spec,
  rawCells: Cells,
  truth: Cells | undefined,
  settings: CompressSettings,
  random: Random,
  run: Run,
): Promise<Spec> {
  const { formula, description } = spec;
  const mixtureOf = mixturesOf(description.columns, rawCells);
  const cells = cellsInNetUnits(rawCells, formula.mixtures, mixtureOf);
  const data = truth && groupRowsOf(spec, cells, truth, mixtureOf);
  const student = { ...formula, head: studentHead(formula) };
  const isHard = settings.assignment === 'hard';

  const clustered = someRows(indices(formula.nets.length), MOST_CLUSTERED, random.fork());
  const sample = pickCells(cells, someRows(indices(mixtureOf.length), CHECK_PROBES, random.fork()));
  const lineupCells = pickCells(sample, someRows(indices(sample[0].length), LINEUP_ROWS, random.fork()));
  const members = Array.from(clustered, (net) => formula.nets[net]);
  const lineup = await run.part(0, 0.05, 'probing').perform(lineUp(formula, members, lineupCells, settings));
  const seed = random.seed();

  const attempt = async (count: number, part: Run): Promise<Pick<Refitted, 'nets' | 'weights'> & Partial<Refitted>> => {
    const own = new Random(seed);
    const representatives = new Representatives(lineup, settings.hidden, own.fork());
    const soft = { ...settings, assignment: undefined };
    const memberships = await part
      .part(0, 0.4, 'clustering')
      .perform(clusterMembers(lineup, representatives, count, soft, own.fork()));
    const nets = await part
      .part(0.4, 0.45, 'retraining')
      .perform(representatives.fit(weightsOf(memberships), FIT_STEPS));
    const all = await part.part(0.45, 0.5, 'retraining').perform(extended(lineup, clustered, memberships, nets));
    const start = { nets, weights: weightsByGroup(formula, all, isHard) };
    return data ? refit(student, start, data, own.fork(), part.part(0.5, 1, 'refitting')) : start;
  };

  const counts = countsToTry(settings, formula.nets.length);
  let best = await attempt(counts[0], partForAttempt(run.part(0.05, 1), 0, counts.length));
  for (let index = 1; index < counts.length; index++) {
    const next = await attempt(counts[index], partForAttempt(run.part(0.05, 1), index, counts.length));
    // Akaike's rule: more nets must raise the log-likelihood by more than the weights that they add.
    const cost = (next.nets.length - best.nets.length) * next.nets[0].weights.length;
    if (!((next.evidence ?? 0) - (best.evidence ?? 0) > cost)) break;
    best = next;
  }

  const { nets, temperature } = best;
  const weights = isHard ? hardMemberships(bestRows(best.weights, 1), nets.length) : best.weights;
  const overall = { nets: [...nets.keys()], shares: massesOf(weights) };
  const mixtures = formula.mixtures.map((mixture, index) => ({
    ...mixture,
    ...(index ? sparseShares(weights, index - 1) : overall),
  }));
  const result = { ...spec, formula: { ...student, nets, mixtures }, groupTemperature: temperature };
  const probes = await run.part(1, 1).perform(withProbes(description.columns, sample, CHECK_PROBES, random.fork()));
  const compression = fidelityTo(
    spec,
    probes.map((values) => values.subarray(sample[0].length)),
  )(result);
  const notices = [...description.notices, ...shortfallNotices(settings.nets ?? 1, nets.length)];
  return { ...result, description: { ...description, compression, notices } };
}
