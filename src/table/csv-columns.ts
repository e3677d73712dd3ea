import { isGap } from '../data/cells.js';
import type { Scanner } from './csv-scanner.js';

const MINUS = 45;
const DOT = 46;
const ZERO = 48;
const POWERS_OF_TEN = Array.from({ length: 16 }, (_, power) => Number(`1e${power}`));
/** A column with more distinct texts than this has too few repeats to be worth sharing. */
const MOST_SHARED = 2_000;

/** Gathers one column: as numbers while they lose nothing of what was typed, and from then on as text. */
export class ColumnBuilder {
  /** How many of the first rows still have to be given to `addText`. */
  textMissing = 0;
  /** Whether some number has a dot that can only be a decimal mark. */
  provesDot = false;
  /** Whether some number, such as 1.234, has a dot that could separate thousands. */
  doubtsDot = false;
  values: Float64Array | string[];

  private readonly index: number;
  private readonly shared = new Map<string, string>();

  constructor(index: number, rows: number) {
    this.index = index;
    this.values = new Float64Array(rows);
  }

  add(scanner: Scanner, row: number): void {
    if (this.values instanceof Float64Array) {
      const value = this.plainNumber(scanner);
      if (value !== undefined) {
        this.values[row] = value;
        return;
      }
      this.becomeText(row);
    }
    this.addText(scanner, row);
  }

  becomeText(rowsSoFar: number): void {
    this.values = new Array<string>(this.values.length);
    this.textMissing = rowsSoFar;
  }

  addText(scanner: Scanner, row: number): void {
    let text = scanner.cell(this.index);
    if (this.shared.size < MOST_SHARED) {
      const earlier = this.shared.get(text);
      if (earlier === undefined) this.shared.set(text, text);
      else text = earlier;
    }
    this.values[row] = text;
  }

  /** The cell's number if `String` would print it so, NaN for a gap, or else nothing. */
  private plainNumber(scanner: Scanner): number | undefined {
    if (this.index >= scanner.width) return NaN;
    const { text } = scanner;
    const start = scanner.starts[this.index];
    const end = scanner.ends[this.index];
    const negative = text.charCodeAt(start) === MINUS;
    const first = negative ? start + 1 : start;
    let digits = 0;
    let dot = end;
    let at = first;
    for (; at < end; at++) {
      const code = text.charCodeAt(at);
      if (code >= ZERO && code <= ZERO + 9) digits = digits * 10 + (code - ZERO);
      else if (code === DOT && dot === end) dot = at;
      else break;
    }
    const decimals = dot < end ? end - dot - 1 : 0;
    const leadingZero = text.charCodeAt(first) === ZERO;

    // Up to 15 digits and their power of ten are exact, so one division rounds correctly (Clinger, 1990).
    let value = at === end && end - first <= 15 ? digits / POWERS_OF_TEN[decimals] : NaN;
    const padded =
      (leadingZero && dot > first + 1) || (dot < end && (decimals === 0 || text.charCodeAt(end - 1) === ZERO));
    if (dot > first && !padded && (value >= 1e-6 || (value === 0 && !negative))) {
      if (negative) value = -value;
    } else {
      const cell = scanner.cell(this.index);
      value = Number(cell);
      if (!Number.isFinite(value) || String(value) !== cell) return isGap(cell) ? NaN : undefined;
    }
    if (at === end && decimals === 3 && dot - first <= 3 && !leadingZero) this.doubtsDot = true;
    else if (dot < end) this.provesDot = true;
    return value;
  }
}
