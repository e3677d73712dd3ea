import { emptyColumns, square, sum } from '../core/arrays.js';
import type { Cells } from '../core/encoder.js';
import type { Work } from '../core/work.js';
import { Evaluator, mixturesOf, spreadsOf } from '../model/evaluator.js';
import type { Spec } from '../model/spec.js';
import { sliceCells } from './sampling.js';

/** Weights × rows between pauses. */
const STINT = 2e7;

export interface Answered {
  answers: Float64Array[];
  /** Across the nets, in the answers' units. */
  variances: Float64Array[];
}

/** An `Evaluator` that pauses, so that other work can go on. */
export class Answerer {
  readonly spec: Spec;
  readonly #evaluator: Evaluator;
  readonly #rowsPerStint: number;

  constructor(spec: Spec) {
    const { nets, mixtures } = spec.formula;
    const weightsPerRow = sum(mixtures[mixtures.length - 1].nets.map((net) => nets[net].weights.length));
    this.spec = spec;
    this.#evaluator = new Evaluator(spec);
    this.#rowsPerStint = Math.ceil(STINT / weightsPerRow);
  }

  answers(cells: Cells): Work<Float64Array[]> {
    return this.#inStints(cells, this.spec.formula.floors.length, (piece) => this.#evaluator.answers(piece));
  }

  *answersAndVariances(cells: Cells): Work<Answered> {
    const { description, formula } = this.spec;
    const variances = emptyColumns(formula.floors.length, cells[0].length);
    const answers = yield* this.#inStints(cells, variances.length, (piece, first) =>
      this.#evaluator.answers(piece, sliceCells(variances, first)),
    );
    mixturesOf(description.columns, cells).forEach((mixture, row) => {
      for (const [output, scale] of formula.mixtures[mixture].scales.entries()) variances[output][row] *= square(scale);
    });
    return { answers, variances };
  }

  spreads(cells: Cells): Work<Float64Array[]> {
    return this.#inStints(cells, this.spec.description.targets.length, (piece) =>
      spreadsOf(this.#evaluator, this.spec, piece),
    );
  }

  *#inStints(cells: Cells, columns: number, compute: (piece: Cells, first: number) => Cells): Work<Float64Array[]> {
    const rows = cells[0].length;
    const results = emptyColumns(columns, rows);
    for (let first = 0; first < rows; first += this.#rowsPerStint) {
      const piece = sliceCells(cells, first, first + this.#rowsPerStint);
      for (const [column, values] of compute(piece, first).entries()) results[column].set(values, first);
      yield first / rows;
    }
    return results;
  }
}
