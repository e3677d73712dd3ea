// A first layer by table look-up, with lanes over units. The units must be a multiple of 16.
import { LINE, mulAdd } from './block';
import { Plan } from './lookup-plan';
import { foldGradient, tabulate } from './lookup-table';
import { Layer } from './net';
import { storeTransposed } from './transpose';

/** Copies four vectors, `fromStep` apart, to four that are `toStep` apart, with rows and lanes exchanged. */
function transpose(from: usize, fromStep: usize, to: usize, toStep: usize, floor: v128): void {
  const a = f32x4.pmax(v128.load(from), floor);
  const b = f32x4.pmax(v128.load(from + fromStep), floor);
  const c = f32x4.pmax(v128.load(from + 2 * fromStep), floor);
  const d = f32x4.pmax(v128.load(from + 3 * fromStep), floor);
  inline.always(storeTransposed(a, b, c, d, to, toStep));
}

/** One row's sums for 16 units, or for 32 if `isWide`. */
function gather(isWide: bool, table: usize, pitch: usize, entry: usize, end: usize, out: usize): void {
  let s0 = f32x4.splat(0);
  let s1 = s0;
  let s2 = s0;
  let s3 = s0;
  let s4 = s0;
  let s5 = s0;
  let s6 = s0;
  let s7 = s0;
  do {
    const row = table + load<usize>(entry) * pitch;
    const factor = v128.load32_splat(entry, LINE);
    s0 = mulAdd(s0, factor, v128.load(row));
    s1 = mulAdd(s1, factor, v128.load(row, 16));
    s2 = mulAdd(s2, factor, v128.load(row, 32));
    s3 = mulAdd(s3, factor, v128.load(row, 48));
    if (isWide) {
      // Never true. The branch keeps V8 from loading all eight vectors first, which would spill the sums.
      if (row === 0) break;
      s4 = mulAdd(s4, factor, v128.load(row, 64));
      s5 = mulAdd(s5, factor, v128.load(row, 80));
      s6 = mulAdd(s6, factor, v128.load(row, 96));
      s7 = mulAdd(s7, factor, v128.load(row, 112));
    }
    entry += 2 * LINE;
  } while (entry < end);
  v128.store(out, s0);
  v128.store(out, s1, 16);
  v128.store(out, s2, 32);
  v128.store(out, s3, 48);
  if (!isWide) return;
  v128.store(out, s4, 64);
  v128.store(out, s5, 80);
  v128.store(out, s6, 96);
  v128.store(out, s7, 112);
}

/** Adds one row's `deltas`, times each entry's factor, to the entry's table row. */
function scatter(isWide: bool, table: usize, pitch: usize, entry: usize, end: usize, deltas: usize): void {
  const d0 = v128.load(deltas);
  const d1 = v128.load(deltas, 16);
  const d2 = v128.load(deltas, 32);
  const d3 = v128.load(deltas, 48);
  const d4 = isWide ? v128.load(deltas, 64) : d0;
  const d5 = isWide ? v128.load(deltas, 80) : d0;
  const d6 = isWide ? v128.load(deltas, 96) : d0;
  const d7 = isWide ? v128.load(deltas, 112) : d0;
  do {
    const row = table + load<usize>(entry) * pitch;
    const factor = v128.load32_splat(entry, LINE);
    v128.store(row, mulAdd(v128.load(row), factor, d0));
    v128.store(row, mulAdd(v128.load(row, 16), factor, d1), 16);
    v128.store(row, mulAdd(v128.load(row, 32), factor, d2), 32);
    v128.store(row, mulAdd(v128.load(row, 48), factor, d3), 48);
    if (isWide) {
      v128.store(row, mulAdd(v128.load(row, 64), factor, d4), 64);
      v128.store(row, mulAdd(v128.load(row, 80), factor, d5), 80);
      v128.store(row, mulAdd(v128.load(row, 96), factor, d6), 96);
      v128.store(row, mulAdd(v128.load(row, 112), factor, d7), 112);
    }
    entry += 2 * LINE;
  } while (entry < end);
}

/** As `layerProduct`, for a block of entries. */
export function lookUp(plan: Plan, layer: Layer, entries: usize, out: usize, vectors: i32, floor: f32): void {
  const pitch = <usize>layer.units * 4;
  const end = entries + <usize>plan.entries * 2 * LINE;
  const table = plan.table;
  const rows = plan.rows;
  const low = f32x4.splat(floor);
  tabulate(plan, layer.weights, pitch);
  for (let vector: usize = 0; vector < <usize>vectors * 16; vector += 16) {
    for (let lane: usize = 0; lane < 4; lane++) {
      const entry = entries + vector + lane * 4;
      const sums = rows + lane * pitch;
      let at: usize = 0;
      for (; at + 128 <= pitch; at += 128) inline.always(gather(true, table + at, pitch, entry, end, sums + at));
      if (at < pitch) inline.always(gather(false, table + at, pitch, entry, end, sums + at));
    }
    for (let at: usize = 0; at < pitch; at += 16) {
      inline.always(transpose(rows + at, pitch, out + vector + (at >> 2) * LINE, LINE, low));
    }
  }
}

/** As `addDots` of the ordinary inputs with the `deltas`. */
export function addLookedUpGradient(
  plan: Plan,
  layer: Layer,
  entries: usize,
  deltas: usize,
  vectors: i32,
  gradient: usize,
): void {
  const pitch = <usize>layer.units * 4;
  const end = entries + <usize>plan.entries * 2 * LINE;
  const table = plan.table;
  const rows = plan.rows;
  const low = f32x4.splat(-Infinity);
  memory.fill(table, 0, <usize>(plan.inputs + 1 + plan.runCount) * pitch);
  for (let vector: usize = 0; vector < <usize>vectors * 16; vector += 16) {
    for (let at: usize = 0; at < pitch; at += 16) {
      inline.always(transpose(deltas + vector + (at >> 2) * LINE, LINE, rows + at, pitch, low));
    }
    for (let lane: usize = 0; lane < 4; lane++) {
      const entry = entries + vector + lane * 4;
      const own = rows + lane * pitch;
      let at: usize = 0;
      for (; at + 128 <= pitch; at += 128) inline.always(scatter(true, table + at, pitch, entry, end, own + at));
      if (at < pitch) inline.always(scatter(false, table + at, pitch, entry, end, own + at));
    }
  }
  foldGradient(plan, gradient, pitch);
}
