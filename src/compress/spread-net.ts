// Nets that were fitted together no longer disagree as the members did, so one small net remembers by how much.
import { mean, summarise } from '../core/arrays.js';
import { inputCount } from '../core/encoder.js';
import { layersOf, type Net } from '../core/net.js';
import { log } from '../core/predictor.js';
import type { Random } from '../core/random.js';
import type { SpreadNet } from '../model/spec.js';
import { freshNet } from '../net/fresh-net.js';
import type { Job } from '../net/job.js';
import type { Lesson } from './lesson.js';
import { mimicry, mimicrySettings } from './student.js';

const HIDDEN = [16, 8];
const RUNS = 3;

/** The job that fits log(spread + 5% of the mean spread), and what makes a `SpreadNet` of its result. */
export function spreadJob(lesson: Lesson, random: Random): { job: Job; finish(net: Net): SpreadNet } {
  const { formula, probes, rows } = lesson;
  const { deviations } = lesson.answers;
  const offsets = deviations.map((values) => Math.fround(0.05 * mean(values) + 1e-12));
  const logs = deviations.map((values, output) => values.map((value) => log(value + offsets[output])));
  const summaries = logs.map(summarise);
  const start = freshNet([inputCount(formula.encoder), ...HIDDEN, logs.length], 'relu', random);
  start.weights.set(
    summaries.map((summary) => summary.mean),
    layersOf(start.sizes)[HIDDEN.length].end - logs.length,
  );
  const settings = mimicrySettings(rows, [start], true, RUNS);
  return {
    job: mimicry(formula, probes, logs, { nets: [start], head: 'identity', settings, seed: random.seed() }),
    finish: (net) => ({
      net,
      offsets,
      lows: summaries.map(({ low }) => low),
      highs: summaries.map(({ high }) => high),
    }),
  };
}
