// Bins let a net follow steps and kinks in one column; without them it finds smooth combinations of columns more
// easily. Tables differ in which they need, so bagging trains both kinds and lets the held-out rows weigh them.
import { argmax, everyNth, pickCells, times } from '../core/arrays.js';
import { type Field, inputCount } from '../core/encoder.js';
import type { Net } from '../core/net.js';
import { withInputs } from '../core/rescale.js';
import type { Work } from '../core/work.js';
import { weightedLoss } from './estimate.js';
import { type Problem, weightsOfRows, withExamples } from './problem.js';
import type { HeldOut } from './recipe.js';

/** With far fewer inputs, smooth nets need only this share of the usual shrinking. */
export const SMOOTH_SHRINKING = 0.25;
/** The smooth nets' share of the ensemble is one of these. */
const SHARES = times(19, (step) => (step + 1) / 20);
/** More held-out rows than this choose the share no better. */
const MOST_JUDGED = 20_000;

const isBin = ({ inputs }: Field, index: number): boolean => inputs[0][0] === 'squash' && inputs[index][0] === 'ramp';

const partOf = (encoder: readonly Field[], areBins: boolean): Field[] =>
  encoder.map((field) => ({ ...field, inputs: field.inputs.filter((_, index) => isBin(field, index) === areBins) }));

/** The same problem, with each number as one squashed input. */
export function withoutBins(problem: Problem): Problem {
  const encoder = partOf(problem.encoder, false);
  const examples = { ...problem.examples, inputs: { ...problem.examples.inputs, encoder } };
  return { ...withExamples(problem, examples), encoder, inputs: inputCount(encoder) };
}

/** One encoder for both kinds: the smooth nets read its first inputs, and the others' weights follow the move. */
export function withBinsLast(given: readonly Field[], nets: Net[]): { encoder: Field[]; nets: Net[] } {
  const encoder = [...partOf(given, false), ...partOf(given, true)].filter(({ inputs }) => inputs.length > 0);
  // The next free place for an input that is not a bin, and for one that is.
  const next = [0, inputCount(partOf(given, false))];
  const sources = given.flatMap((field) => field.inputs.map((_, index) => ({ from: next[+isBin(field, index)]++ })));
  return {
    encoder,
    nets: nets.map((net) => (net.sizes[0] < sources.length ? net : withInputs(net, sources.length, sources))),
  };
}

/** The smooth nets' share that does best, and the answers that it gives. Both kinds held out the same rows. */
export function* blend(problem: Problem, binned: HeldOut, smooth: HeldOut): Work<{ share: number; heldOut: HeldOut }> {
  const { dataset, examples } = problem;
  const step = Math.ceil(binned.rows.length / MOST_JUDGED);
  const rows = everyNth(binned.rows, step);
  const [truth, weights] = [pickCells(examples.targets.cells, rows), weightsOfRows(problem, rows)];
  const answersAt = (share: number, spacing = 1): Float64Array[] =>
    binned.answers.map((values, output) =>
      everyNth(values, spacing).map((value, row) => value + share * (smooth.answers[output][row * spacing] - value)),
    );
  const gains: number[] = [];
  for (const candidate of SHARES) {
    yield 1;
    gains.push(-weightedLoss(dataset, truth, answersAt(candidate, step), weights));
  }
  const share = SHARES[argmax(gains)];
  return { share, heldOut: { rows: binned.rows, answers: answersAt(share) } };
}
