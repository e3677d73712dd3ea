// From a first layer's weights to its table, and from the table's gradient back to theirs.
// Both work on 16 units at a time, and `pitch` is the bytes in a row of either.
import { mulAdd } from './block';
import { Plan, RunKind } from './lookup-plan';

function store4(at: usize, a: v128, b: v128, c: v128, d: v128): void {
  v128.store(at, a);
  v128.store(at, b, 16);
  v128.store(at, c, 32);
  v128.store(at, d, 48);
}

function add4(at: usize, a: v128, b: v128, c: v128, d: v128): void {
  v128.store(at, f32x4.add(v128.load(at), a));
  v128.store(at, f32x4.add(v128.load(at, 16), b), 16);
  v128.store(at, f32x4.add(v128.load(at, 32), c), 32);
  v128.store(at, f32x4.add(v128.load(at, 48), d), 48);
}

/** Fills a run's rows. What its inputs add while they are off goes to the `bias`, and its negative to the `spare`. */
function tabulateRun(
  isBins: bool,
  weights: usize,
  row: usize,
  pitch: usize,
  lows: usize,
  end: usize,
  bias: usize,
  spare: usize,
): void {
  const zero = f32x4.splat(0);
  let s0 = zero;
  let s1 = zero;
  let s2 = zero;
  let s3 = zero;
  let t0 = zero;
  let t1 = zero;
  let t2 = zero;
  let t3 = zero;
  for (; lows < end; lows += 4, weights += pitch, row += pitch) {
    const low = v128.load32_splat(lows);
    const w0 = v128.load(weights);
    const w1 = v128.load(weights, 16);
    const w2 = v128.load(weights, 32);
    const w3 = v128.load(weights, 48);
    s0 = isBins ? f32x4.add(s0, w0) : w0;
    s1 = isBins ? f32x4.add(s1, w1) : w1;
    s2 = isBins ? f32x4.add(s2, w2) : w2;
    s3 = isBins ? f32x4.add(s3, w3) : w3;
    t0 = mulAdd(t0, low, w0);
    t1 = mulAdd(t1, low, w1);
    t2 = mulAdd(t2, low, w2);
    t3 = mulAdd(t3, low, w3);
    inline.always(store4(row, s0, s1, s2, s3));
  }
  inline.always(add4(bias, t0, t1, t2, t3));
  inline.always(store4(spare, f32x4.neg(t0), f32x4.neg(t1), f32x4.neg(t2), f32x4.neg(t3)));
}

export function tabulate(plan: Plan, weights: usize, pitch: usize): void {
  const biasRow = <usize>plan.inputs * pitch;
  for (let column: usize = 0; column < pitch; column += 64) {
    let from = weights + column;
    let row = plan.table + column;
    const bias = row + biasRow;
    const biases = from + biasRow;
    inline.always(store4(bias, v128.load(biases), v128.load(biases, 16), v128.load(biases, 32), v128.load(biases, 48)));
    for (let index = 0, spare = bias + pitch; index < plan.runCount; index++, spare += pitch) {
      const run = plan.run(index);
      const lows = run.lows;
      const end = lows + <usize>run.count * 4;
      if (run.kind === RunKind.Bins) inline.always(tabulateRun(true, from, row, pitch, lows, end, bias, spare));
      else inline.always(tabulateRun(false, from, row, pitch, lows, end, bias, spare));
      from += <usize>run.count * pitch;
      row += <usize>run.count * pitch;
    }
  }
}

/** `gradient`, `row` and `end` start just past the run, which is walked backward. */
function foldRun(
  isBins: bool,
  gradient: usize,
  row: usize,
  pitch: usize,
  lows: usize,
  end: usize,
  bias: usize,
  spare: usize,
): void {
  const t0 = f32x4.sub(v128.load(bias), v128.load(spare));
  const t1 = f32x4.sub(v128.load(bias, 16), v128.load(spare, 16));
  const t2 = f32x4.sub(v128.load(bias, 32), v128.load(spare, 32));
  const t3 = f32x4.sub(v128.load(bias, 48), v128.load(spare, 48));
  let s0 = f32x4.splat(0);
  let s1 = s0;
  let s2 = s0;
  let s3 = s0;
  while (end > lows) {
    end -= 4;
    row -= pitch;
    gradient -= pitch;
    const low = v128.load32_splat(end);
    s0 = isBins ? f32x4.add(s0, v128.load(row)) : v128.load(row);
    s1 = isBins ? f32x4.add(s1, v128.load(row, 16)) : v128.load(row, 16);
    s2 = isBins ? f32x4.add(s2, v128.load(row, 32)) : v128.load(row, 32);
    s3 = isBins ? f32x4.add(s3, v128.load(row, 48)) : v128.load(row, 48);
    inline.always(add4(gradient, mulAdd(s0, low, t0), mulAdd(s1, low, t1), mulAdd(s2, low, t2), mulAdd(s3, low, t3)));
  }
}

/** The table holds its own gradient. This adds the weights' to `gradient`. */
export function foldGradient(plan: Plan, gradient: usize, pitch: usize): void {
  const biasRow = <usize>plan.inputs * pitch;
  for (let column: usize = 0; column < pitch; column += 64) {
    let to = gradient + column;
    let row = plan.table + column;
    const bias = row + biasRow;
    inline.always(add4(to + biasRow, v128.load(bias), v128.load(bias, 16), v128.load(bias, 32), v128.load(bias, 48)));
    for (let index = 0, spare = bias + pitch; index < plan.runCount; index++, spare += pitch) {
      const run = plan.run(index);
      const lows = run.lows;
      const end = lows + <usize>run.count * 4;
      to += <usize>run.count * pitch;
      row += <usize>run.count * pitch;
      if (run.kind === RunKind.Bins) inline.always(foldRun(true, to, row, pitch, lows, end, bias, spare));
      else inline.always(foldRun(false, to, row, pitch, lows, end, bias, spare));
    }
  }
}
