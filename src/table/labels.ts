import { pick } from '../core/arrays.js';
import type { Work } from '../core/work.js';
import { isGap, labelKey, textOf } from '../data/cells.js';
import { type Cell, type Column, cellsAsGiven } from '../data/table.js';
import type { Label } from '../model/spec.js';
import { sampleOf } from './sample.js';

export interface Coded {
  /** Each in its commonest spelling. Unless they are very many, neither spelling nor the order of rows affects their order. */
  labels: Label[];
  counts: number[];
  /** Each row's index in `labels`, or NaN for a gap. */
  codes: Float64Array;
}

/** Rows between pauses. */
const STINT = 2 ** 16;
/** Sorting more labels than this would hold the thread too long. */
const MOST_SORTED = 100_000;
const SAMPLE = 1_000;
const PLACE = /^([A-Z]{2}|EMEA|APAC|LATAM|Europe|Asia)$/;

/** Tells a column's gaps from its labels. Among regions or two-letter codes, "NA" is North America or Namibia. */
export function gapTestOf(cells: Column['values']): (cell: Cell) => boolean {
  if (!Array.isArray(cells) || !cells.includes('NA')) return isGap;
  const others = [...new Set(sampleOf(cells, SAMPLE, (cell) => !isGap(cell)).map(textOf))];
  const isLabel = others.filter((label) => PLACE.test(label)).length * 2 > others.length;
  return isLabel ? (cell) => cell !== 'NA' && isGap(cell) : isGap;
}

interface Tally {
  key: string;
  number: number;
  label: Label;
  spellingCount: number;
  count: number;
  index: number;
}

function inOrder(a: Tally, b: Tally): number {
  const [x, y] = [a.number, b.number];
  if (Number.isNaN(x) !== Number.isNaN(y)) return Number.isNaN(x) ? 1 : -1;
  return x - y || (a.key < b.key ? -1 : 1);
}

/** Gives each distinct spelling a number, and counts its rows. */
function numberSpellings(
  cells: ArrayLike<Cell>,
  rows: Uint32Array,
  numbers: Uint32Array,
  spellings: Map<Cell, number>,
  counts: number[],
): void {
  for (let place = 0; place < rows.length; place++) {
    const given = cells[rows[place]];
    const cell = given instanceof Date ? textOf(given) : given;
    let spelling = spellings.get(cell);
    if (spelling === undefined) {
      spelling = counts.push(0) - 1;
      spellings.set(cell, spelling);
    }
    counts[spelling]++;
    numbers[place] = spelling;
  }
}

function tallied(tallies: Map<string, Tally>, cell: Cell, count: number): Tally {
  const key = labelKey(cell);
  const label = typeof cell === 'boolean' || Number.isFinite(cell) ? (cell as Label) : textOf(cell);
  const tally = tallies.get(key) ?? { key, number: Number(key), label, spellingCount: 0, count: 0, index: 0 };
  if (count > tally.spellingCount) [tally.label, tally.spellingCount] = [label, count];
  tally.count += count;
  tallies.set(key, tally);
  return tally;
}

/** Reads the listed rows of a column as labels. */
export function* codeLabels(column: Column, rows: Uint32Array): Work<Coded> {
  const cells = cellsAsGiven(column);
  const spellings = new Map<Cell, number>();
  const spellingCounts: number[] = [];
  const codes = new Uint32Array(rows.length);
  for (let first = 0; first < rows.length; first += STINT) {
    numberSpellings(cells, rows.subarray(first, first + STINT), codes.subarray(first), spellings, spellingCounts);
    yield 0;
  }

  const isMissing = gapTestOf(cells);
  const tallies = new Map<string, Tally>();
  const tallyOf: (Tally | undefined)[] = [];
  for (const [cell, spelling] of spellings) {
    tallyOf.push(isMissing(cell) ? undefined : tallied(tallies, cell, spellingCounts[spelling]));
    if (tallyOf.length % (STINT / 8) === 0) yield 0;
  }
  const sorted = [...tallies.values()];
  if (sorted.length <= MOST_SORTED) sorted.sort(inOrder);
  sorted.forEach((tally, index) => {
    tally.index = index;
  });
  yield 0;
  const indexOf = new Float64Array(tallyOf.map((tally) => tally?.index ?? NaN));
  return {
    labels: sorted.map(({ label }) => label),
    counts: sorted.map(({ count }) => count),
    codes: pick(indexOf, codes),
  };
}
