// How a given number of nets is to be made from a lesson.
import { weightsOf } from '../cluster/memberships.js';
import { select } from '../cluster/select.js';
import { sum, times } from '../core/arrays.js';
import { type Matrix, rowOf, stacked } from '../core/matrix.js';
import type { Head, Net } from '../core/net.js';
import type { Random } from '../core/random.js';
import type { Job } from '../net/job.js';
import type { Run } from '../run/run.js';
import type { Lesson } from './lesson.js';
import type { CompressSettings } from './options.js';
import { clusterMembers, Representatives } from './representatives.js';
import { mimicry, mimicrySettings, studentHead } from './student.js';
import { askNets } from './teacher.js';

/** The nets are those `kept` as they are, then those that the `jobs` give. */
export interface Plan {
  kept: Net[];
  jobs: Job[];
  shares: number[];
  head: Head;
}

/** A centre weighs its members by their shares too, so that the centres average to the ensemble. */
function weighed(memberships: Matrix, memberShares: readonly number[]): { weights: Matrix; shares: number[] } {
  const rows = times(memberships.rows, (cluster) =>
    rowOf(memberships, cluster).map((share, member) => share * memberShares[member]),
  );
  const masses = rows.map(sum);
  return { weights: weightsOf(stacked(rows)), shares: masses.map((mass) => mass / sum(masses)) };
}

export async function planNets(
  lesson: Lesson,
  count: number,
  options: CompressSettings,
  random: Random,
  run: Run,
): Promise<Plan> {
  const { formula, lineup, probes } = lesson;
  if (options.method === 'select') {
    const chosen = await run.perform(select(lineup.space, stacked([lesson.aim]), count, random));
    return {
      kept: chosen.map((member) => lineup.members[member]),
      jobs: [],
      shares: chosen.map(() => 1 / count),
      head: formula.head,
    };
  }

  const representatives = new Representatives(lineup, options.hidden, random.fork());
  const memberships = await run.perform(clusterMembers(lineup, representatives, count, options, random.fork()));
  const { weights, shares } = weighed(memberships, lesson.shares);
  const nets = representatives.startsFor(weights);
  const settings = mimicrySettings(lesson.rows, nets, !!options.hidden);
  const jobs: Job[] = [];
  if ((options.retrain ?? 'joint') === 'joint') {
    jobs.push(
      mimicry(formula, probes, lesson.answers.means, { nets, shares, lambda: 1, settings, seed: random.seed() }),
    );
  } else {
    for (const [cluster, net] of nets.entries()) {
      const centre = await askNets(formula, [...lineup.members], [...rowOf(weights, cluster)], probes, run.part(1, 1));
      jobs.push(mimicry(formula, probes, centre.means, { nets: [net], settings, seed: random.seed() }));
    }
  }
  return { kept: [], jobs, shares, head: studentHead(formula) };
}
