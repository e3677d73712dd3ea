// One table in each of its forms, and what results are checked against. Runs in Node and in a page.
import { type ColumnInfo, type Data, evaluate, load, type MatrixData, type Model, parseCsv, type Table } from 'nonet';
import Papa from 'papaparse';

export type Form = 'table' | 'objects' | 'matrix';
type Row = Record<string, number | string | null>;

const DAY_MS = 86_400_000;
const CHECKED_CHARACTERS = 100_000;

export const headerOf = (text: string): string[] => text.slice(0, text.indexOf('\n')).split(',');

export function rolesOf(text: string): { target: string; group?: string } {
  return headerOf(text).includes('group') ? { target: 'y', group: 'group' } : { target: 'y' };
}

/** Whether it does far better than any constant guess on the table's first rows. */
export function hasLearned(model: Model, text: string): boolean {
  const scores = evaluate(model, parseCsv(text.slice(0, text.lastIndexOf('\n', CHECKED_CHARACTERS))));
  return 'r2' in scores ? scores.r2 > 0.6 : scores.error < 0.4;
}

export function numberOf(cell: Row[string], { type, levels }: ColumnInfo): number {
  if (cell === null) return Number.NaN;
  if (levels) return levels.indexOf(cell);
  return type === 'date' ? Date.parse(`${cell}`) / DAY_MS : Number(cell);
}

/** Nothing is parsed or loaded until it is asked for, so that a first call finds its code cold. */
export class Given {
  readonly text: string;
  /** The default model's answer to each row. */
  readonly answers: string[];

  constructor(
    csv: Uint8Array,
    readonly modelFile: Uint8Array,
    answers: Uint8Array,
  ) {
    this.text = new TextDecoder().decode(csv);
    this.answers = new TextDecoder().decode(answers).split('\n');
  }

  model(): Model {
    return load(this.modelFile);
  }

  objects(preview = 0): Row[] {
    return Papa.parse<Row>(this.text, { header: true, dynamicTyping: true, skipEmptyLines: true, preview }).data;
  }

  matrix(): MatrixData {
    const rows = this.objects();
    const { columns } = this.model().info;
    const data = Float32Array.from(rows.flatMap((row) => columns.map((column) => numberOf(row[column.name], column))));
    return { x: { data, rows: rows.length, columns: columns.length }, y: rows.map(({ y }) => Number(y)) };
  }

  data(form: Form): Data {
    return form === 'table' ? parseCsv(this.text) : this[form]();
  }

  /** Whether a table has every row, and the cells of the last. */
  isTable({ rows, columns }: Table): boolean {
    const cells = this.text
      .slice(this.text.lastIndexOf('\n', this.text.length - 2))
      .trim()
      .split(',');
    const isKept = (cell: string, column: number) =>
      [cell, Number.parseFloat(cell)].includes(columns[column].values[rows - 1] as string | number);
    return rows === this.answers.length && cells.every(isKept);
  }

  /** Numbers may differ a little, as a matrix rounds its cells to float32. */
  areAnswers(found: ArrayLike<unknown>, count?: number): boolean {
    const expected = this.answers.slice(0, count);
    const agrees = (answer: string, row: number) =>
      found[row] === answer || Math.abs(Number(found[row]) - Number(answer)) < 1e-3;
    return found.length === expected.length && expected.every(agrees);
  }

  /** Whether a model answers the first rows as the default one does. */
  isModel(model: Model): boolean {
    return this.areAnswers(model.predictMany(this.objects(100)), 100);
  }
}
