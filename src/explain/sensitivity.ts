// The mean slope of the answer along one column.
import { Answerer } from '../compress/answerer.js';
import { mean } from '../core/arrays.js';
import type { Cells } from '../core/encoder.js';
import type { Work } from '../core/work.js';
import { mixturesOf } from '../model/evaluator.js';
import type { Label } from '../model/spec.js';
import { ColumnView } from './column-view.js';
import type { Subject } from './narrowing.js';
import type { Sensitivity } from './types.js';

/** With a `contrast`, the change from its first level to its second. */
export function* sensitivityOf(
  { spec, cells }: Subject,
  cell: number,
  outputs: number[],
  contrast?: Label[],
): Work<Sensitivity> {
  const view = new ColumnView(spec, cells, cell);
  const atLevel = (level: Label): Cells => view.setTo(view.info.levels?.indexOf(level) ?? 0);
  const [below, above] = contrast?.map(atLevel) ?? [view.stepped(-1), view.stepped(1)];
  const answerer = new Answerer(spec);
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
