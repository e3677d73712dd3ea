// Bins let a net follow steps and kinks in one column; without them it finds smooth combinations of columns more
// easily. Tables differ in which they need, so bagging trains both kinds and lets the held-out rows weigh them.
import { argmax, pick, times } from '../core/arrays.js';
import { type Field, inputCount } from '../core/encoder.js';
import type { Net } from '../core/net.js';
import { withInputs } from '../core/rescale.js';
import type { Work } from '../core/work.js';
import { weightedLoss } from './estimate.js';
import { type Problem, weightsOfRows } from './problem.js';
import type { HeldOut } from './recipe.js';

/** With far fewer inputs, smooth nets need only this share of the usual shrinking. */
export const SMOOTH_SHRINKING = 0.25;
/** The smooth nets' share of the ensemble is one of these. */
const SHARES = times(19, (step) => (step + 1) / 20);

const isBin = ({ inputs }: Field, index: number): boolean => inputs[0][0] === 'squash' && inputs[index][0] === 'ramp';

const partOf = (encoder: readonly Field[], areBins: boolean): Field[] =>
  encoder.map((field) => ({ ...field, inputs: field.inputs.filter((_, index) => isBin(field, index) === areBins) }));

/** The same problem, with each number as one squashed input. */
export function withoutBins(problem: Problem): Problem {
  const encoder = partOf(problem.encoder, false);
  const examples = { ...problem.examples, inputs: { ...problem.examples.inputs, encoder } };
  const validation = problem.validation && { ...problem.validation, examples };
  return { ...problem, encoder, examples, validation, inputs: inputCount(encoder) };
}

/** One encoder for both kinds: the smooth nets read its first inputs, and the others' weights follow the move. */
export function withBinsLast(given: readonly Field[], nets: Net[]): { encoder: Field[]; nets: Net[] } {
  const encoder = [...partOf(given, false), ...partOf(given, true)].filter(({ inputs }) => inputs.length > 0);
  const places = new Map(encoder.flatMap(({ inputs }) => inputs).map((input, place) => [input, place]));
  const sources = given.flatMap(({ inputs }) => inputs.map((input) => ({ from: places.get(input) })));
  return {
    encoder,
    nets: nets.map((net) => (net.sizes[0] < places.size ? net : withInputs(net, places.size, sources))),
  };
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
