import { select } from '../cluster/select.js';
import { rowOf, stacked } from '../core/matrix.js';
import type { Head, Net } from '../core/net.js';
import type { Random } from '../core/random.js';
import type { Job } from '../net/job.js';
import type { Run } from '../run/run.js';
import type { Lesson } from './lesson.js';
import type { CompressSettings } from './options.js';
import { centresOf, clusterMembers, Representatives } from './representatives.js';
import { mimicryJob, mimicrySettings, studentFormula } from './student.js';
import { askNets } from './teacher.js';

/** The nets are those `kept` as they are, then those that the `jobs` give. */
export interface Plan {
  kept: Net[];
  jobs: Job[];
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
      kept: chosen.map((member) => lineup.members[member]),
      jobs: [],
      shares: chosen.map(() => 1 / count),
      head: formula.head,
    };
  }

  const representatives = new Representatives(lineup, settings.hidden, random.fork());
  const memberships = await run.perform(clusterMembers(lineup, representatives, count, settings, random.fork()));
  const { weights, shares } = centresOf(memberships, lesson.shares);
  const nets = representatives.startsFor(weights);
  const training = mimicrySettings(lesson.rows, nets, !!settings.hidden);
  const jobs: Job[] = [];
  if ((settings.retrain ?? 'joint') === 'joint') {
    jobs.push(
      mimicryJob(formula, probes, lesson.answers.means, {
        nets,
        shares,
        lambda: 1,
        settings: training,
        seed: random.seed(),
      }),
    );
  } else {
    for (const [cluster, net] of nets.entries()) {
      const centre = await askNets(formula, [...lineup.members], [...rowOf(weights, cluster)], probes, run.part(1, 1));
      jobs.push(mimicryJob(formula, probes, centre.means, { nets: [net], settings: training, seed: random.seed() }));
    }
  }
  return { kept: [], jobs, shares, head: studentFormula(formula).head };
}
