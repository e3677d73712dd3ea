import { select } from '../cluster/select.js';
import type { Cells } from '../core/encoder.js';
import { rowOf, stacked } from '../core/matrix.js';
import type { Head, Net } from '../core/net.js';
import type { Random } from '../core/random.js';
import type { Job } from '../net/job.js';
import type { Run } from '../run/run.js';
import type { Lesson } from './lesson.js';
import type { CompressSettings } from './options.js';
import { centresOf, clusterMembers, Representatives } from './representatives.js';
import { sharpened, softened, softenedAnswers } from './softening.js';
import { mimicryJob, mimicrySettings, studentFormula } from './student.js';
import { askNets } from './teacher.js';

/** Nets that are sharpened afterwards must each answer well alone too, so theirs is less than a wholly joint fit. */
const LAMBDA_FOR_CLASSES = 0.8;

export interface Plan {
  jobs: Job[];
  /** The model's nets, from those that the jobs give. */
  netsOf(fitted: Net[]): Net[];
  shares: number[];
  head: Head;
}

export async function planNets(
  lesson: Lesson,
  count: number,
  settings: CompressSettings,
  random: Random,
  run: Run,
): Promise<Plan> {
  const { formula, lineup, probes } = lesson;
  if (settings.method === 'select') {
    const chosen = await run.perform(select(lineup.space, stacked([lesson.aim]), count, random));
    return {
      jobs: [],
      netsOf: () => chosen.map((member) => lineup.members[member]),
      shares: chosen.map(() => 1 / count),
      head: formula.head,
    };
  }

  const representatives = new Representatives(lineup, settings.hidden, random.fork());
  const memberships = await run.perform(clusterMembers(lineup, representatives, count, settings, random.fork()));
  const { weights, shares } = centresOf(memberships, lesson.shares);
  const nets = representatives.startsFor(weights);
  const { head } = studentFormula(formula);
  const training = mimicrySettings(lesson.rows, nets, !!settings.hidden);
  const jobOf = (answers: Cells, starts: Net[]): Job =>
    mimicryJob(formula, probes, answers, { nets: starts, settings: training, seed: random.seed() });
  const plan = { netsOf: (fitted: Net[]) => fitted, shares, head };
  if ((settings.retrain ?? 'joint') !== 'joint') {
    const jobs: Job[] = [];
    for (const [cluster, net] of nets.entries()) {
      const centre = await askNets(formula, [...lineup.members], [...rowOf(weights, cluster)], probes, run.part(1, 1));
      jobs.push(jobOf(centre.means, [net]));
    }
    return { ...plan, jobs };
  }
  const { means } = lesson.answers;
  if (head === 'identity') return { ...plan, jobs: [{ ...jobOf(means, nets), shares, lambda: 1 }] };
  const job = jobOf(await run.perform(softenedAnswers(means)), nets.map(softened));
  return { ...plan, jobs: [{ ...job, shares, lambda: LAMBDA_FOR_CLASSES }], netsOf: (fitted) => fitted.map(sharpened) };
}
