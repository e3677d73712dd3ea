import { mulAdd } from './block';

const ADAM = memory.data<f32>([0.9, 0.1, 0.99, 0.01, 1e-8, 1e-30]);

/**
 * One step of Adam (0.9, 0.99, 1e-8), which also clears the gradient. The weights are followed by their gradient and
 * two moments, `bytes` each. The caller folds the bias correction into `rate`.
 */
export function adamStep(weights: usize, bytes: usize, rate: f32): void {
  const keepMean = v128.load32_splat(ADAM, 0);
  const takeMean = v128.load32_splat(ADAM, 4);
  const keepSquare = v128.load32_splat(ADAM, 8);
  const takeSquare = v128.load32_splat(ADAM, 12);
  const epsilon = v128.load32_splat(ADAM, 16);
  const tiny = v128.load32_splat(ADAM, 20);
  const step = f32x4.splat(-rate);
  const zero = f32x4.splat(0);
  for (let at = weights; at < weights + bytes; at += 16) {
    const gradient = v128.load(at + bytes);
    // `tiny` keeps the moments of a dead unit from decaying into denormals, which are slow and stick.
    const mean = mulAdd(mulAdd(tiny, takeMean, gradient), keepMean, v128.load(at + 2 * bytes));
    const fresh = mulAdd(tiny, takeSquare, f32x4.mul(gradient, gradient));
    const square = mulAdd(fresh, keepSquare, v128.load(at + 3 * bytes));
    v128.store(at, mulAdd(v128.load(at), step, f32x4.div(mean, f32x4.add(f32x4.sqrt(square), epsilon))));
    v128.store(at + bytes, zero);
    v128.store(at + 2 * bytes, mean);
    v128.store(at + 3 * bytes, square);
  }
}
