// New nets learn only where they are shown rows, so a small or one-sided table is filled out from what the model knows.
import { clamp } from '../core/arrays.js';
import type { Cells, Field } from '../core/encoder.js';
import type { Random } from '../core/random.js';
import type { ColumnInfo, Spec } from '../model/spec.js';

const FEWEST_ROWS = 500;

/** Any level, or a number from one of the column's bins, which held equal shares of the training rows. */
function drawCell({ levels, hasRare, range }: ColumnInfo, fields: Field[], random: Random): number {
  if (levels) return random.below(levels.length + Number(!!hasRare));
  const bins = fields.flatMap(({ inputs }) => inputs).filter(([operation]) => operation !== 'squash');
  if (!range || bins.length === 0) return 0;
  const [{ origin, scale }] = fields;
  const [operation, offset, slope, ...ends] = bins[random.below(bins.length)];
  const [low, high] = ends.map((end) => clamp(origin + (offset + end / slope) / scale, ...range));
  return operation === 'missing' ? Number.NaN : low + (high - low) * random.uniform();
}

/** `cells`, and if they are fewer than the rows that the model was scored on, made-up rows for some of the rest. */
export function withStandInRows({ description, formula }: Spec, cells: Cells, random: Random): Cells {
  const rows = cells[0].length;
  const count = Math.min((description.estimate?.rows ?? 0) - rows, Math.max(FEWEST_ROWS, rows >> 1));
  if (count <= 0) return cells;
  return cells.map((values, cell) => {
    const fields = formula.encoder.filter((field) => field.cell === cell && !field.period);
    return new Float64Array(rows + count).map(
      (_, row) => values[row] ?? drawCell(description.columns[cell], fields, random),
    );
  });
}
