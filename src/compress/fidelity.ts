import { mean, square, sum } from '../core/arrays.js';
import type { Cells } from '../core/encoder.js';
import type { Compression, Spec } from '../model/spec.js';
import type { Answers } from './teacher.js';

/** How far `answers` are from the ensemble's. `scales` turn the nets' units into the user's. */
export function fidelityOf(
  { formula, description }: Spec,
  ensemble: Answers,
  answers: Cells,
  scales: readonly number[],
): Compression {
  const squares = answers.map((values, output) =>
    mean(values.map((value, row) => square(value - ensemble.means[output][row]))),
  );
  const variance = sum(ensemble.deviations.map((values) => mean(values.map(square))));
  const earlier = description.compression;
  return {
    fromNets: earlier?.fromNets ?? formula.nets.length,
    fromParameters: earlier?.fromParameters ?? sum(formula.nets.map((net) => net.weights.length)),
    gap: variance > 0 ? sum(squares) / variance : undefined,
    difference: mean(squares.map((value, output) => Math.sqrt(value) * scales[output])),
  };
}
