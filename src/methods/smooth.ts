// Bins let a net follow steps and kinks in one column; without them it finds smooth combinations of columns more
// easily. Tables differ in which they need, so bagging trains both kinds and lets the held-out rows weigh them.
import { argmax, pick, times } from '../core/arrays.js';
import { type Field, inputCount } from '../core/encoder.js';
import { layersOf, type Net, weightCount } from '../core/net.js';
import type { Work } from '../core/work.js';
import { weightedLoss } from './estimate.js';
import { type Problem, weightsOfRows } from './problem.js';
import type { HeldOut } from './recipe.js';

/** With far fewer inputs, smooth nets need only this share of the usual shrinking. */
export const SMOOTH_SHRINKING = 0.25;
/** The smooth nets' share of the ensemble is one of these. */
const SHARES = times(19, (step) => (step + 1) / 20);

const isBin = ({ inputs }: Field, index: number): boolean => inputs[0][0] === 'squash' && inputs[index][0] === 'ramp';

/** The same problem, with each number as one squashed input. */
export function withoutBins(problem: Problem): Problem {
  const encoder = problem.encoder.map((field) => ({
    ...field,
    inputs: field.inputs.filter((_, index) => !isBin(field, index)),
  }));
  const examples = { ...problem.examples, inputs: { ...problem.examples.inputs, encoder } };
  const validation = problem.validation && { ...problem.validation, examples };
  return { ...problem, encoder, examples, validation, inputs: inputCount(encoder) };
}

/** A smooth net on all the inputs of `encoder`, with weights of 0 for the bins. */
export function withBins(net: Net, encoder: readonly Field[]): Net {
  const areBins = encoder.flatMap((field) => field.inputs.map((_, index) => isBin(field, index)));
  const sizes = [areBins.length, ...net.sizes.slice(1)];
  const [{ units }] = layersOf(sizes);
  const weights = new Float32Array(weightCount(sizes));
  let from = 0;
  areBins.forEach((bin, input) => {
    if (!bin) weights.set(net.weights.subarray(from * units, ++from * units), input * units);
  });
  weights.set(net.weights.subarray(from * units), areBins.length * units);
  return { ...net, sizes, weights };
}

/** The smooth nets' share that does best, and the answers that it gives. Both kinds held out the same rows. */
export function* blend(problem: Problem, binned: HeldOut, smooth: HeldOut): Work<{ share: number; heldOut: HeldOut }> {
  const { dataset, examples } = problem;
  const truth = examples.targets.cells.map((values) => pick(values, binned.rows));
  const answersAt = (share: number): Float64Array[] =>
    binned.answers.map((values, output) =>
      values.map((value, row) => value + share * (smooth.answers[output][row] - value)),
    );
  const weights = weightsOfRows(problem, binned.rows);
  const gains: number[] = [];
  for (const candidate of SHARES) {
    yield 1;
    gains.push(-weightedLoss(dataset, truth, answersAt(candidate), weights));
  }
  const share = SHARES[argmax(gains)];
  return { share, heldOut: { rows: binned.rows, answers: answersAt(share) } };
}
