// Polak and Ribière's conjugate gradient, restarted whenever it would not lead down.
import { Search, startSearch } from './line-search';
import { combine, dot } from './vector';

/** Starts a line search from the current weights, or returns false if no direction leads down. */
export function conjugateIteration(search: Search, loss: f64): bool {
  const bytes = search.bytes;
  const gradient = search.gradient;
  const squared = dot(gradient, gradient, bytes);
  if (!(squared > 0 && squared < Infinity)) return false;
  let beta: f64 = 0;
  let slope = -squared;
  if (search.iterations) {
    const before = search.startGradient;
    beta = (squared - dot(gradient, before, bytes)) / dot(before, before, bytes);
    const conjugateSlope = beta * dot(gradient, search.direction, bytes) - squared;
    if (beta > 0 && conjugateSlope < 0) slope = conjugateSlope;
    else beta = 0;
  }
  combine(search.direction, beta, search.direction, -1, gradient, bytes);
  const step = search.iterations ? search.step * min(10, search.startSlope / slope) : 1 / (1 + sqrt(squared));
  startSearch(search, loss, slope, step, 0.2);
  return true;
}
