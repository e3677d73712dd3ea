// Compresses an ensemble without groups.
import { shortfallNotices } from '../cluster/clustering.js';
import { weightsOf } from '../cluster/memberships.js';
import { select } from '../cluster/select.js';
import { indices, sum, times } from '../core/arrays.js';
import type { Cells } from '../core/encoder.js';
import type { Formula } from '../core/formula.js';
import { type Matrix, rowOf, stacked } from '../core/matrix.js';
import type { Head, Net } from '../core/net.js';
import { Random } from '../core/random.js';
import { bareFormula, Evaluator } from '../model/evaluator.js';
import type { Compression, Spec } from '../model/spec.js';
import type { Job } from '../net/job.js';
import type { Run } from '../run/run.js';
import { rowsWithTargets } from '../table/targets.js';
import { fidelityOf } from './fidelity.js';
import type { CompressSettings } from './options.js';
import { withProbes } from './probes.js';
import { clusterMembers, type Lineup, lineUp, Representatives } from './representatives.js';
import { spreadJob } from './spread-net.js';
import { mimicry, mimicrySettings, studentHead } from './student.js';
import { type Answers, answersOf, asRow, pickCells, someRows } from './teacher.js';

const PROBES = 30_000;
const MOST_PROBE_CELLS = 2e7;
const CHECK_PROBES = 2_000;
/** Outputs on which members are compared. */
const LINEUP_OUTPUTS = 2_000;
/** The counts tried when none is given, and the gap that ends the search. */
const LADDER = [1, 2, 3, 5, 8];
const FAITHFUL_GAP = 0.05;

interface Few {
  nets: Net[];
  shares: number[];
  head: Head;
}

/** What every attempt at a few nets starts from. */
interface Lesson {
  formula: Formula;
  /** Each member's share. */
  shares: number[];
  rows: number;
  lineup: Lineup;
  /** What 'select' aims at on the rows of the lineup. */
  aim: Float32Array;
  probes: Cells;
  answers: Answers;
}

/** A centre weighs its members by their shares too, so that the centres average to the ensemble. */
function weighed(memberships: Matrix, shares: readonly number[]): { weights: Matrix; masses: number[] } {
  const rows = times(memberships.rows, (cluster) =>
    rowOf(memberships, cluster).map((share, member) => share * shares[member]),
  );
  const masses = rows.map(sum);
  return { weights: weightsOf(stacked(rows)), masses: masses.map((mass) => mass / sum(masses)) };
}

async function fewNets(
  lesson: Lesson,
  count: number,
  settings: CompressSettings,
  random: Random,
  run: Run,
  extra: Job[],
): Promise<[Few, Net[]]> {
  const { formula, lineup, probes, rows } = lesson;
  if (settings.method === 'select') {
    const chosen = await run
      .part(0, 0.2, 'selecting')
      .perform(select(lineup.space, stacked([lesson.aim]), count, random));
    const others = await run.part(0.2, 1, 'retraining').fit(extra);
    const few = {
      nets: chosen.map((member) => lineup.members[member]),
      shares: chosen.map(() => 1 / count),
      head: formula.head,
    };
    return [few, others.flatMap(({ nets }) => nets)];
  }

  const representatives = new Representatives(lineup, settings.hidden, random.fork());
  const clustering = clusterMembers(lineup, representatives, count, settings, random.fork());
  const { weights, masses } = weighed(await run.part(0, 0.05, 'clustering').perform(clustering), lesson.shares);
  const starts = representatives.startsFor(weights);
  const adam = mimicrySettings(rows, starts, !!settings.hidden);
  const jobs: Job[] = [];
  if ((settings.retrain ?? 'joint') === 'joint') {
    const together = { nets: starts, shares: masses, lambda: 1, settings: adam, seed: random.seed() };
    jobs.push(mimicry(formula, probes, lesson.answers.means, together));
  } else {
    for (const [cluster, net] of starts.entries()) {
      const centre = answersOf(formula, [...lineup.members], [...rowOf(weights, cluster)], probes);
      const { means } = await run.part(0.05, 0.05).perform(centre);
      jobs.push(mimicry(formula, probes, means, { nets: [net], settings: adam, seed: random.seed() }));
    }
  }
  const nets = (await run.part(0.05, 1, 'retraining').fit([...jobs, ...extra])).flatMap((fitted) => fitted.nets);
  return [
    { nets: nets.slice(0, starts.length), shares: masses, head: studentHead(formula) },
    nets.slice(starts.length),
  ];
}

