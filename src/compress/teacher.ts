// What an ensemble answers on given cells, in its nets' own units.
import { indices, pick } from '../core/arrays.js';
import type { Cells } from '../core/encoder.js';
import type { Formula } from '../core/formula.js';
import { type Matrix, rowOf, zeros } from '../core/matrix.js';
import type { Net } from '../core/net.js';
import { Predictor } from '../core/predictor.js';
import type { Random } from '../core/random.js';
import type { Work } from '../core/work.js';
import { bareFormula, deviationsOf, emptyColumns } from '../model/evaluator.js';
import type { Run } from '../run/run.js';
import { type Reply, replyTo } from '../run/task.js';

export interface Answers {
  means: Float64Array[];
  /** As `model.spread` gives them. */
  deviations: Float64Array[];
}

function asAnswers({ head }: Formula, { means, variances }: Reply): Answers {
  return { means, deviations: deviationsOf(variances, head !== 'identity') };
}

export function* answersOf(formula: Formula, nets: Net[], shares: number[], cells: Cells): Work<Answers> {
  return asAnswers(formula, yield* replyTo({ formula: bareFormula(formula, nets, shares), cells }));
}

/** The same answers, from all the run's threads. */
export async function askNets(
  formula: Formula,
  nets: Net[],
  shares: number[],
  cells: Cells,
  run: Run,
): Promise<Answers> {
  return asAnswers(formula, await run.ask({ formula: bareFormula(formula, nets, shares), cells }));
}

/** Columns of answers as one row of outputs, and back. */
export function asRow(answers: Cells): Float32Array {
  const row = new Float32Array(answers.length * answers[0].length);
  answers.forEach((values, output) => {
    row.set(values, output * values.length);
  });
  return row;
}

export function asColumns(row: Float32Array, outputs: number): Float64Array[] {
  const length = row.length / outputs;
  return Array.from(
    { length: outputs },
    (_, output) => new Float64Array(row.subarray(output * length, (output + 1) * length)),
  );
}

/** A row for each net, with all its answers. */
export function* outputsOf(formula: Formula, nets: readonly Net[], cells: Cells): Work<Matrix> {
  const bare = bareFormula(formula, [...nets], []);
  const mixtures = nets.map((_, net) => ({ ...bare.mixtures[0], nets: [net], shares: [1] }));
  const predictor = new Predictor({ ...bare, mixtures });
  const rows = indices(cells[0].length);
  const answers = emptyColumns(predictor.outputs, rows.length);
  const outputs = zeros(nets.length, rows.length * predictor.outputs);
  for (let net = 0; net < nets.length; net++) {
    predictor.answerRows(cells, rows, net, answers);
    rowOf(outputs, net).set(asRow(answers));
    yield net / nets.length;
  }
  return outputs;
}

/** At most `most` of the listed rows, at random. */
export function someRows(rows: Uint32Array, most: number, random: Random): Uint32Array {
  return rows.length <= most ? rows : random.shuffle(rows.slice()).subarray(0, most).sort();
}

export function pickCells(cells: Cells, rows: Uint32Array): Cells {
  return cells.map((values) => pick(values, rows));
}
