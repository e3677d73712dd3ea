import type { Feed } from './feed.js';
import type { Team } from './team.js';

export interface DescentSettings {
  optimizer: string;
  /** Updates for Adam and SGD; iterations for the others, which always use every row. */
  steps: number;
  rate: number;
  /** 'decay' rises to `rate` over 5% of the steps and falls to 0. */
  schedule: 'decay' | 'constant';
  batch: number;
  /** First-layer weights shrink by this times the rate at each step. */
  l1: number;
  l2: number;
}

const stepsOfDecay = ({ schedule, steps }: DescentSettings): number => (schedule === 'decay' ? steps : 0);

export function rateAt({ heap }: Team, step: number, settings: DescentSettings): number {
  return heap.kernels.rateAt(step, settings.rate, stepsOfDecay(settings));
}

/**
 * Adam or plain descent. Each call of the result does a stint of work at most, toward the step `last`, and returns
 * the last step that is finished. Each update takes `stride` steps of the schedule.
 */
export function descentOf(
  team: Team,
  feed: Feed,
  settings: DescentSettings,
  seed: number,
): (last: number, stride: number) => number {
  const { heap } = team;
  const { rate, l1, l2, batch, optimizer } = settings;
  const address = heap.records('dddddddiiiiiii', [
    [
      rate,
      stepsOfDecay(settings),
      l1,
      l2,
      1,
      1,
      0,
      team.address,
      feed.address,
      batch,
      +(optimizer === 'adam'),
      seed,
      0,
      0,
    ],
  ]);
  return (last, stride) => heap.kernels.descend(address, last, stride, team.rowsPerStint);
}
