import { mulAdd } from './block';

const ADAM = memory.data<f32>([0.9, 0.99, 1e-7, 1e-30]);

/**
 * One step of Adam (0.9, 0.99, 1e-8), which also clears the gradient. The weights are followed by their gradient and
 * two moments, `bytes` each. The caller folds the bias correction into `rate`.
 * The moments are decayed sums, not means: their factors 0.1 and √0.01 cancel, but for making ε ten times as large.
 */
export function adamStep(weights: usize, bytes: usize, rate: f32): void {
  const keepSum = v128.load32_splat(ADAM, 0);
  const keepSquares = v128.load32_splat(ADAM, 4);
  const epsilon = v128.load32_splat(ADAM, 8);
  const tiny = v128.load32_splat(ADAM, 12);
  const step = f32x4.splat(-rate);
  const zero = f32x4.splat(0);
  let at = weights;
  do {
    const gradient = v128.load(at + bytes);
    // `tiny` keeps the moments of a dead unit from decaying into denormals, which are slow and stick.
    const sum = mulAdd(f32x4.add(tiny, gradient), keepSum, v128.load(at + 2 * bytes));
    const squares = mulAdd(mulAdd(tiny, gradient, gradient), keepSquares, v128.load(at + 3 * bytes));
    v128.store(at, mulAdd(v128.load(at), step, f32x4.div(sum, f32x4.add(f32x4.sqrt(squares), epsilon))));
    v128.store(at + bytes, zero);
    v128.store(at + 2 * bytes, sum);
    v128.store(at + 3 * bytes, squares);
    at += 16;
  } while (at < weights + bytes);
}
