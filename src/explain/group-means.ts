// Where each group lies on the table's numeric columns, whether or not the model uses them.
import { square, sum, summarise } from '../core/arrays.js';
import { NonetError } from '../core/error.js';
import type { Work } from '../core/work.js';
import { numbersOf } from '../data/numbers.js';
import type { Sheet } from '../data/sheet.js';
import { kindOf } from '../table/kind.js';
import type { GroupMeans } from './types.js';

const MOST_COLUMNS = 16;

/** A column that the model does not read may hold anything, and must not stop the report. */
function numbersIfAny(sheet: Sheet, name: string): Float64Array | undefined {
  try {
    const column = sheet.column(name);
    return kindOf(column) === 'number' ? numbersOf(column, sheet.table) : undefined;
  } catch (error) {
    if (error instanceof NonetError) return undefined;
    throw error;
  }
}

/** The columns that best tell the groups apart, such as a longitude, come first. `owners` has each row's group. */
export function* groupMeansOf(sheet: Sheet, names: string[], owners: Int32Array, groups: number): Work<GroupMeans[]> {
  const columns: (GroupMeans & { between: number })[] = [];
  for (const [index, name] of names.entries()) {
    yield index / names.length;
    const values = numbersIfAny(sheet, name)?.map((value, row) => (owners[row] < 0 ? Number.NaN : value));
    const overall = summarise(values ?? []);
    if (!values || !(overall.deviation > 0)) continue;
    const [totals, counts] = [new Float64Array(groups), new Float64Array(groups)];
    values.forEach((value, row) => {
      if (Number.isNaN(value)) return;
      totals[owners[row]] += value;
      counts[owners[row]]++;
    });
    const means = Array.from(totals, (total, group) => (counts[group] ? total / counts[group] : null));
    const squares = means.map(
      (value, group) => counts[group] * square(((value ?? 0) - overall.mean) / overall.deviation),
    );
    columns.push({ name, means, between: Math.round((1000 * sum(squares)) / overall.count) });
  }
  return columns
    .sort((a, b) => b.between - a.between)
    .slice(0, MOST_COLUMNS)
    .map(({ name, means }) => ({ name, means }));
}
