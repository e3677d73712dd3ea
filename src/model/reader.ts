import { daysOf } from '../data/dates.js';
import { numbersOf } from '../data/numbers.js';
import { cellsAsGiven } from '../data/table.js';
import { BaseReader } from './base-reader.js';
import type { ColumnInfo } from './spec.js';

/** Reads every spelling of a number or date. */
export class Reader extends BaseReader {
  constructor(columns: readonly ColumnInfo[]) {
    super(columns, {
      cellsOf: cellsAsGiven,
      measuresOf: (column, table, areDates, order) =>
        areDates ? daysOf(column, table, order) : numbersOf(column, table),
    });
  }
}
