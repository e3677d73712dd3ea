// Expectation and maximisation on the real rows: each representative learns its groups' rows, then groups choose again.
import { massesOf } from '../cluster/memberships.js';
import { dot, indices, indicesWhere, mean, pick, pickCells } from '../core/arrays.js';
import type { Formula } from '../core/formula.js';
import { log } from '../core/math.js';
import { type Matrix, rowOf } from '../core/matrix.js';
import type { Head, Net } from '../core/net.js';
import { assignSoftly } from '../core/points.js';
import type { Random } from '../core/random.js';
import { trainingHeap } from '../core/training-heap.js';
import type { Examples } from '../core/workbench.js';
import { targetEncoder } from '../methods/problem.js';
import { lbfgsSettings } from '../methods/settings.js';
import type { Job } from '../net/job.js';
import type { Run } from '../run/run.js';
import type { GroupRows } from './group-rows.js';
import { groupLosses, logEvidence, NEGLIGIBLE } from './group-weights.js';
import { someRows } from './sampling.js';

const ROUNDS = 8;
const STEPS = 30;
/** More rows than this add nothing to such small nets. Every row still counts when groups choose. */
const MOST_ROWS = 200_000;

export interface Refitted {
  nets: Net[];
  /** A row for each net and a column for each group. */
  weights: Matrix;
  /** Weights go as exp(−loss / temperature): twice the noise variance for numbers, and 1 for classes. */
  temperature: number;
  /** The log-likelihood of the rows, up to a constant. */
  evidence: number;
}

/** A net learns the rows that have a share in it, each weighted by that share too. */
function refitJob(net: Net, head: Head, sources: Examples, shares: Float64Array, rowWeights: Float64Array): Job {
  const own = indicesWhere(shares.length, (row) => shares[row] > NEGLIGIBLE);
  const rows = own.length > 0 ? own : indices(shares.length);
  const weights = shares.map((share, row) => share * rowWeights[row]);
  const average = mean(pick(weights, rows));
  const examples = { ...sources, weights: new Float32Array(weights.map((weight) => weight / average)) };
  const settings = lbfgsSettings(STEPS, 1 / Math.max(1, average * rows.length));
  return { nets: [net], head, training: { examples, rows }, settings, seed: 0 };
}

export async function refit(
  formula: Formula,
  start: Pick<Refitted, 'nets' | 'weights'>,
  data: GroupRows,
  random: Random,
  run: Run,
): Promise<Refitted> {
  const areNumbers = formula.head === 'identity';
  const sample = someRows(indices(data.groupOf.length), MOST_ROWS, random);
  const inputs = { cells: pickCells(data.cells, sample), encoder: formula.encoder };
  const targets = { cells: pickCells(data.truth, sample), encoder: targetEncoder(!areNumbers, formula.floors.length) };
  const observations = data.groupOf.length * data.truth.length;
  const sampleGroups = sample.map((row) => data.groupOf[row]);
  const sampleWeights = pick(data.rowWeights, sample);
  const heap = trainingHeap();
  let fitted: Refitted = { ...start, temperature: 1, evidence: 0 };

  for (let round = 0; round < ROUNDS; round++) {
    const part = run.part(round / ROUNDS, (round + 1) / ROUNDS);
    const before = fitted.weights;
    const jobs = fitted.nets.map((net, cluster) => {
      const byGroup = rowOf(before, cluster).map((share) => Math.max(share, 1e-9));
      const shares = pick(byGroup, sampleGroups);
      return refitJob(net, formula.head, { inputs, targets }, shares, sampleWeights);
    });
    const nets = (await part.part(0, 0.8).fit(jobs)).map((result) => result.nets[0]);

    const losses = await part.part(0.8, 1).perform(groupLosses(formula, nets, data));
    const temperature = areNumbers ? Math.max((2 * dot(losses.data, before.data)) / observations, 1e-9) : 1;
    const masses = massesOf(before);
    const weights = assignSoftly(heap, losses, masses, temperature);
    const evidence =
      logEvidence(losses, weights, masses, temperature) - (areNumbers ? (observations / 2) * log(temperature) : 0);
    fitted = { nets, weights, temperature, evidence };
  }
  return fitted;
}
