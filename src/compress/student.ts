// Jobs in which new nets learn given answers.
import { clamp, indices } from '../core/arrays.js';
import type { Cells } from '../core/encoder.js';
import type { Formula } from '../core/formula.js';
import { type Net, parameterCount } from '../core/net.js';
import { targetEncoder } from '../methods/problem.js';
import { adamSettings } from '../methods/settings.js';
import type { Job, Settings } from '../net/job.js';

/** The steps that the new nets share, and the fewest that each gets, in training runs of one member. */
const RUNS = 4.5;
const FEWEST_RUNS = 1;
/** Nets with fewer weights than this are so cheap, and so hard to fit closely, that they get more steps. */
const ORDINARY_WEIGHTS = 2000;

/** Whatever the ensemble's head, new nets give probabilities by softmax. */
export function studentFormula(formula: Formula): Formula {
  return { ...formula, head: formula.head === 'identity' ? 'identity' : 'softmax' };
}

/** Adam for `nets` that share a budget of work, on a table of `rows` real rows. */
export function mimicrySettings(rows: number, nets: readonly Net[], areFresh: boolean, runs = RUNS): Settings {
  const settings = adamSettings(rows);
  const meanWeights = parameterCount(nets) / nets.length;
  const extra = clamp(ORDINARY_WEIGHTS / meanWeights, 1, 8);
  const steps = Math.round(settings.steps * Math.max(FEWEST_RUNS, runs / nets.length) * extra);
  // An ensemble's answers have no noise, which allows larger batches and rates than training does.
  return { ...settings, steps, batch: 2 * settings.batch, rate: areFresh ? 0.016 : 0.012, l1: 0 };
}

/** The nets' mixture learns `answers`, a column for each output. */
export function mimicryJob(
  formula: Formula,
  cells: Cells,
  answers: Cells,
  job: Pick<Job, 'nets' | 'settings' | 'seed'> & Partial<Job>,
): Job {
  const examples = {
    inputs: { cells, encoder: formula.encoder },
    targets: { cells: answers, encoder: targetEncoder(false, answers.length) },
  };
  return { head: studentFormula(formula).head, training: { examples, rows: indices(cells[0].length) }, ...job };
}
