// Made-up rows near the real ones, on which new nets can learn what an ensemble would answer.
import { clamp, summarise } from '../core/arrays.js';
import type { Cells } from '../core/encoder.js';
import { NonetError } from '../core/error.js';
import type { Random } from '../core/random.js';
import type { Work } from '../core/work.js';
import type { ColumnInfo, Description } from '../model/spec.js';
import { sliceCells } from './sampling.js';

/** Probes that are set aside to judge a compressed model. */
export const CHECK_PROBES = 2_000;
const FEWEST_ROWS = 50;
const SWAP_CHANCE = 0.1;
const JITTER_CHANCE = 0.25;
/** In standard deviations of the column. */
const JITTER = 0.2;

/** Probes stay near the rows, checks included: from a handful, nets would go wrong everywhere else and seem faithful. */
export function checkEnoughRows({ estimate }: Description, rows: number): void {
  const fewest = Math.min(FEWEST_ROWS, estimate?.rows ?? FEWEST_ROWS);
  if (rows >= fewest) return;
  throw new NonetError('bad-data', `the data has too few rows (${rows}) to compress on: give ${fewest} or more`);
}

/** The real rows, then `count` copies in which some cells come from other rows and some numbers are jittered. */
function* withCopies(columns: readonly ColumnInfo[], cells: Cells, count: number, random: Random): Work<Cells> {
  const rows = cells[0].length;
  const sources = new Uint32Array(count).map(() => random.below(rows));
  const result: Float64Array[] = [];
  for (const [column, values] of cells.entries()) {
    const { deviation, low, high } = summarise(values);
    const isJittered = columns[column].type === 'number' && values.some((value) => value > low && value < high);
    const isSwapped = columns[column].type !== 'group';
    const all = new Float64Array(rows + count);
    all.set(values);
    for (let probe = 0; probe < count; probe++) {
      // One draw decides both changes, and which row a swap takes from.
      const bits = random.seed();
      const draw = bits / 2 ** 32;
      const swaps = isSwapped && draw < SWAP_CHANCE;
      const value = values[swaps ? Math.floor((draw / SWAP_CHANCE) * rows) : sources[probe]];
      const jitters = isJittered && (bits & 255) < 256 * JITTER_CHANCE;
      all[rows + probe] = jitters ? clamp(value + JITTER * deviation * random.bell(), low, high) : value;
    }
    result.push(all);
    yield result.length / cells.length;
  }
  return result;
}

export interface Probes {
  /** The real rows, then the made-up ones. */
  probes: Cells;
  /** Further made-up rows, which no net may learn from. */
  checks: Cells;
}

export function* makeProbes(columns: readonly ColumnInfo[], cells: Cells, count: number, random: Random): Work<Probes> {
  const all = yield* withCopies(columns, cells, count + CHECK_PROBES, random);
  return { probes: sliceCells(all, 0, -CHECK_PROBES), checks: sliceCells(all, -CHECK_PROBES) };
}
