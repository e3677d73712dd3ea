// What held-out answers say about a model.
import { dot, mean, square, sum, summarise } from '../core/arrays.js';
import type { Cells } from '../core/encoder.js';
import type { Work } from '../core/work.js';
import { logLosses, scoresOf } from '../model/scores.js';
import type { Description, Scores } from '../model/spec.js';
import type { Targets } from '../table/targets.js';

/** The mean of each target, or the share of each class. */
function constantGuess({ labels }: Targets, truth: Cells): Cells {
  const guesses = labels
    ? labels.map((_, label) => mean(truth[0].map((value) => Number(value === label))))
    : truth.map((values) => summarise(values).mean);
  return guesses.map((guess) => new Float64Array(truth[0].length).fill(guess));
}

function rowLosses({ labels }: Targets, truth: Cells, answers: Cells): Float64Array {
  if (labels) return logLosses(truth[0], answers);
  const losses = new Float64Array(truth[0].length);
  truth.forEach((values, output) => {
    const unit = 1 / (summarise(values).deviation || 1);
    for (let row = 0; row < losses.length; row++) losses[row] += square((values[row] - answers[output][row]) * unit);
  });
  return losses;
}

/** The loss by which a model's own settings are chosen, in which rows count by their `weights`. */
export function weightedLoss(targets: Targets, truth: Cells, answers: Cells, weights: Float64Array): number {
  return dot(rowLosses(targets, truth, answers), weights) / sum(weights);
}

/**
 * A gain over guessing counts if it is 2.5 standard errors, or too large to be luck even on few rows. Two would be too
 * few: folds share their training rows, so their answers are not independent.
 */
function beatsChance(losses: Float64Array, guessLosses: Float64Array): boolean {
  const gain = summarise(guessLosses.map((loss, row) => loss - losses[row]));
  return gain.mean >= Math.min((2.5 * gain.deviation) / Math.sqrt(gain.count), 0.25 * mean(guessLosses));
}

/** `truth` and `answers` cover the held-out rows, in the user's units. */
export function* estimateFrom(
  targets: Targets,
  truth: Cells,
  answers: Cells,
): Work<Pick<Description, 'estimate' | 'baseline' | 'notices'>> {
  const guess = constantGuess(targets, truth);
  const [losses, scores]: [Float64Array[], Scores[]] = [[], []];
  for (const given of [answers, guess]) {
    yield 1;
    losses.push(rowLosses(targets, truth, given));
    yield 1;
    scores.push(scoresOf(targets, truth, given));
  }
  yield 1;
  const isUseful = beatsChance(losses[0], losses[1]);
  return {
    estimate: scores[0],
    baseline: scores[1],
    notices: isUseful ? [] : ['On held-out rows the model is no better than chance: a constant guess does as well.'],
  };
}
