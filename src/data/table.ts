/** One value of a table. `null`, `undefined`, NaN and empty text are gaps. */
export type Cell = number | string | boolean | Date | null | undefined;

export type DateOrder = 'dmy' | 'mdy';

/** A column keeps its cells as they were given; what they mean is decided only when it is used. */
export interface Column {
  readonly name: string;
  readonly values: Float64Array | readonly Cell[];
}

/** What a CSV file says about how its cells are to be read. */
export interface CsvSource {
  /** The line on which each row starts, from 1. */
  readonly lines: Uint32Array;
  readonly decimal?: '.' | ',';
  readonly dateOrder?: DateOrder;
}

/** Rows of data, stored by column. */
export interface Table {
  readonly rows: number;
  readonly columns: readonly Column[];
  readonly source?: CsvSource;
}

/** Where a row is, in the words of a message. */
export function placeOf(table: Table, row: number): string {
  return table.source ? `line ${table.source.lines[row]}` : `row ${row + 1}`;
}
