// Most of the default encoding is runs of inputs that say one thing: a column's bins are ones, a fraction and then
// zeros, and a category is a single one. So a first layer can look up a few rows of a table in place of multiplying
// by every input. The table has a row for each input and the bias, then a spare row for each run.
import { clamp, LINE } from './block';

export enum RunKind {
  /** Inputs with no pattern: an entry each. */
  Plain,
  /** Adjacent ramps, whose table rows are running sums of the weights: two entries, to interpolate between. */
  Bins,
  /** One-hot levels: one entry. The spare row serves an unknown level. */
  Levels,
}

@unmanaged
export class Run {
  kind: RunKind;
  count: i32;
  /** A float32 for each input: its value when it is off. */
  lows: usize;
  sumOfLows: f32;
}

@unmanaged
export class Plan {
  runs: usize;
  runCount: i32;
  inputs: i32;
  /** Each entry is two lines of a block: table rows, and their factors. The bias's is the first. */
  entries: i32;
  /** Scratch: a block of ordinary inputs, a table, and the units of four rows. */
  dense: usize;
  table: usize;
  rows: usize;

  run(index: i32): Run {
    return changetype<Run>(this.runs + <usize>index * offsetof<Run>());
  }
}

function storeEntry(at: usize, rows: v128, factors: v128): void {
  v128.store(at, rows);
  v128.store(at, factors, LINE);
}

function binEntries(run: Run, first: i32, inputs: usize, entry: usize, bytes: usize): void {
  const span = <usize>run.count * LINE;
  const start = f32x4.splat(-run.sumOfLows);
  const zero = f32x4.splat(0);
  const one = f32x4.splat(1);
  const last = f32x4.splat(<f32>(run.count - 1));
  const firstRow = i32x4.splat(first);
  // Adding 2²³ leaves a small whole number in the low bits.
  const shift = f32x4.splat(8388608);
  for (let at: usize = 0; at < bytes; at += 16) {
    let place = start;
    for (let line = inputs + at; line < inputs + span; line += LINE) place = f32x4.add(place, v128.load(line));
    const bin = clamp(f32x4.floor(place), zero, last);
    const along = f32x4.sub(place, bin);
    const upper = i32x4.add(firstRow, i32x4.sub(f32x4.add(bin, shift), shift));
    const hasLower = f32x4.gt(bin, zero);
    storeEntry(entry + at, i32x4.add(upper, hasLower), v128.and(f32x4.sub(one, along), hasLower));
    storeEntry(entry + 2 * LINE + at, upper, along);
  }
}

function levelEntry(run: Run, first: i32, spare: i32, inputs: usize, entry: usize, bytes: usize): void {
  const zero = f32x4.splat(0);
  const step = i32x4.splat(1);
  const span = <usize>run.count * LINE;
  for (let at: usize = 0; at < bytes; at += 16) {
    let row = i32x4.splat(spare);
    let isListed = zero;
    let isKnown = zero;
    let next = i32x4.splat(first);
    for (let line = inputs + at; line < inputs + span; line += LINE) {
      const isOn = f32x4.gt(v128.load(line), zero);
      row = v128.bitselect(next, row, isOn);
      isListed = v128.or(isListed, isOn);
      isKnown = v128.or(isKnown, v128.load(line));
      next = i32x4.add(next, step);
    }
    storeEntry(entry + at, row, v128.and(f32x4.splat(1), v128.or(isListed, f32x4.eq(isKnown, zero))));
  }
}

/** Rewrites the ordinary inputs at `plan.dense` as entries. */
export function writeEntries(plan: Plan, entry: usize, vectors: i32): void {
  const bytes = <usize>vectors * 16;
  for (let at: usize = 0; at < bytes; at += 16) storeEntry(entry + at, i32x4.splat(plan.inputs), f32x4.splat(1));
  entry += 2 * LINE;
  for (let index = 0, first = 0; index < plan.runCount; index++) {
    const run = plan.run(index);
    const inputs = plan.dense + <usize>first * LINE;
    if (run.kind === RunKind.Bins) {
      binEntries(run, first, inputs, entry, bytes);
      entry += 4 * LINE;
    } else if (run.kind === RunKind.Levels) {
      levelEntry(run, first, plan.inputs + 1 + index, inputs, entry, bytes);
      entry += 2 * LINE;
    } else {
      for (let input = 0; input < run.count; input++, entry += 2 * LINE) {
        const row = i32x4.splat(first + input);
        const line = inputs + <usize>input * LINE;
        for (let at: usize = 0; at < bytes; at += 16) storeEntry(entry + at, row, v128.load(line + at));
      }
    }
    first += run.count;
  }
}
