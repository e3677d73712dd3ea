import { quote } from '../core/error.js';
import { textOf } from '../data/cells.js';
import { type Data, openSheet } from '../data/sheet.js';
import { cellsAsGiven } from '../data/table.js';
import { AnyModel } from '../model/model.js';
import type { ColumnInfo } from '../model/spec.js';
import type { Model } from '../model/types.js';

export const MOST_NAMED_VALUES = 10;

export interface RowNotice {
  column: string;
  message: string;
}

export function rangeText({ type, range = [0, 0] }: ColumnInfo): string {
  const show = (value: number): string =>
    type === 'date'
      ? new Date(value * 86_400_000).toISOString().slice(0, 10)
      : String(Number(value.toPrecision(Number.isInteger(value) ? 15 : 6)));
  return range.map(show).join(' to ');
}

/**
 * What in new data is unlike the training rows: unseen levels, values outside the training range, and gaps.
 * The model answers such rows too, but less surely.
 */
export function review(model: Model, data: Data): RowNotice[] {
  const { spec, reader } = AnyModel.partsOf(model);
  const sheet = openSheet(data);
  const [sources, cells] = [reader.sources(sheet), reader.sheet(sheet)];
  const hadGaps = (cell: number): boolean =>
    spec.formula.encoder.some(
      (field) => field.cell === cell && field.inputs.some(([operation]) => operation === 'missing'),
    );
  const gaps = spec.description.columns.flatMap(({ name }, index) =>
    !hadGaps(index) && cells[index].includes(Number.NaN)
      ? [{ column: name, message: `Column ${quote(name)} has gaps, which training never saw.` }]
      : [],
  );
  const strangers = spec.description.columns.flatMap((info, index) => {
    const { name, range, levels, hasRare } = info;
    const notice = (text: string): RowNotice => ({ column: name, message: `Column ${quote(name)} has ${text}.` });
    const source = sources[index];
    if (range) {
      const isOutside = cells[index].some((value) => value < range[0] || value > range[1]);
      return isOutside ? [notice(`values outside its training range, ${rangeText(info)}`)] : [];
    }
    const isUnseen = (level: number): boolean => level < 0 || level >= (levels?.length ?? 0);
    if (!source || !cells[index].some(isUnseen)) return [];
    const given = cellsAsGiven(source);
    const unseen = new Set<string>();
    cells[index].forEach((level, row) => {
      if (isUnseen(level) && unseen.size < MOST_NAMED_VALUES) unseen.add(textOf(given[row]));
    });
    return [...unseen].map((value) =>
      notice(`${quote(value)}, which training ${hasRare ? 'saw rarely or never' : 'never saw'}`),
    );
  });
  return [...gaps, ...strangers];
}
