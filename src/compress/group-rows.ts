import { indicesWhere } from '../core/arrays.js';
import type { Cells } from '../core/encoder.js';
import { NonetError } from '../core/error.js';
import { numbersInNetUnits } from '../methods/units.js';
import type { Spec } from '../model/spec.js';
import { pickCells } from './sampling.js';

/** Rows with a group and a target, in the nets' units. */
export interface GroupRows {
  cells: Cells;
  /** For each target its numbers, or the index of each row's class. */
  truth: Cells;
  /** Each row's group, from 0. */
  groupOf: Uint32Array;
  /** For each group. */
  hasRows: Uint8Array;
}

/** The rows that have a target and a known group. `cells` are in the nets' units already. */
export function groupRowsOf(
  { formula, description }: Spec,
  cells: Cells,
  truth: Cells,
  mixtureOf: Uint32Array,
): GroupRows {
  const { labels } = description;
  const isKnown = (row: number): boolean =>
    truth.every((values) => (labels ? values[row] >= 0 : !Number.isNaN(values[row])));
  const rows = indicesWhere(mixtureOf.length, (row) => mixtureOf[row] > 0 && isKnown(row));
  if (rows.length === 0)
    throw new NonetError('bad-data', "the data has no row with a target and one of the model's groups");
  const targets = labels ? truth : numbersInNetUnits(truth, formula.mixtures, mixtureOf);
  const kept = (columns: Cells): Cells => (rows.length === mixtureOf.length ? columns : pickCells(columns, rows));
  const groupOf = rows.map((row) => mixtureOf[row] - 1);
  const hasRows = new Uint8Array(formula.mixtures.length - 1);
  for (let row = 0; row < groupOf.length; row++) hasRows[groupOf[row]] = 1;
  return { cells: kept(cells), truth: kept(targets), groupOf, hasRows };
}
