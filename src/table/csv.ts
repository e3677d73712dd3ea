import type { Table } from '../data/table.js';
import type { CsvOptions } from './csv-layout.js';
import { CsvReader } from './csv-reader.js';

export type { CsvOptions };

export function parseCsv(text: string, options: CsvOptions = {}): Table {
  const reader = new CsvReader(options, { inBatches: false });
  const [table] = [...reader.write(text), ...reader.end()];
  return table;
}

/**
 * Reads CSV text that arrives in pieces, cut anywhere, into the table that `parseCsv` would give.
 *
 * @example
 * const table = await readCsv(createReadStream('houses.csv', 'utf8'));
 */
export async function readCsv(chunks: AsyncIterable<string>, options: CsvOptions = {}): Promise<Table> {
  const tables: Table[] = [];
  for await (const table of tablesOf(chunks, new CsvReader(options, { inBatches: false }))) tables.push(table);
  return tables[0];
}

/**
 * Reads CSV text of any length in constant memory, as tables of some thousands of rows. If later rows overturn
 * the way a column's numbers or dates were read, using that column in their batch throws an `ambiguous` error.
 */
export function readCsvBatches(chunks: AsyncIterable<string>, options: CsvOptions = {}): AsyncGenerator<Table> {
  return tablesOf(chunks, new CsvReader(options, { inBatches: true }));
}

async function* tablesOf(chunks: AsyncIterable<string>, reader: CsvReader): AsyncGenerator<Table> {
  for await (const chunk of chunks) yield* reader.write(chunk);
  yield* reader.end();
}
