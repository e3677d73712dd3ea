import { Feed } from '../core/feed.js';
import { BLOCK_ROWS } from '../core/heap.js';
import type { Team } from '../core/team.js';
import type { Work } from '../core/work.js';
import type { Job, Settings } from './job.js';
import type { Stopping } from './stopping.js';

const WARM_UP = 0.05;
/** Fewer passes over the rows do not repay keeping them encoded. */
const PASSES_TO_KEEP = 3;

export function rateAt(step: number, { rate, schedule, steps }: Settings): number {
  if (schedule === 'constant') return rate;
  const along = step / (steps + 1);
  return rate * Math.min(along / WARM_UP, (1 - along) / (1 - WARM_UP));
}

/** Adam or plain descent, on batches drawn without replacement. Rows too few for a last batch wait for the next shuffle. */
export function* descendInBatches(team: Team, examples: number, job: Job, stopping?: Stopping): Work<void> {
  const { settings } = job;
  const { steps, l1, l2 } = settings;
  const { rows } = job.training;
  const batch = Math.min(settings.batch, rows.length);
  const isSeldomRead = steps * batch < PASSES_TO_KEEP * rows.length;
  const feed = new Feed(team, examples, rows, isSeldomRead ? 'seldom' : batch < rows.length ? 'shuffled' : 'in order');
  let [first, meanDecay, squareDecay] = [0, 1, 1];

  for (let step = 0; step < steps; first += batch) {
    step = Math.min(step + (stopping?.stride ?? 1), stopping?.nextCheck ?? steps);
    if (first + batch > rows.length) first = 0;
    if (batch < rows.length) feed.draw(first, batch, job.seed, step);
    for (let at = first; at < first + batch; at += BLOCK_ROWS) {
      team.learn(feed, at, first + batch, 1 / batch);
      if (team.isDueAPause()) yield (step - 1) / steps;
    }
    if (l2) team.addDecay(l2);
    const rate = rateAt(step, settings);
    meanDecay = meanDecay > 1e-20 ? meanDecay * 0.9 : 0;
    squareDecay = squareDecay > 1e-20 ? squareDecay * 0.99 : 0;
    if (settings.optimizer === 'sgd') team.stepDownhill(rate);
    else team.stepAdam((rate * Math.sqrt(1 - squareDecay)) / (1 - meanDecay));
    if (l1) team.shrinkFirstLayers(l1 * rate);
    if (step === stopping?.nextCheck && !(yield* stopping.check(step))) return;
  }
}
