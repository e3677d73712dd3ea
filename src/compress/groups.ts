// The paper's multitask learning, second half: a few representatives, and each group's weights on them.
import { shortfallNotices } from '../cluster/clustering.js';
import { bestRows, hardMemberships, massesOf, weightsOf } from '../cluster/memberships.js';
import { indices, sum } from '../core/arrays.js';
import type { Cells } from '../core/encoder.js';
import type { Formula } from '../core/formula.js';
import { type Matrix, rowOf, zeros } from '../core/matrix.js';
import type { Net } from '../core/net.js';
import { Random } from '../core/random.js';
import { cellsInNetUnits } from '../methods/units.js';
import { mixturesOf } from '../model/evaluator.js';
import type { Spec, SpreadNet } from '../model/spec.js';
import type { Run } from '../run/run.js';
import { CHECK_PROBES, fidelityTo, spreadsOf } from './fidelity.js';
import { groupRowsOf, sparseShares } from './group-weights.js';
import { type CompressSettings, countsToTry, partForAttempt } from './options.js';
import { type Groups, joinNearest, pilotOf } from './pilot.js';
import { withProbes } from './probes.js';
import { type Refitted, refit } from './refit.js';
import { clusterMembers, type Lineup, lineUp, Representatives } from './representatives.js';
import { spreadJob } from './spread-net.js';
import { studentHead } from './student.js';
import { pickCells, someRows } from './teacher.js';

const LINEUP_ROWS = 288;
const SPREAD_PROBES = 5_000;
const FIT_STEPS = 100;

type Solution = Pick<Refitted, 'nets' | 'weights'> & Partial<Refitted>;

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

/** Equation 10, then the refit on real rows if there are any. */
async function solve(
  { formula, data }: Groups,
  nets: Net[],
  memberships: Matrix,
  isHard: boolean,
  random: Random,
  run: Run,
): Promise<Solution> {
  const start = { nets, weights: weightsByGroup(formula, memberships, isHard) };
  return data
    ? refit({ ...formula, head: studentHead(formula) }, start, data, random, run.part(0, 1, 'refitting'))
    : start;
}

/** The solution with the given number of nets or, by Akaike's rule, the best. */
async function search(
  groups: Groups,
  lineup: Lineup,
  settings: CompressSettings,
  seed: number,
  run: Run,
): Promise<Solution> {
  const counts = countsToTry(settings, groups.formula.nets.length);
  const attempt = async (index: number): Promise<Solution> => {
    const [random, part] = [new Random(seed), partForAttempt(run, index, counts.length)];
    const representatives = new Representatives(lineup, settings.hidden, random.fork());
    const clustering = clusterMembers(
      lineup,
      representatives,
      counts[index],
      { ...settings, assignment: 'soft' },
      random.fork(),
    );
    const memberships = await part.part(0, 0.45, 'clustering').perform(clustering);
    const nets = await part
      .part(0.45, 0.5, 'retraining')
      .perform(representatives.fit(weightsOf(memberships), FIT_STEPS));
    return solve(groups, nets, memberships, settings.assignment === 'hard', random, part.part(0.5, 1));
  };
  let best = await attempt(0);
  for (let index = 1; index < counts.length; index++) {
    const next = await attempt(index);
    const addedWeights = (next.nets.length - best.nets.length) * next.nets[0].weights.length;
    if (!((next.evidence ?? 0) - (best.evidence ?? 0) > addedWeights)) break;
    best = next;
  }
  return best;
}

/** One net for all the groups: it learns how far a typical group's own nets disagree. */
async function learnSpread(spec: Spec, probes: Cells, width: number, random: Random, run: Run): Promise<SpreadNet> {
  const deviations = await run.perform(spreadsOf(spec, probes));
  const { job, finish } = spreadJob(
    { formula: spec.formula, probes, rows: probes[0].length },
    deviations,
    width,
    random,
  );
  const [{ nets }] = await run.fit([job]);
  return finish(nets[0]);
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
  const isHard = settings.assignment === 'hard';
  const mixtureOf = mixturesOf(description.columns, rawCells);
  const cells = cellsInNetUnits(rawCells, formula.mixtures, mixtureOf);
  const all = { formula, data: truth && groupRowsOf(spec, cells, truth, mixtureOf) };
  const pilot = pilotOf(all, random.fork());
  const searching = run.part(0, pilot === all ? 1 : 0.2, 'probing');

  const sample = pickCells(cells, someRows(indices(mixtureOf.length), CHECK_PROBES, random.fork()));
  const lineupCells = pickCells(sample, someRows(indices(sample[0].length), LINEUP_ROWS, random.fork()));
  const lineup = await searching.part(0, 0.05).perform(lineUp(formula, pilot.formula.nets, lineupCells, settings));
  let best = await search(pilot, lineup, settings, random.seed(), searching.part(0.05, 1));
  if (pilot !== all) {
    const memberships = await run.part(0.2, 0.7, 'clustering').perform(joinNearest(formula, lineup, best.nets));
    best = await solve(all, best.nets, memberships, isHard, random.fork(), run.part(0.7, 1));
  }

  const { nets, temperature } = best;
  const weights = isHard ? hardMemberships(bestRows(best.weights, 1), nets.length) : best.weights;
  const overall = { nets: [...nets.keys()], shares: massesOf(weights) };
  const mixtures = formula.mixtures.map((mixture, index) => ({
    ...mixture,
    ...(index ? sparseShares(weights, index - 1) : overall),
  }));
  const made = await run
    .part(1, 1)
    .perform(withProbes(description.columns, sample, SPREAD_PROBES + CHECK_PROBES, random.fork()));
  const [probes, checks] = [
    made.map((values) => values.subarray(0, -CHECK_PROBES)),
    made.map((values) => values.subarray(-CHECK_PROBES)),
  ];
  const spreadNet =
    spec.spreadNet ?? (await learnSpread(spec, probes, nets[0].sizes[1], random.fork(), run.part(1, 1)));
  const student = { ...formula, head: studentHead(formula), nets, mixtures };
  const result = { ...spec, formula: student, spreadNet, groupTemperature: temperature };
  const judge = await run.part(1, 1).perform(fidelityTo(spec, checks));
  const compression = await run.part(1, 1).perform(judge(result));
  const notices = [...description.notices, ...shortfallNotices(settings.nets ?? 1, nets.length)];
  return { ...result, description: { ...description, compression, notices } };
}
