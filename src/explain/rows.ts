// Rows of data, and a model's answers to them.

import { pickCells, someRows } from '../compress/teacher.js';
import { indices, mean, square, sum } from '../core/arrays.js';
import type { Cells } from '../core/encoder.js';
import type { Random } from '../core/random.js';
import type { Work } from '../core/work.js';
import { Evaluator, emptyColumns, mixturesOf } from '../model/evaluator.js';
import type { Spec } from '../model/spec.js';

/** Weights × rows between pauses. */
const STINT = 2e7;

export interface Labelled {
  cells: Cells;
  truth: Cells;
}

export interface Answered {
  answers: Float64Array[];
  /** Across the nets, in the user's units. */
  variances: Float64Array[];
}

/** At most `most` of the `listed` rows, at random. */
export function sampleOf(cells: Cells, most: number, random: Random, listed = indices(cells[0].length)): Cells {
  return pickCells(cells, someRows(listed, most, random));
}

export function pickLabelled({ cells, truth }: Labelled, rows: Uint32Array): Labelled {
  return { cells: pickCells(cells, rows), truth: pickCells(truth, rows) };
}

/** A model without groups, with other shares of its nets. */
export function reweighted(spec: Spec, nets: number[], shares: number[]): Spec {
  const isUsed = (_: number, place: number): boolean => shares[place] > 0;
  const mixture = { ...spec.formula.mixtures[0], nets: nets.filter(isUsed), shares: shares.filter(isUsed) };
  return { ...spec, formula: { ...spec.formula, mixtures: [mixture] } };
}

/** Answers rows in stints, so that other work can go on. */
export class Answerer {
  readonly spec: Spec;
  readonly evaluator: Evaluator;
  private readonly stint: number;

  constructor(spec: Spec) {
    const { nets, mixtures } = spec.formula;
    this.spec = spec;
    this.evaluator = new Evaluator(spec);
    this.stint = Math.ceil(STINT / sum(mixtures[mixtures.length - 1].nets.map((net) => nets[net].weights.length)));
  }

  *answer(cells: Cells): Work<Answered> {
    const { description, formula } = this.spec;
    const rows = cells[0].length;
    const [answers, variances] = [emptyColumns(formula.floors.length, rows), emptyColumns(formula.floors.length, rows)];
    for (let first = 0; first < rows; first += this.stint) {
      const part = (columns: Cells): Cells => columns.map((values) => values.subarray(first, first + this.stint));
      for (const [output, values] of this.evaluator.answers(part(cells), part(variances)).entries())
        answers[output].set(values, first);
      yield 0;
    }
    mixturesOf(description.columns, cells).forEach((mixture, row) => {
      for (const [output, scale] of formula.mixtures[mixture].scales.entries()) variances[output][row] *= square(scale);
    });
    return { answers, variances };
  }
}

/** For numbers the RMS difference, averaged over the targets. For classes, the mean probability that moves. */
export function differenceOf({ description }: Spec, answers: Cells, others: Cells): number {
  const gaps = answers.map((values, output) => values.map((value, row) => Math.abs(value - others[output][row])));
  return description.labels ? sum(gaps.map(mean)) / 2 : mean(gaps.map((values) => Math.sqrt(mean(values.map(square)))));
}
