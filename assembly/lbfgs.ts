// Limited-memory BFGS by the two-loop recursion.
import { Search, startSearch } from './line-search';
import { combine, dot } from './vector';

export const LBFGS_MEMORY: i32 = 10;

function moveOf(search: Search, index: i32): usize {
  return search.arrays + <usize>(3 + 2 * (index % LBFGS_MEMORY)) * search.bytes;
}

function scalarsOf(search: Search, index: i32): usize {
  return search.scalars + <usize>(index % LBFGS_MEMORY) * 16;
}

/** Keeps the last move and its change of gradient. A move without positive curvature restarts the memory. */
function remember(search: Search): void {
  const bytes = search.bytes;
  const move = moveOf(search, search.remembered);
  combine(move, 1, search.weights, -1, search.startWeights, bytes);
  combine(move + bytes, 1, search.gradient, -1, search.startGradient, bytes);
  const curvature = dot(move, move + bytes, bytes);
  store<f64>(scalarsOf(search, search.remembered), curvature);
  search.remembered = curvature > 1e-30 ? search.remembered + 1 : 0;
}

/** Starts a line search from the current weights, or returns false if no direction leads down. */
export function lbfgsIteration(search: Search, loss: f64): bool {
  const bytes = search.bytes;
  const direction = search.direction;
  if (search.iterations) remember(search);
  const newest = search.remembered - 1;
  const oldest = max(0, search.remembered - LBFGS_MEMORY);
  combine(direction, -1, search.gradient, 0, search.gradient, bytes);
  for (let index = newest; index >= oldest; index--) {
    const move = moveOf(search, index);
    const alpha = dot(move, direction, bytes) / load<f64>(scalarsOf(search, index));
    store<f64>(scalarsOf(search, index), alpha, 8);
    combine(direction, 1, direction, -alpha, move + bytes, bytes);
  }
  if (newest >= 0) {
    const change = moveOf(search, newest) + bytes;
    combine(direction, load<f64>(scalarsOf(search, newest)) / dot(change, change, bytes), direction, 0, change, bytes);
  }
  for (let index = oldest; index <= newest; index++) {
    const move = moveOf(search, index);
    const beta = dot(move + bytes, direction, bytes) / load<f64>(scalarsOf(search, index));
    combine(direction, 1, direction, load<f64>(scalarsOf(search, index), 8) - beta, move, bytes);
  }
  const slope = dot(search.gradient, direction, bytes);
  if (!(slope < 0 && slope > -Infinity)) return false;
  startSearch(search, loss, slope, newest >= 0 ? 1 : 1 / (1 + sqrt(-slope)), 0.9);
  return true;
}
