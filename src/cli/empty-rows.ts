// Tables leave out a file's empty rows, but answers that are pasted beside the file must keep their places.
import type { Table } from '../data/table.js';

/** Inside a quoted cell, such a line cannot be the last: that has an odd number of quotes. */
const isEmpty = (line: string): boolean => !/[^\s,;|"]/.test(line) && line.split('"').length % 2 === 1;

export class EmptyRows {
  readonly #separator: string;
  /** The empty lines just above a line: how many, and how many of them have cells, as ",," has. */
  readonly #above = new Map<number, { lines: number; withCells: number }>();
  #lastRowLine = 0;

  constructor(separator = ',') {
    this.#separator = separator;
  }

  /** Passes a file's text on, and notes its empty lines. */
  async *watch(chunks: AsyncIterable<string>): AsyncGenerator<string> {
    let [unfinished, next] = ['', 1];
    for await (const chunk of chunks) {
      // A CR at the very end may be half of a CRLF.
      const lines = (unfinished + chunk).replaceAll(this.#separator, ',').split(/\r\n|\n|\r(?!$)/);
      unfinished = lines.pop() ?? '';
      for (const line of lines) {
        if (isEmpty(line)) this.#note(next, /[\S\t]/.test(line));
        next++;
      }
      yield chunk;
    }
  }

  /** How many empty rows stand above each row of the file's next batch. A blank line is one only in a single column. */
  countsIn({ columns, source }: Table): number[] {
    const counts = Array.from(source?.lines ?? [], (line) => {
      const count = this.#above.get(line)?.[columns.length === 1 ? 'lines' : 'withCells'] ?? 0;
      const between = line - this.#lastRowLine - 1;
      this.#lastRowLine = line;
      return Math.min(count, between);
    });
    for (const line of this.#above.keys()) if (line <= this.#lastRowLine) this.#above.delete(line);
    return counts;
  }

  #note(line: number, hasCells: boolean): void {
    const { lines = 0, withCells = 0 } = this.#above.get(line) ?? {};
    this.#above.delete(line);
    this.#above.set(line + 1, { lines: lines + 1, withCells: withCells + Number(hasCells) });
  }
}
