// Flat float32 arrays whose size in `bytes` is a multiple of 16.
import { mulAdd, sumLanes, vectorsFor } from './block';

export function paddedBytes(count: i32): usize {
  return <usize>vectorsFor(count) * 16;
}

export function dot(a: usize, b: usize, bytes: usize): f64 {
  let sum = f32x4.splat(0);
  for (let at: usize = 0; at < bytes; at += 16) sum = mulAdd(sum, v128.load(a + at), v128.load(b + at));
  return sumLanes(sum);
}

/** out = aFactor × a + bFactor × b. `out` may be either. */
export function combine(out: usize, aFactor: f64, a: usize, bFactor: f64, b: usize, bytes: usize): void {
  const s = f32x4.splat(<f32>aFactor);
  const t = f32x4.splat(<f32>bFactor);
  for (let at: usize = 0; at < bytes; at += 16) {
    v128.store(out + at, mulAdd(f32x4.mul(s, v128.load(a + at)), t, v128.load(b + at)));
  }
}
