/** Stores four vectors with rows and lanes exchanged, `step` bytes apart. */
export function storeTransposed(a: v128, b: v128, c: v128, d: v128, to: usize, step: usize): void {
  const front = f32x4.shuffle(a, b, 0, 4, 1, 5);
  const back = f32x4.shuffle(a, b, 2, 6, 3, 7);
  const lowerFront = f32x4.shuffle(c, d, 0, 4, 1, 5);
  const lowerBack = f32x4.shuffle(c, d, 2, 6, 3, 7);
  v128.store(to, f64x2.shuffle(front, lowerFront, 0, 2));
  v128.store(to + step, f64x2.shuffle(front, lowerFront, 1, 3));
  v128.store(to + 2 * step, f64x2.shuffle(back, lowerBack, 0, 2));
  v128.store(to + 3 * step, f64x2.shuffle(back, lowerBack, 1, 3));
}
