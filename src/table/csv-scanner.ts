import { NonetError } from '../core/error.js';
import { checkLimit, LIMITS } from '../core/limits.js';

const LF = 10;
const CR = 13;
const QUOTE = 34;

/** A place in a file. */
export interface Position {
  readonly offset: number;
  readonly line: number;
}

/** What `String.trim` removes, but for line ends. */
function isSpace(code: number): boolean {
  if (code > 32) return code >= 160 && /\s/.test(String.fromCharCode(code));
  return code === 32 || code === 9 || code === 11 || code === 12;
}

/**
 * Walks the rows of a CSV text (RFC 4180, with any mix of line ends and with spaces around quotes).
 * It marks where each cell is and makes no strings, so that numbers can be read in place.
 */
export class Scanner {
  readonly text: string;
  /** Where the current row's cells start and end, without quotes and outer spaces. */
  readonly starts = new Int32Array(LIMITS.columns);
  readonly ends = new Int32Array(LIMITS.columns);
  /** The line on which the current row starts. */
  line = 0;
  /** How many cells the current row has. */
  count = 0;
  /** The same, without the empty cells at its end. */
  width = 0;

  private readonly quoted = new Uint8Array(LIMITS.columns);
  private readonly separator: number;
  private offset: number;
  private nextLine: number;

  constructor(text: string, separator: string, from: Position) {
    this.text = text;
    this.separator = separator.charCodeAt(0);
    this.offset = from.offset;
    this.nextLine = from.line;
  }

  /** Where the next row starts. */
  get position(): Position {
    return { offset: this.offset, line: this.nextLine };
  }

  /** Moves to the next row that is not empty, if there is one. */
  next(): boolean {
    while (this.offset < this.text.length) {
      this.scanRow();
      if (this.width > LIMITS.columns) checkLimit('columns', this.width);
      if (this.width > 0) return true;
    }
    return false;
  }

  cell(index: number): string {
    if (index >= this.width) return '';
    const text = this.text.slice(this.starts[index], this.ends[index]);
    return this.quoted[index] && /["\r\n]/.test(text)
      ? text.replaceAll('""', '"').replace(/\r\n?/g, '\n').trim()
      : text;
  }

  private scanRow(): void {
    const { text, separator } = this;
    let at = this.offset;
    let count = 0;
    this.width = 0;
    this.line = this.nextLine;
    do {
      let start = at;
      let end = at;
      let code = 0;
      while (end < text.length) {
        code = text.charCodeAt(end);
        if (code === separator || code === LF || code === CR || code === QUOTE) break;
        end++;
      }
      while (start < end && isSpace(text.charCodeAt(start))) start++;
      const closing = code === QUOTE && start === end ? this.closingQuote(start, count) : -1;
      if (closing >= 0) {
        end = closing;
        at = this.skipSpaces(closing + 1);
        start++;
        while (start < end && isSpace(text.charCodeAt(start))) start++;
      } else {
        if (code === QUOTE) while (!this.endsCell(end)) end++;
        at = end;
      }
      while (end > start && isSpace(text.charCodeAt(end - 1))) end--;
      if (count < LIMITS.columns) {
        this.starts[count] = start;
        this.ends[count] = end;
        this.quoted[count] = closing >= 0 ? 1 : 0;
      }
      count++;
      if (end > start) this.width = count;
    } while (at++ < text.length && text.charCodeAt(at - 1) === separator);
    this.count = count;
    this.offset = text.startsWith('\r\n', at - 1) ? at + 1 : at;
    this.nextLine++;
  }

  private endsCell(at: number): boolean {
    if (at >= this.text.length) return true;
    const code = this.text.charCodeAt(at);
    return code === this.separator || code === LF || code === CR;
  }

  private skipSpaces(from: number): number {
    let at = from;
    while (!this.endsCell(at) && isSpace(this.text.charCodeAt(at))) at++;
    return at;
  }

  /** Where a quoted cell closes, or -1 if its quotes are only part of its text, as in `"Big" Joe`. */
  private closingQuote(opening: number, column: number): number {
    const { text } = this;
    const line = this.nextLine;
    let spansCells = false;
    for (let at = opening + 1; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code !== QUOTE) {
        spansCells ||= this.endsCell(at);
        if (code === LF || (code === CR && text.charCodeAt(at + 1) !== LF)) this.nextLine++;
      } else if (text[at + 1] === '"') at++;
      else if (this.endsCell(this.skipSpaces(at + 1))) return at;
      else if (spansCells) break;
      else return -1;
    }
    throw new NonetError(
      'bad-csv',
      `the quote that opens column ${column + 1} on line ${line} is not closed at the end of its cell; a quote inside a quoted cell is written twice`,
    );
  }
}
