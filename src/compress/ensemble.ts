// Compresses an ensemble without groups.
import { shortfallNotices } from '../cluster/clustering.js';
import { weightsOf } from '../cluster/memberships.js';
import { select } from '../cluster/select.js';
import { argmax, indices, sum, times } from '../core/arrays.js';
import type { Cells } from '../core/encoder.js';
import type { Formula } from '../core/formula.js';
import { type Matrix, rowOf, stacked } from '../core/matrix.js';
import type { Head, Net } from '../core/net.js';
import { Random } from '../core/random.js';
import { numbersInNetUnits } from '../methods/units.js';
import type { Compression, Spec } from '../model/spec.js';
import type { Job } from '../net/job.js';
import type { Run } from '../run/run.js';
import { rowsWithTargets } from '../table/targets.js';
import { CHECK_PROBES, fidelityTo } from './fidelity.js';
import { type CompressSettings, countsToTry, partForAttempt } from './options.js';
import { withProbes } from './probes.js';
import { clusterMembers, type Lineup, lineUp, Representatives } from './representatives.js';
import { spreadJob } from './spread-net.js';
import { mimicry, mimicrySettings, studentHead } from './student.js';
import { type Answers, askNets, asRow, pickCells, someRows } from './teacher.js';

const PROBES = 30_000;
const MOST_PROBE_CELLS = 2e7;
/** Outputs on which members are compared. */
const LINEUP_OUTPUTS = 2_000;
/** With no count given, the first whose gap is this small is kept. */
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
      const centre = [...rowOf(weights, cluster)];
      const { means } = await askNets(formula, [...lineup.members], centre, probes, run.part(0.05, 0.05));
      jobs.push(mimicry(formula, probes, means, { nets: [net], settings: adam, seed: random.seed() }));
    }
  }
  const nets = (await run.part(0.05, 1, 'retraining').fit([...jobs, ...extra])).flatMap((fitted) => fitted.nets);
  return [
    { nets: nets.slice(0, starts.length), shares: masses, head: studentHead(formula) },
    nets.slice(starts.length),
  ];
}

/** Targets as the outputs that nets should give for them. */
function asOutputs({ description: { labels }, formula }: Spec, truth: Cells): Cells {
  if (labels) return labels.map((_, label) => truth[0].map((value) => Number(value === label)));
  return numbersInNetUnits(truth, formula.mixtures, new Uint32Array(truth[0].length));
}

async function prepareLesson(
  spec: Spec,
  probes: Cells,
  rows: number,
  truth: Cells | undefined,
  settings: CompressSettings,
  random: Random,
  run: Run,
): Promise<Lesson> {
  const { formula } = spec;
  const [{ nets, shares }] = formula.mixtures;
  const members = nets.map((net) => formula.nets[net]);
  const answers = await askNets(formula, members, shares, probes, run.part(0, 0.95));
  const labelled = truth ? rowsWithTargets(truth) : [];
  const most = Math.max(100, Math.floor(LINEUP_OUTPUTS / formula.floors.length));
  const sample = someRows(labelled.length > 0 ? Uint32Array.from(labelled) : indices(rows), most, random);
  const lineup = await run.part(0.95, 1).perform(lineUp(formula, members, pickCells(probes, sample), settings));
  const aim =
    truth && labelled.length > 0 ? asOutputs(spec, pickCells(truth, sample)) : pickCells(answers.means, sample);
  return { formula, shares, rows, lineup, aim: asRow(aim), probes, answers };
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
  const rows = cells[0].length;
  const count = settings.probes ?? Math.min(PROBES, Math.floor(MOST_PROBE_CELLS / cells.length));
  const all = await run
    .part(0, 0.03, 'probing')
    .perform(withProbes(description.columns, cells, count + CHECK_PROBES, random.fork()));
  const probes = all.map((values) => values.subarray(0, rows + count));
  const lesson = await prepareLesson(
    spec,
    probes,
    rows,
    truth,
    settings,
    random.fork(),
    run.part(0.03, 0.25, 'probing'),
  );
  const judge = fidelityTo(
    spec,
    all.map((values) => values.subarray(rows + count)),
  );

  let { spreadNet } = spec;
  const needsSpreadNet = !spreadNet && lesson.shares.length > 1;
  const spread = needsSpreadNet
    ? spreadJob(formula, probes, lesson.answers.deviations, rows, random.fork())
    : undefined;
  const counts = countsToTry(settings, lesson.shares.length);
  const seed = random.seed();
  const attempts: { model: Spec; compression: Compression }[] = [];
  for (const [index, wanted] of counts.entries()) {
    const part = partForAttempt(run.part(0.25, 1), index, counts.length);
    const alongside = spread && !spreadNet ? [spread.job] : [];
    const [{ nets, shares, head }, [spreadFit]] = await fewNets(
      lesson,
      wanted,
      settings,
      new Random(seed),
      part,
      alongside,
    );
    spreadNet ??= spread?.finish(spreadFit);
    const mixtures = [{ ...formula.mixtures[0], nets: [...nets.keys()], shares }];
    const model = { ...spec, formula: { ...formula, nets, head, mixtures }, spreadNet };
    attempts.push({ model, compression: judge(model) });
    if ((attempts[index].compression.gap ?? 0) <= FAITHFUL_GAP) break;
  }

  const { model, compression } = attempts[argmax(attempts.map((attempt) => -attempt.compression.difference))];
  const notices = [...description.notices, ...shortfallNotices(settings.nets ?? 1, model.formula.nets.length)];
  return { ...model, description: { ...description, compression, notices } };
}
