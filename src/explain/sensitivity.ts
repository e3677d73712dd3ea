// The mean slope of the answer along one column.
import { mean } from '../core/arrays.js';
import type { Work } from '../core/work.js';
import { mixturesOf } from '../model/evaluator.js';
import type { Label } from '../model/spec.js';
import { type Bench, ColumnView } from './column-view.js';
import type { Sensitivity } from './types.js';

/** Half the width of a central difference, in standard deviations of the column. */
const STEP = 0.005;

/** With a `contrast`, the change from its first level to its second. */
export function* sensitivityOf(
  { answerer, cells, outputs }: Bench,
  cell: number,
  contrast?: Label[],
): Work<Sensitivity> {
  const { spec } = answerer;
  const view = new ColumnView(spec, cells, cell);
  const [below, above] =
    contrast?.map((level) => view.setTo(view.info.levels?.indexOf(level) ?? 0)) ??
    [-STEP, STEP].map((step) => view.movedBy(step * view.deviation));
  const [low, high] = [yield* answerer.answers(below), yield* answerer.answers(above)];
  const mixtures = Array.from(mixturesOf(spec.description.columns, cells), (index) => spec.formula.mixtures[index]);
  // A gap cannot be moved, so its row is left out.
  const rows = [...mixtures.keys()].filter((row) => contrast || above[cell][row] > below[cell][row]);
  const slopeAt = (output: number, row: number): number =>
    (high[output][row] - low[output][row]) / (contrast ? 1 : above[cell][row] - below[cell][row]);
  // Two equally common levels are two standard deviations apart.
  const deviationAt = (row: number): number =>
    contrast ? 0.5 : view.deviation / (mixtures[row].cellUnits?.[cell][1] ?? 1);
  const effectAt = (output: number, row: number): number =>
    (slopeAt(output, row) * deviationAt(row)) / mixtures[row].scales[output];
  const [slopes, effects] = [slopeAt, effectAt].map((at) =>
    outputs.map((output) => mean(rows.map((row) => at(output, row))) || 0),
  );
  return { slopes, effects };
}
