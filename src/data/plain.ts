// The spellings that `nonet/runtime` reads: those that no other cell of their column can give another meaning.
import { NonetError } from '../core/error.js';
import { type Spellings, valuesOf } from './cells.js';
import { areNumbers, readNumber } from './numbers.js';
import type { Cell, Column, Table } from './table.js';

export const DAY = 86_400_000;
const ADVICE = "use load from 'nonet'";
const ISO =
  /^([1-9]\d{3}-\d\d-(\d\d))(?:[T ]([01]\d|2[0-3])(:[0-5]\d(?::[0-5]\d(?:\.\d{3})?)?)(Z|[-+][01]\d:[0-5]\d)?)?$/;

/** The days since 1970 of a Date or of ISO 8601 text, which is in UTC unless it says otherwise. NaN for other cells. */
export function plainDays(cell: Cell): number {
  if (cell instanceof Date) return +cell / DAY;
  const parts = typeof cell === 'string' && ISO.exec(cell);
  if (!parts) return NaN;
  const [, date, day, hour = '00', rest = ':00', zone = 'Z'] = parts;
  // Engines may roll 30 February over into March.
  if (+day > 28 && new Date(date).getUTCDate() !== +day) return NaN;
  return Date.parse(`${date}T${hour}${rest}${zone}`) / DAY;
}

/** Reads a program's own values. It refuses a decimal comma, and any date that is not ISO 8601. */
export const PLAIN_SPELLINGS: Spellings = {
  cellsOf: plainCellsOf,
  measuresOf(column, table, areDates) {
    const cells = plainCellsOf(column, table);
    if (areDates) return valuesOf(column, table, cells, plainDays, `an ISO date: ${ADVICE}`);
    if (areNumbers(cells)) return cells;
    return valuesOf(column, table, cells, (cell) => readNumber(cell)[0], `a plain number: ${ADVICE}`);
  },
};

/** What a CSV file's cells mean depends on the rest of the file. */
function plainCellsOf({ values }: Column, { source }: Table): Column['values'] {
  if (source) throw new NonetError('bad-data', `data is a table from parseCsv: ${ADVICE}`);
  return values;
}
