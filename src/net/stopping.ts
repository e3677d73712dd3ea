import { times } from '../core/arrays.js';
import { BLOCK_ROWS } from '../core/heap.js';
import type { Feed, Team } from '../core/team.js';
import type { Work } from '../core/work.js';
import type { Settings } from './job.js';

const SPACED_CHECKS = 12;

/** The team's loss on a feed, and for each output its answers. Pauses report `done`. */
export function* answer(team: Team, feed: Feed, done: number): Work<{ loss: number; answers: Float32Array[] }> {
  const answers = times(team.outputs, () => new Float32Array(feed.count));
  let loss = 0;
  for (let first = 0; first < feed.count; first += BLOCK_ROWS) {
    loss += team.score(feed, first, answers);
    if (team.isDueAPause()) yield done;
  }
  return { loss, answers };
}

/**
 * Early stopping. The weights kept are the best on all the rows. Each half of the rows is answered by the weights
 * that were best on the other half, because rows that choose a checkpoint flatter it.
 */
export class Stopping {
  /** The step after which `check` is next due. */
  nextCheck = 0;
  private readonly team: Team;
  private readonly settings: Settings;
  private readonly halves: { feed: Feed; bestLoss: number; answers: Float32Array[] }[];
  private best: { loss: number; weights: Float32Array; check: number } | undefined;
  private checks = 0;

  constructor(team: Team, examples: number, rows: Uint32Array, settings: Settings) {
    this.team = team;
    this.settings = settings;
    this.halves = [rows.subarray(0, rows.length >> 1), rows.subarray(rows.length >> 1)].map((half) => ({
      feed: team.feed(examples, half, true),
      bestLoss: Infinity,
      answers: times(team.outputs, () => new Float32Array(half.length).fill(Number.NaN)),
    }));
    this.scheduleAfter(0);
  }

  /** Scores the current weights, and returns whether to go on. */
  *check(step: number): Work<boolean> {
    const { team, halves, settings } = this;
    const done = step / settings.steps;
    const scores = [yield* answer(team, halves[0].feed, done), yield* answer(team, halves[1].feed, done)];
    halves.forEach((half, index) => {
      if (!(scores[index].loss < half.bestLoss)) return;
      half.bestLoss = scores[index].loss;
      halves[1 - index].answers = scores[1 - index].answers;
    });
    const loss = scores[0].loss + scores[1].loss;
    this.checks++;
    if (!this.best || loss < this.best.loss) this.best = { loss, weights: team.snapshot(), check: this.checks };
    this.scheduleAfter(step);
    return this.checks - this.best.check < (settings.patience ?? Infinity);
  }

  restoreBest(): void {
    if (this.best) this.team.restore(this.best.weights);
  }

  answers(): Float32Array[] {
    const [front, back] = this.halves;
    return front.answers.map((values, output) => {
      const all = new Float32Array(front.feed.count + back.feed.count);
      all.set(values);
      all.set(back.answers[output], values.length);
      return all;
    });
  }

  private scheduleAfter(step: number): void {
    const { steps, checkEvery } = this.settings;
    const along = (this.checks + 1) / SPACED_CHECKS;
    const due = checkEvery ? step + checkEvery : Math.round(steps * along * along);
    this.nextCheck = Math.min(steps, Math.max(step + 1, due));
  }
}
