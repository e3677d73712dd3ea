// What answers to unseen rows say about a model.
import { someRows } from '../compress/sampling.js';
import { argmax, indices, mean, square, sum, times } from '../core/arrays.js';
import type { Random } from '../core/random.js';
import { mixturesOf } from '../model/evaluator.js';
import { intervalsAt } from '../model/interval.js';
import { scoresOf } from '../model/scores.js';
import type { Spec } from '../model/spec.js';
import type { Judged } from './held-out.js';
import type { Accuracy, Point } from './types.js';

const LEVEL = 0.9;
const MOST_POINTS = 500;
const RELIABILITY_BINS = 10;

function ofNumbers(spec: Spec, judged: Judged, isTest: boolean, random: Random): Partial<Accuracy> {
  const { truth, answers, cells } = judged;
  const around = spec.calibrations.length > 0 ? intervalsAt(spec, LEVEL) : undefined;
  const mixtureOf = mixturesOf(spec.description.columns, cells);
  const pointAt = (output: number, row: number): Point => {
    const predicted = answers[output][row];
    return { actual: truth[output][row], predicted, ...around?.(predicted, output, mixtureOf[row]) };
  };
  const isCovered = ({ actual, low = actual, high = actual }: Point): number => Number(actual >= low && actual <= high);
  const coverageOf = (values: Float64Array, output: number): number =>
    mean(values.map((_, row) => isCovered(pointAt(output, row))));
  const shown = someRows(indices(truth[0].length), MOST_POINTS, random);
  return {
    points: truth.map((_, output) => Array.from(shown, (row) => pointAt(output, row))),
    // The intervals were sized on the held-out rows, so only test rows can check them.
    coverage: around && isTest ? truth.map(coverageOf) : undefined,
  };
}

function ofClasses({ truth: [classes], answers }: Judged): Partial<Accuracy> {
  const confusion = new Map<number, { actual: number; predicted: number; rows: number }>();
  const bins = times(RELIABILITY_BINS, () => ({ confidence: 0, correct: 0, rows: 0 }));
  classes.forEach((actual, row) => {
    const probabilities = answers.map((values) => values[row]);
    const predicted = argmax(probabilities);
    const key = actual * answers.length + predicted;
    confusion.set(key, { actual, predicted, rows: (confusion.get(key)?.rows ?? 0) + 1 });
    const bin = bins[Math.min(RELIABILITY_BINS - 1, Math.floor(probabilities[predicted] * RELIABILITY_BINS))];
    bin.confidence += probabilities[predicted];
    bin.correct += Number(predicted === actual);
    bin.rows++;
  });
  return {
    confusion: [...confusion.values()],
    reliability: bins
      .filter(({ rows }) => rows > 0)
      .map(({ confidence, correct, rows }) => ({ confidence: confidence / rows, correct: correct / rows, rows })),
  };
}

/** A member's mean squared error is that of the members' mean, plus their variance around it. */
function decompositionOf({ description }: Spec, { truth, answers, variances }: Judged): Accuracy['decomposition'] {
  const { labels, compression } = description;
  const wanted = (output: number, row: number): number =>
    labels ? Number(truth[0][row] === output) : truth[output][row];
  const parts = answers.map((values, output) => ({
    bias: mean(values.map((value, row) => square(value - wanted(output, row)))),
    variance: mean(variances[output]),
  }));
  if (compression || parts.every(({ bias, variance }) => variance <= 1e-6 * bias)) return undefined;
  if (!labels) return parts;
  return [{ bias: sum(parts.map(({ bias }) => bias)), variance: sum(parts.map(({ variance }) => variance)) }];
}

export function accuracyOf(spec: Spec, judged: Judged, source: Accuracy['source'], random: Random): Accuracy {
  return {
    source,
    scores: scoresOf(spec.description, judged.truth, judged.answers),
    ...(spec.description.labels ? ofClasses(judged) : ofNumbers(spec, judged, source === 'test', random)),
    decomposition: decompositionOf(spec, judged),
  };
}
