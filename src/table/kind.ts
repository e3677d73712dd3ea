import { isGap, isMeasureGap, isRead, labelKey, textOf } from '../data/cells.js';
import { readDate } from '../data/dates.js';
import { readNumber } from '../data/numbers.js';
import { type Cell, type Column, cellsAsGiven } from '../data/table.js';
import { sampleOf } from './sample.js';

export type Kind = 'number' | 'date' | 'text';

const SAMPLE = 4_000;
/** More distinct numbers than this are a measure, not the levels of a category. */
const MOST_LEVELS = 20;

/** What one cell that is not a gap looks like. */
export function kindOfCell(cell: Cell): Kind {
  if (isRead(readNumber(cell))) return 'number';
  return isRead(readDate(cell)) ? 'date' : 'text';
}

/** Whether the words among some numbers or dates are mistakes, rather than the sign of a category. */
function areStrays(words: readonly Cell[], measures: readonly Cell[]): boolean {
  if (words.length >= measures.length) return false;
  if (words.length <= 1) return true;
  const share = words.length / (words.length + measures.length);
  const [distinctWords, levels] = [words, measures].map((cells) => new Set(cells.map(labelKey)).size);
  // Many numbers beside "unknown" are a measure; beside many different words they are codes.
  if (levels > MOST_LEVELS) return share <= 0.1 || distinctWords <= 5;
  const allRepeat = levels * 2 <= measures.length && distinctWords * 2 <= words.length;
  return share <= (allRepeat ? 0.02 : 0.2);
}

/** Whether cells such as "39.1 mm" are many numbers with one unit, which would make a useless category. */
function shareUnit(words: readonly Cell[]): boolean {
  const units = new Set(words.map((word) => /^-?\d[\d.,]*\s?([\p{L}°][\p{L}/²³]*)$/u.exec(textOf(word))?.[1]));
  return units.size === 1 && !units.has(undefined) && new Set(words).size > MOST_LEVELS;
}

/** What a column holds. Stray words do not change the answer, so that reading the column names them. */
export function kindOf(column: Column): Kind | 'empty' {
  if (column.values instanceof Float64Array && !column.values.every(Number.isNaN)) return 'number';
  const values = cellsAsGiven(column);
  const cells: Record<Kind, Cell[]> = { number: [], date: [], text: [] };
  const sample = sampleOf<Cell>(values, SAMPLE, (cell) => !isMeasureGap(cell));
  if (sample.length === 0) return values.every(isGap) ? 'empty' : 'text';
  for (const cell of sample) cells[kindOfCell(cell)].push(cell);
  if (shareUnit(cells.text)) return 'number';
  const [kind, rival] =
    cells.date.length > cells.number.length ? (['date', 'number'] as const) : (['number', 'date'] as const);
  return areStrays([...cells.text, ...cells[rival]], cells[kind]) ? kind : 'text';
}

export function areWhole(numbers: Float64Array): boolean {
  return numbers.every((value) => Number.isInteger(value) || Number.isNaN(value));
}

/** Whether a column's numbers are codes such as 007: all whole, and some spelt as `padded` says. */
export function areCodes(column: Column, numbers: Float64Array, padded: RegExp): boolean {
  if (column.values instanceof Float64Array && !column.typed?.hasPadding) return false;
  return areWhole(numbers) && cellsAsGiven(column).some((cell: Cell) => padded.test(textOf(cell)));
}
