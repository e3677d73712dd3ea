import { NonetError, quote } from '../core/error.js';
import { type Cell, type Column, placeOf, type Table } from './table.js';

const GAP = /^(|#?n\/?a|n\.a\.?|-?nan|nat|null|undefined|\?|\\n|<na>|\((null|blank)\))$/i;
const NO_MEASURE = /^(none|nil|missing|[-–—.]+)$/i;

/** A cell as trimmed text, the same in every time zone. */
export function textOf(cell: Cell): string {
  return String((cell instanceof Date ? cell.toJSON() : cell) ?? '').trim();
}

/** Whether a label or category is missing. */
export function isGap(cell: Cell): boolean {
  return typeof cell === 'number' ? Number.isNaN(cell) : GAP.test(textOf(cell));
}

/** Whether a number or date is missing. "none" and "-" can be real labels, but never a measure. */
export function isMeasureGap(cell: Cell): boolean {
  return isGap(cell) || NO_MEASURE.test(textOf(cell));
}

/** The key under which two labels are the same. */
export function labelKey(cell: Cell): string {
  // Through upper case, so that ß meets SS and ς meets σ.
  return textOf(cell).toLowerCase().toUpperCase().toLowerCase().normalize();
}

/** A cell's value under each of two rival conventions; NaN where a convention cannot read it. */
export type Readings = readonly [number, number];
export type Reader = (cell: Cell) => Readings;

/** The conventions that some cell proves, because the rival cannot read it: none, one or both. */
export function provenBy<T>(cells: Iterable<Cell>, read: Reader, conventions: readonly [T, T]): T[] {
  const proven = new Set<T>();
  for (const cell of cells) {
    const [first, second] = read(cell);
    if (Number.isNaN(first) !== Number.isNaN(second)) proven.add(conventions[Number.isNaN(first) ? 1 : 0]);
  }
  return [...proven];
}

/** How to read one kind of measure. */
export interface Measure {
  readonly read: Reader;
  /** Which reading holds, or -1 if nothing says. Asked only once a cell has two different ones. */
  readonly choose: () => number;
  /** Completes "which is not ...". */
  readonly expected: string;
  /** Completes "which ...", for a cell with two readings. */
  readonly doubt: string;
}

/** A column's numbers or dates, with NaN for gaps. */
export function measuresOf(column: Column, table: Table, { read, choose, expected, doubt }: Measure): Float64Array {
  const values = new Float64Array(column.values.length);
  let choice: number | undefined;
  const refuse = (code: 'ambiguous' | 'bad-cell', row: number, why: string): never => {
    const value = quote(textOf(column.values[row]));
    throw new NonetError(code, `column ${quote(column.name)} has ${value} at ${placeOf(table, row)}, which ${why}`);
  };
  for (let row = 0; row < values.length; row++) {
    const readings = read(column.values[row]);
    let value = readings[Number.isNaN(readings[0]) ? 1 : 0];
    if (Math.abs(readings[0] - readings[1]) > 0) {
      choice ??= choose();
      value = readings[choice] ?? refuse('ambiguous', row, doubt);
    }
    if (!Number.isFinite(value) && !isMeasureGap(column.values[row])) refuse('bad-cell', row, `is not ${expected}`);
    values[row] = value;
  }
  return values;
}
