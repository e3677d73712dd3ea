// A layer for one row, with lanes over units. Its sums have the same order, and so the same bits, as product.ts.
// Lanes past the last unit read the next weights and are never used.
import { mulAdd } from './block';
import { Layer } from './net';

/** `width` (1, 2 or 4) vectors of units. */
function tile(width: i32, weights: usize, pitch: usize, inputs: i32, input: usize, out: usize, floor: v128): void {
  const biases = weights + <usize>inputs * pitch;
  let s0 = v128.load(biases);
  let s1 = width > 1 ? v128.load(biases, 16) : s0;
  let s2 = width > 2 ? v128.load(biases, 32) : s0;
  let s3 = width > 2 ? v128.load(biases, 48) : s0;
  do {
    const x = v128.load32_splat(input);
    s0 = mulAdd(s0, v128.load(weights), x);
    if (width > 1) s1 = mulAdd(s1, v128.load(weights, 16), x);
    if (width > 2) {
      s2 = mulAdd(s2, v128.load(weights, 32), x);
      s3 = mulAdd(s3, v128.load(weights, 48), x);
    }
    input += 4;
    weights += pitch;
  } while (weights !== biases);
  v128.store(out, f32x4.pmax(s0, floor));
  if (width > 1) v128.store(out, f32x4.pmax(s1, floor), 16);
  if (width > 2) {
    v128.store(out, f32x4.pmax(s2, floor), 32);
    v128.store(out, f32x4.pmax(s3, floor), 48);
  }
}

/** Writes the units, rounded up to a multiple of 16, as consecutive floats. */
export function rowProduct(layer: Layer, input: usize, out: usize, floor: f32): void {
  const pitch = <usize>layer.units * 4;
  const inputs = layer.inputs;
  const low = f32x4.splat(floor);
  for (let at: usize = 0; at < pitch; at += 64) {
    const weights = layer.weights + at;
    if (pitch - at > 32) inline.always(tile(4, weights, pitch, inputs, input, out + at, low));
    else if (pitch - at > 16) inline.always(tile(2, weights, pitch, inputs, input, out + at, low));
    else inline.always(tile(1, weights, pitch, inputs, input, out + at, low));
  }
}