/** The labels of the listed rows as outputs in the nets' units. */
function labelsAsOutputs({ description: { labels }, formula }: Spec, truth: Cells): Cells {
  const [{ shifts, scales }] = formula.mixtures;
  if (labels) return labels.map((_, label) => truth[0].map((value) => Number(value === label)));
  return truth.map((values, output) => values.map((value) => (value - shifts[output]) / (scales[output] || 1)));
}

/** `truth` serves only 'select', and may be absent. */
export async function compressEnsemble(
  spec: Spec,
  cells: Cells,
  truth: Cells | undefined,
  settings: CompressSettings,
  random: Random,
  run: Run,
): Promise<Spec> {
  const { formula, description } = spec;
  const [mixture] = formula.mixtures;
  const members = mixture.nets.map((net) => formula.nets[net]);
  const rows = cells[0].length;
  const label = (probes: Cells, part: Run): Promise<Answers> =>
    part.perform(answersOf(formula, members, mixture.shares, probes));

  const studying = run.part(0, 0.25, 'probing');
  const count = settings.probes ?? Math.min(PROBES, Math.floor(MOST_PROBE_CELLS / cells.length));
  const all = await studying
    .part(0, 0.1)
    .perform(withProbes(description.columns, cells, count + CHECK_PROBES, random.fork()));
  const probes = all.map((values) => values.subarray(0, rows + count));
  const checks = all.map((values) => values.subarray(rows + count));
  const answers = await label(probes, studying.part(0.1, 0.9));
  const expected = await label(checks, studying.part(0.9, 0.95));
  if (spec.spreadNet) {
    const bare = bareFormula(formula, members, mixture.shares);
    expected.deviations = new Evaluator({ ...spec, formula: bare }).spreads(checks);
  }

  const labelled = truth && rowsWithTargets(truth);
  const most = Math.max(100, Math.floor(LINEUP_OUTPUTS / formula.floors.length));
  const sample = someRows(labelled?.length ? labelled : indices(rows), most, random.fork());
  const lineup = await studying.part(0.95, 1).perform(lineUp(formula, members, pickCells(cells, sample), settings));
  const aim = asRow(
    truth && labelled?.length ? labelsAsOutputs(spec, pickCells(truth, sample)) : pickCells(answers.means, sample),
  );
  const lesson = { formula, shares: mixture.shares, rows, lineup, aim, probes, answers };

  let { spreadNet } = spec;
  let spread =
    spreadNet || members.length === 1 ? undefined : spreadJob(formula, probes, answers.deviations, rows, random.fork());
  const counts = settings.nets ? [settings.nets] : LADDER.filter((nets) => nets === 1 || nets < members.length);
  const seed = random.seed();
  let best: { few: Few; compression: Compression } | undefined;
  for (const [attempt, nets] of counts.entries()) {
    // Each further attempt gets half of the bar that is left.
    const left = 0.75 / 2 ** attempt;
    const part = run.part(1 - left, attempt === counts.length - 1 ? 1 : 1 - left / 2);
    const [few, [spreadFit]] = await fewNets(
      lesson,
      nets,
      settings,
      new Random(seed),
      part,
      spread ? [spread.job] : [],
    );
    spreadNet ??= spread?.finish(spreadFit);
    spread = undefined;
    const { means } = await part
      .part(1, 1)
      .perform(answersOf({ ...formula, head: few.head }, few.nets, few.shares, checks));
    const compression = fidelityOf(spec, expected, means, mixture.scales);
    if (!best || compression.difference < best.compression.difference) best = { few, compression };
    if ((compression.gap ?? 0) <= FAITHFUL_GAP) break;
  }

  const { few, compression } = best as NonNullable<typeof best>;
  const notices = [...description.notices, ...shortfallNotices(settings.nets ?? 1, few.nets.length)];
  return {
    ...spec,
    description: { ...description, compression, notices },
    formula: {
      ...formula,
      nets: few.nets,
      head: few.head,
      mixtures: [{ ...mixture, nets: [...few.nets.keys()], shares: few.shares }],
    },
    spreadNet,
  };
}
