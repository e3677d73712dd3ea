import { isGap, labelKey, textOf } from '../data/cells.js';
import { type Cell, type Column, cellsAsGiven } from '../data/table.js';
import type { Label } from '../model/spec.js';

export interface Coded {
  /** Each in its commonest spelling, and in an order that neither spelling nor the order of rows affects. */
  labels: Label[];
  counts: number[];
  /** Each row's index in `labels`, or NaN for a gap. */
  codes: Float64Array;
}

interface Tally {
  key: string;
  label: Label;
  spellingCount: number;
  count: number;
  index: number;
}

function inOrder(a: Tally, b: Tally): number {
  const [x, y] = [Number(a.key), Number(b.key)];
  if (Number.isNaN(x) !== Number.isNaN(y)) return Number.isNaN(x) ? 1 : -1;
  return x - y || (a.key < b.key ? -1 : 1);
}

/** Reads the listed rows of a column as labels. */
export function codeLabels(column: Column, rows: Uint32Array): Coded {
  const cells = cellsAsGiven(column);
  const spellings = new Map<Cell, { count: number; tally?: Tally }>();
  const spellingOf = Array.from(rows, (row) => {
    const cell = cells[row] instanceof Date ? textOf(cells[row]) : cells[row];
    let spelling = spellings.get(cell);
    if (!spelling) {
      spelling = { count: 0 };
      spellings.set(cell, spelling);
    }
    spelling.count++;
    return spelling;
  });

  const tallies = new Map<string, Tally>();
  for (const [cell, spelling] of spellings) {
    if (isGap(cell)) continue;
    const key = labelKey(cell);
    const label = typeof cell === 'boolean' || Number.isFinite(cell) ? (cell as Label) : textOf(cell);
    const tally = tallies.get(key) ?? { key, label, spellingCount: 0, count: 0, index: 0 };
    if (spelling.count > tally.spellingCount) Object.assign(tally, { label, spellingCount: spelling.count });
    tally.count += spelling.count;
    tallies.set(key, tally);
    spelling.tally = tally;
  }
  const sorted = [...tallies.values()].sort(inOrder);
  sorted.forEach((tally, index) => {
    tally.index = index;
  });
  return {
    labels: sorted.map(({ label }) => label),
    counts: sorted.map(({ count }) => count),
    codes: new Float64Array(spellingOf.map(({ tally }) => tally?.index ?? Number.NaN)),
  };
}
