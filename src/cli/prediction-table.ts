// The columns that `nonet predict` writes for one batch of rows.
import { argmax, times } from '../core/arrays.js';
import { NonetError, quote } from '../core/error.js';
import { openSheet } from '../data/sheet.js';
import { type Cell, cellsAsGiven, type Table } from '../data/table.js';
import { mixturesOf } from '../model/evaluator.js';
import { intervalsAt } from '../model/interval.js';
import { AnyModel } from '../model/model.js';
import type { Model } from '../model/types.js';

export interface PredictOptions {
  keep?: readonly string[];
  interval?: number;
  probabilities?: boolean;
  spread?: boolean;
}

type Output = [name: string, values: ArrayLike<Cell>];

/** The header, then a row for each of the table's. The model's answers may be `known` already. */
export function predictionRows(model: Model, table: Table, options: PredictOptions, known?: Float64Array[]): Cell[][] {
  const { spec, reader, evaluator } = AnyModel.partsOf(model);
  const { labels, targets, columns } = spec.description;
  if (options.probabilities && !labels)
    throw new NonetError('bad-option', '--probabilities needs a classifier; for numbers use --interval');
  if (options.interval && labels)
    throw new NonetError('bad-option', '--interval needs a model of numbers; for classes use --probabilities');
  const sheet = openSheet(table);
  const cells = reader.sheet(sheet);
  const answers = known ?? evaluator.answers(cells);
  const spreads = options.spread ? evaluator.spreads(cells) : [];
  const around = options.interval ? intervalsAt(spec, options.interval) : undefined;
  const mixtureOf = mixturesOf(columns, cells);

  const outputs = (options.keep ?? []).map((name): Output => {
    const column = sheet.column(name);
    return [column.name, Array.from<Cell, Cell>(cellsAsGiven(column), (cell) => (Number.isNaN(cell) ? '' : cell))];
  });
  targets.forEach((target, output) => {
    const named = (part: string): string => (targets.length > 1 ? `${target}_${part}` : part);
    const likeliest = (row: number): Cell => labels?.[argmax(answers.map((values) => values[row]))];
    outputs.push([named('prediction'), labels ? times(table.rows, likeliest) : answers[output]]);
    if (around) {
      const intervals = times(table.rows, (row) => around(answers[output][row], output, mixtureOf[row]));
      outputs.push([named('low'), intervals.map(({ low }) => low)], [named('high'), intervals.map(({ high }) => high)]);
    }
    if (options.spread) outputs.push([named('spread'), spreads[output]]);
  });
  if (options.probabilities)
    outputs.push(...answers.map((values, output): Output => [`probability_${labels?.[output]}`, values]));
  const header = outputs.map(([name]) => name);
  const repeated = header.find((name, place) => header.indexOf(name) < place);
  if (repeated) throw new NonetError('bad-option', `--keep would give two columns named ${quote(repeated)}`);
  return [header, ...times(table.rows, (row) => outputs.map(([, values]) => values[row]))];
}
