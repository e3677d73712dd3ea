// A CSV file as rows to train on and rows to test on.
import { indicesWhere } from '../core/arrays.js';
import { Random } from '../core/random.js';
import { finish } from '../core/work.js';
import { soleOf } from '../data/cells.js';
import { openSheet } from '../data/sheet.js';
import { NonetError, parseCsv, type Table } from '../index.js';
import { crossValidation } from '../methods/resample.js';
import { type Dataset, readDataset } from '../table/dataset.js';
import { readTruth, rowsWithTargets } from '../table/targets.js';

/** Parsing holds the page, for about as long as a reader will wait at this size. */
const MOST_BYTES = 10e6;
/** One of them is the test rows. */
const FOLDS = 5;
/** Its multiples fall evenly, and follow no pattern that the rows may have. */
const GOLDEN_RATIO = 0.6180339887498949;

export interface Source {
  training: Table;
  test: Table;
}

export async function textOf(file: File): Promise<string> {
  if (file.size > MOST_BYTES)
    throw new NonetError('too-large', `this page takes up to ${MOST_BYTES / 1e6} MB: use nonet train for larger files`);
  const bytes = await file.arrayBuffer().catch(() => {
    throw new NonetError('file', 'this cannot be read as a file');
  });
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch {
    throw new NonetError('bad-csv', 'this is not UTF-8 text: save it as "CSV UTF-8"');
  }
}

export function tableOf(text: string): Table {
  const table = parseCsv(text);
  if (table.columns.length < 2 || table.rows < 20)
    throw new NonetError('bad-data', 'this page needs a table of two or more columns and twenty or more rows');
  return table;
}

/** Rows that training would hold out together, such as one customer's, are tested on together. */
function testRowsOf(table: Table, dataset: Dataset): Uint32Array {
  if (!dataset.holdOut) return indicesWhere(table.rows, (row) => (row * GOLDEN_RATIO) % 1 < 1 / FOLDS);
  const folds = Math.min(FOLDS, new Set(dataset.holdOut.keys).size);
  const rows = rowsWithTargets(readTruth(openSheet(table), dataset));
  return crossValidation(dataset, folds, new Random(1))[0].heldOut.map((index) => rows[index]);
}

/** Runs one pass over the file once the page has had its turn. */
async function afterPause<T>(pass: () => T): Promise<T> {
  await new Promise((resolve) => setTimeout(resolve));
  return pass();
}

/** Each part is the file with the other's rows blanked, so that messages name the file's own lines. */
export async function split(text: string, target: string): Promise<Source> {
  const table = await afterPause(() => tableOf(text));
  const dataset = await afterPause(() => finish(readDataset(openSheet(table), { target })));
  const testRows = new Set(testRowsOf(table, dataset));
  // Either part may lack the cells that settled how the file is spelt.
  const dateOrder = soleOf([...new Set(dataset.columns.flatMap((column) => column.dateOrder ?? []))]);
  const { lines: starts = [], decimal } = table.source ?? {};
  const lines = text.split(/\r\n?|\n/);
  const part = (isTest: boolean): Table => {
    const kept = [...lines];
    for (let row = 0; row < table.rows; row++) {
      if (testRows.has(row) !== isTest)
        kept.fill('', starts[row] - 1, row + 1 < table.rows ? starts[row + 1] - 1 : undefined);
    }
    return parseCsv(kept.join('\n'), { decimal, dateOrder });
  };
  return { training: await afterPause(() => part(false)), test: await afterPause(() => part(true)) };
}
