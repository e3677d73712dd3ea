import { isGap, isMeasureGap, isRead, labelKey, textOf } from '../data/cells.js';
import { readDate } from '../data/dates.js';
import { readNumber } from '../data/numbers.js';
import type { Cell, Column } from '../data/table.js';
import { sampleOf } from './sample.js';

export type Kind = 'number' | 'date' | 'text' | 'empty';

const SAMPLE = 4_000;
/** More distinct numbers than this are a measure, not the levels of a category. */
const MOST_LEVELS = 20;

/** What one cell that is not a gap looks like. */
export function kindOfCell(cell: Cell): Exclude<Kind, 'empty'> {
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
export function kindOf({ values, typed }: Column): Kind {
  if (values instanceof Float64Array) {
    if (!values.every(Number.isNaN)) return 'number';
    return typed?.hasWordGaps ? 'text' : 'empty';
  }
  const cells: Record<Exclude<Kind, 'empty'>, Cell[]> = { number: [], date: [], text: [] };
  const sample = sampleOf(values, SAMPLE, (cell) => !isMeasureGap(cell));
  if (sample.length === 0) return values.every(isGap) ? 'empty' : 'text';
  for (const cell of sample) cells[kindOfCell(cell)].push(cell);
  if (shareUnit(cells.text)) return 'number';
  const [kind, rival] =
    cells.date.length > cells.number.length ? (['date', 'number'] as const) : (['number', 'date'] as const);
  return areStrays([...cells.text, ...cells[rival]], cells[kind]) ? kind : 'text';
}
