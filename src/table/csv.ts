import { NonetError, quote } from '../core/error.js';
import { checkLimit } from '../core/limits.js';
import { provenBy } from '../data/cells.js';
import { DECIMAL_MARKS, readNumber } from '../data/numbers.js';
import { type Column, type DateOrder, placeOf, type Table } from '../data/table.js';
import { ColumnBuilder } from './csv-columns.js';
import { type Layout, layoutOf, type Row, usualCount } from './csv-layout.js';
import { Scanner } from './csv-scanner.js';
import { kindOfCell, sampleOf } from './kind.js';

export interface CsvOptions {
  /** One character. Left out, it is found among comma, semicolon, tab and pipe. */
  separator?: string;
  /** The decimal mark of numbers such as 1,234, where their column does not show it. */
  decimal?: '.' | ',';
  /** Whether 3/4/2020 has the day or the month first. */
  dateOrder?: DateOrder;
}

/**
 * Reads CSV text into a table. Cells are kept as they were typed, and judged only when their column is used.
 *
 * @example
 * const table = parseCsv(await readFile('houses.csv', 'utf8'));
 */
export function parseCsv(text: string, options: CsvOptions = {}): Table {
  checkLimit('bytes of CSV', text.length);
  const layout = layoutOf(text, options.separator, options.decimal);
  const scanBody = (): Scanner => new Scanner(text, layout.separator, layout.header.next);
  const { rows, width } = measure(scanBody(), layout);
  const names = namesOf(layout.header, width);

  const lines = new Uint32Array(rows);
  const builders = names.map((_, index) => new ColumnBuilder(index, rows));
  for (let row = 0, scanner = scanBody(); scanner.next(); row++) {
    lines[row] = scanner.line;
    for (const builder of builders) builder.add(scanner, row);
  }

  const decimal = options.decimal ?? decimalOf(builders) ?? (layout.separator === ',' ? '.' : undefined);
  for (const builder of builders) {
    const inDoubt = builder.doubtsDot && !builder.provesDot && decimal !== '.';
    if (inDoubt && builder.values instanceof Float64Array) builder.becomeText(rows);
  }
  addMissingText(scanBody(), builders);

  const columns = builders
    .map(({ values }, index) => ({ name: names[index], values }))
    .filter(({ values }, index) => layout.header.cells[index] || !isEmpty(values));
  const table = { rows, columns, source: { lines, decimal, dateOrder: options.dateOrder } };
  refuseTotals(table);
  return table;
}

/** Counts rows and columns before any memory is taken for them, and refuses ragged rows. */
function measure(scanner: Scanner, { header, body }: Layout): { rows: number; width: number } {
  const named = header.cells.length;
  // Empty cells may pad every row, but on one row alone they are the sign of cells pushed to the right.
  const longest = Math.max(header.count, usualCount(body));
  let rows = 0;
  let width = named;
  while (scanner.next()) {
    if (scanner.count < named || scanner.count > longest || scanner.width > header.count) {
      throw raggedRow(scanner, header, rows === 0);
    }
    width = Math.max(width, scanner.width);
    rows++;
  }
  checkLimit('rows', rows);
  checkLimit('cells', rows * width);
  return { rows, width };
}

function raggedRow({ line, count }: Scanner, header: Row, isFirst: boolean): NonetError {
  const expected = count < header.count ? header.cells.length : header.count;
  const fixes: string[] = [];
  if (count > expected) fixes.push('put quotes around a cell that holds the separator');
  if (isFirst) fixes.push(`delete line ${header.line} if it is a title`);
  if (expected === 1) fixes.push('set decimal (--decimal) to "," for one column of decimal commas');
  else if (isFirst) fixes.push('set separator (--separator)');
  const fault = `line ${line} has ${count} ${count === 1 ? 'cell' : 'cells'}, but the header on line ${header.line} has ${expected}`;
  return new NonetError('bad-csv', fixes.length > 0 ? `${fault}: ${fixes.join(', or ')}` : fault);
}

function namesOf(header: Row, width: number): string[] {
  const places = new Map<string, number>();
  for (let place = 1; place <= width; place++) {
    const name = header.cells[place - 1] || `column ${place}`;
    if (places.has(name)) {
      const which = `columns ${places.get(name)} and ${place} of the header on line ${header.line}`;
      throw new NonetError('bad-csv', `${which} are both named ${quote(name)}`);
    }
    places.set(name, place);
  }
  return [...places.keys()];
}

/** The decimal mark on which the file's columns of numbers agree, if they show one. */
function decimalOf(builders: readonly ColumnBuilder[]): CsvOptions['decimal'] {
  const marks = new Set(
    builders.flatMap(({ values, provesDot }): CsvOptions['decimal'][] => {
      if (values instanceof Float64Array) return provesDot ? ['.'] : [];
      const sample = sampleOf(values);
      // A list such as "1,2" among words says nothing about numbers.
      const isNumeric = sample.every((cell) => kindOfCell(cell) === 'number');
      return isNumeric ? [...provenBy(sample, readNumber, DECIMAL_MARKS), ...(provesDot ? ['.' as const] : [])] : [];
    }),
  );
  return marks.size === 1 ? [...marks][0] : undefined;
}

/** Goes back for the first cells of the columns that turned out to be text. */
function addMissingText(scanner: Scanner, builders: readonly ColumnBuilder[]): void {
  const late = builders.filter((builder) => builder.textMissing > 0);
  const rows = Math.max(0, ...late.map((builder) => builder.textMissing));
  for (let row = 0; row < rows && scanner.next(); row++) {
    for (const builder of late) if (row < builder.textMissing) builder.addText(scanner, row);
  }
}

/** A spreadsheet's last row of sums would pass for one huge example. */
function refuseTotals(table: Table): void {
  const last = table.rows - 1;
  const saysTotal = ({ values }: Column): boolean => /^((grand )?totals?|sum):?$/i.test(String(values[last]));
  const addsUp = ({ values }: Column): boolean =>
    DECIMAL_MARKS.some((_, reading) => {
      let sum = 0;
      for (let row = 0; row < last; row++) sum += readNumber(values[row])[reading] || 0;
      return Math.abs(readNumber(values[last])[reading] - sum) < Math.abs(sum) / 1000;
    });
  if (last > 2 && table.columns.some(saysTotal) && table.columns.some(addsUp)) {
    throw new NonetError('bad-csv', `${placeOf(table, last)} holds the totals of the rows above it: delete it`);
  }
}

function isEmpty(values: Float64Array | string[]): boolean {
  return values instanceof Float64Array && values.every(Number.isNaN);
}
