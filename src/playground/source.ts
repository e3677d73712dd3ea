// A CSV file as rows to train on and rows to test on.
import { NonetError, parseCsv, type Table } from '../index.js';

/** Parsing holds the page, for about as long as a reader will wait at this size. */
const MOST_BYTES = 10e6;
const TEST_SHARE = 0.2;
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

/** Each part is the file with the other's rows blanked, so that messages name the file's own lines. */
export async function split(text: string): Promise<Source> {
  const { rows, columns, source } = parseCsv(text);
  if (!source || columns.length < 2 || rows < 20)
    throw new NonetError('bad-data', 'this page needs a table of two or more columns and twenty or more rows');
  const lines = text.split(/\r\n?|\n/);
  const part = async (isTest: boolean): Promise<Table> => {
    // Lets the page breathe between passes over the text.
    await new Promise((resolve) => setTimeout(resolve));
    const kept = [...lines];
    for (let row = 0; row < rows; row++) {
      if ((row * GOLDEN_RATIO) % 1 < TEST_SHARE === isTest) continue;
      kept.fill('', source.lines[row] - 1, row + 1 < rows ? source.lines[row + 1] - 1 : undefined);
    }
    return parseCsv(kept.join('\n'), { decimal: source.decimal });
  };
  return { training: await part(false), test: await part(true) };
}
