import { clamp, indices, times } from '../core/arrays.js';
import type { Cells } from '../core/encoder.js';
import { type Formula, outputCount, plainMixture } from '../core/formula.js';
import type { Net } from '../core/net.js';
import { exp, Predictor } from '../core/predictor.js';
import type { ColumnInfo, Spec } from './spec.js';

export const emptyColumns = (columns: number, rows: number): Float64Array[] =>
  times(columns, () => new Float64Array(rows));

/** The same inputs through other nets, in the nets' own units and with no terms. */
export function bareFormula(formula: Formula, nets: Net[], shares: number[]): Formula {
  const outputs = outputCount(nets[0]);
  const mixtures = [plainMixture([...nets.keys()], shares, outputs)];
  return {
    ...formula,
    nets,
    mixtures,
    terms: [],
    floors: new Array(outputs).fill(formula.head === 'identity' ? null : 0),
  };
}

/** A spread net in place of the members, with each group's cells still in its own units. */
export function spreadFormula(formula: Formula, net: Net): Formula {
  const outputs = outputCount(net);
  const mixtures = formula.mixtures.map(({ cellUnits }) => ({ ...plainMixture([0], [1], outputs), cellUnits }));
  return { ...formula, nets: [net], head: 'identity', mixtures, terms: [], floors: new Array(outputs).fill(null) };
}

/** The standard deviations that users see: one for each number, or one for all the classes together. */
export function deviationsOf(variances: Cells, areClasses: boolean): Float64Array[] {
  if (!areClasses) return variances.map((values) => values.map(Math.sqrt));
  return [variances[0].map((_, row) => Math.sqrt(variances.reduce((total, values) => total + values[row], 0)))];
}

/** −1 without groups. */
export const groupCellOf = (columns: readonly ColumnInfo[]): number =>
  columns.findIndex(({ type }) => type === 'group');

const mixtureOfLevel = (level: number, groups: number): number =>
  level >= 0 && level < groups ? Math.floor(level) + 1 : 0;

/** Each row's mixture: its group's, or the first. */
export function mixturesOf(columns: readonly ColumnInfo[], cells: Cells): Uint32Array {
  const cell = groupCellOf(columns);
  const groups = columns[cell]?.levels?.length;
  return groups
    ? new Uint32Array(cells[cell].map((level) => mixtureOfLevel(level, groups)))
    : new Uint32Array(cells[0].length);
}

/** Answers cells with a model, each row by its own group's mixture. */
export class Evaluator {
  readonly predictor: Predictor;
  readonly #spec: Spec;
  readonly #groupCell: number;
  #spreadPredictor: Predictor | undefined;

  constructor(spec: Spec) {
    this.#spec = spec;
    this.predictor = new Predictor(spec.formula);
    this.#groupCell = groupCellOf(spec.description.columns);
  }

  mixtureOfRow(row: Float64Array): number {
    return this.#groupCell < 0 ? 0 : mixtureOfLevel(row[this.#groupCell], this.#spec.formula.mixtures.length - 1);
  }

  /** An array for each output. */
  answers(cells: Cells, variances?: Cells): Float64Array[] {
    return this.#run(this.predictor, cells, variances);
  }

  /** An array for each numeric target, or one for all the classes. */
  spreads(cells: Cells): Float64Array[] {
    const { formula, description, spreadNet } = this.#spec;
    let deviations: Float64Array[];
    if (spreadNet) {
      const { net, offsets, lows, highs } = spreadNet;
      this.#spreadPredictor ??= new Predictor(spreadFormula(formula, net));
      deviations = this.#run(this.#spreadPredictor, cells).map((logs, output) =>
        logs.map((value) => Math.max(0, exp(clamp(value, lows[output], highs[output])) - offsets[output])),
      );
    } else {
      const variances = emptyColumns(this.predictor.outputs, cells[0].length);
      this.answers(cells, variances);
      deviations = deviationsOf(variances, !!description.labels);
    }
    const mixtureOf = mixturesOf(description.columns, cells);
    return deviations.map((values, output) =>
      values.map((value, row) => value * formula.mixtures[mixtureOf[row]].scales[output]),
    );
  }

  #run(predictor: Predictor, cells: Cells, variances?: Cells): Float64Array[] {
    const count = cells[0].length;
    const answers = emptyColumns(predictor.outputs, count);
    if (this.#groupCell < 0) {
      predictor.answerRows(cells, indices(count), 0, answers, variances);
      return answers;
    }
    const groups = new Map<number, number[]>();
    mixturesOf(this.#spec.description.columns, cells).forEach((mixture, row) => {
      if (!groups.get(mixture)?.push(row)) groups.set(mixture, [row]);
    });
    for (const [mixture, rows] of groups)
      predictor.answerRows(cells, new Uint32Array(rows), mixture, answers, variances);
    return answers;
  }
}
