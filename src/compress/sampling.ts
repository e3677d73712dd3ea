// Some of a table's rows.
import { indices, pickCells } from '../core/arrays.js';
import type { Cells } from '../core/encoder.js';
import type { Random } from '../core/random.js';

/** Views, not copies. */
export function sliceCells(cells: Cells, first: number, end?: number): Float64Array[] {
  return cells.map((values) => values.subarray(first, end));
}

/** At most `most` of the listed rows, at random. */
export function someRows(rows: Uint32Array, most: number, random: Random): Uint32Array {
  return rows.length <= most ? rows : random.shuffle(rows.slice()).subarray(0, most).sort();
}

/** The cells of at most `most` of the `listed` rows, at random. */
export function someCells(cells: Cells, most: number, random: Random, listed = indices(cells[0].length)): Cells {
  return pickCells(cells, someRows(listed, most, random));
}
