// One column of some rows, which can be changed while the others stay as they are.
import type { Answerer } from '../compress/answerer.js';
import { clamp, indices, mean, pick, summarise, times } from '../core/arrays.js';
import type { Cells } from '../core/encoder.js';
import type { Random } from '../core/random.js';
import { mixturesOf } from '../model/evaluator.js';
import type { ColumnInfo, Label, Spec } from '../model/spec.js';
import { levelCounts } from '../table/fit-encoder.js';

const MOST_LEVELS = 12;
const GRID_POINTS = 17;
/** The grid leaves out this share of the rows at each end. */
const TRIMMED = 0.02;

/** A model, the rows on which its columns are changed, and the outputs to report. */
export interface Bench {
  answerer: Answerer;
  cells: Cells;
  outputs: number[];
}

/** Values are in the nets' units, where groups of any size are alike. Without scaled groups those are the user's. */
export class ColumnView {
  readonly info: ColumnInfo;
  readonly values: Float64Array;
  readonly deviation: number;
  private readonly cells: Cells;
  private readonly cell: number;
  private readonly units: [shift: number, factor: number][];

  constructor({ description: { columns }, formula }: Spec, cells: Cells, cell: number) {
    this.info = columns[cell];
    this.cells = cells;
    this.cell = cell;
    this.units = Array.from(mixturesOf(columns, cells), (group) => formula.mixtures[group].cellUnits?.[cell] ?? [0, 1]);
    this.values = cells[cell].map((value, row) => (value - this.units[row][0]) * this.units[row][1]);
    this.deviation = summarise(this.values).deviation || 0;
  }

  /** The rows, in the user's units, with this column replaced. */
  private with(values: Float64Array): Cells {
    const converted = values.map((value, row) => value / this.units[row][1] + this.units[row][0]);
    return this.cells.map((others, cell) => (cell === this.cell ? converted : others));
  }

  setTo(value: number): Cells {
    return this.with(this.values.map(() => value));
  }

  shuffled(random: Random): Cells {
    return this.with(pick(this.values, random.shuffle(indices(this.values.length))));
  }

  /** No row is moved out of the training range, where the model is flat, or further from it. */
  movedBy(step: number): Cells {
    const [low, high] = this.info.range ?? [-Infinity, Infinity];
    const moved = this.with(this.values.map((value) => value + step));
    this.cells[this.cell].forEach((value, row) => {
      moved[this.cell][row] = clamp(moved[this.cell][row], Math.min(low, value), Math.max(high, value));
    });
    return moved;
  }

  /** A category's commonest levels, a few distinct numbers, or even steps. */
  grid(): number[] {
    const { levels } = this.info;
    if (levels) {
      const counts = levelCounts(this.info, this.values);
      const commonest = [...levels.keys()].sort((a, b) => counts[b] - counts[a]).slice(0, MOST_LEVELS);
      return commonest.sort((a, b) => a - b);
    }
    const sorted = this.values.filter((value) => !Number.isNaN(value)).sort();
    const distinct = [...new Set(sorted)];
    if (distinct.length <= GRID_POINTS) return distinct;
    const skipped = Math.floor(TRIMMED * sorted.length);
    const [low, high] = [sorted[skipped], sorted[sorted.length - 1 - skipped]];
    return times(GRID_POINTS, (point) => low + ((high - low) * point) / (GRID_POINTS - 1));
  }

  /** A value of the grid as the user knows it; with scaled groups, for an average group. */
  labelOf(value: number): Label {
    const [shift, scale] = [mean(this.units.map(([own]) => own)), mean(this.units.map(([, factor]) => 1 / factor))];
    return this.info.levels?.[value] ?? shift + scale * value;
  }
}
