import Papa from 'papaparse';
import { argmax } from '../core/arrays.js';
import type { Cell } from '../data/table.js';

/** What a spreadsheet would run as a formula. A signed number is not one. */
const FORMULA = /^(?![-+][\d.,]+(e[-+]?\d+)?%?$)[=+\-@\t\r]/i;

export function csvLines(rows: Cell[][]): string {
  if (rows.length === 0) return '';
  // Unquoted, a lone empty cell is a blank line, which most readers skip.
  const quotes = rows[0].length === 1 && ((cell: Cell) => cell === '');
  return `${Papa.unparse(rows, { newline: '\n', escapeFormulae: FORMULA, quotes })}\n`;
}

/** A line for each of `names`, with its main cluster and its `weights` on them all. */
export function membershipsCsv(heading: string, names: readonly Cell[], weights: readonly number[][]): string {
  return csvLines([
    [heading, 'cluster', ...weights[0].map((_, cluster) => `weight_${cluster}`)],
    ...weights.map((own, index) => [names[index], argmax(own), ...own]),
  ]);
}
