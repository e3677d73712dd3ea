import { mean, square, sum } from '../core/arrays.js';
import type { Cells } from '../core/encoder.js';
import { plainMixture } from '../core/formula.js';
import { BLOCK_ROWS } from '../core/heap.js';
import { parameterCount } from '../core/net.js';
import type { Work } from '../core/work.js';
import { Evaluator, emptyColumns } from '../model/evaluator.js';
import type { Compression, Spec } from '../model/spec.js';

/** Probes that are set aside to judge a compressed model. */
export const CHECK_PROBES = 2_000;

/** The nets alone, taking and giving their own units. */
function bareEvaluator(spec: Spec): Evaluator {
  const { formula } = spec;
  const mixtures = formula.mixtures.map(({ nets, shares }) => plainMixture(nets, shares, formula.floors.length));
  const floors = formula.floors.map(() => (spec.description.labels ? 0 : null));
  return new Evaluator({ ...spec, formula: { ...formula, mixtures, terms: [], floors } });
}

/** What `compute` gives for all the `cells`, a few rows at a time. */
function* inPieces(cells: Cells, compute: (piece: Cells) => Float64Array[]): Work<Float64Array[]> {
  let all: Float64Array[] | undefined;
  for (let first = 0; first < cells[0].length; first += BLOCK_ROWS) {
    const piece = compute(cells.map((values) => values.subarray(first, first + BLOCK_ROWS)));
    all ??= emptyColumns(piece.length, cells[0].length);
    for (const [column, values] of piece.entries()) all[column].set(values, first);
    yield first / cells[0].length;
  }
  return all ?? [];
}

/** Each row's spread among its own group's nets. Both are in the nets' units. */
export function spreadsOf(ensemble: Spec, cells: Cells): Work<Float64Array[]> {
  const evaluator = bareEvaluator(ensemble);
  return inPieces(cells, (piece) => evaluator.spreads(piece));
}

/** Measures how far models are from `ensemble` on `checks`, which are in the nets' units. */
export function* fidelityTo(ensemble: Spec, checks: Cells): Work<(model: Spec) => Work<Compression>> {
  const { formula, description } = ensemble;
  const teacher = bareEvaluator(ensemble);
  const outputs = formula.floors.length;
  const columns = yield* inPieces(checks, (piece) => {
    const variances = emptyColumns(outputs, piece[0].length);
    const answers = teacher.answers(piece, variances);
    return [
      ...answers,
      ...(ensemble.spreadNet ? teacher.spreads(piece).map((values) => values.map(square)) : variances),
    ];
  });
  const expected = columns.slice(0, outputs);
  const variance = sum(columns.slice(outputs).map(mean));
  const origin = description.compression ?? {
    fromNets: formula.nets.length,
    fromParameters: parameterCount(formula.nets),
  };
  return function* (model) {
    const student = bareEvaluator(model);
    const answers = yield* inPieces(checks, (piece) => student.answers(piece));
    const squares = answers.map((values, output) =>
      mean(values.map((value, row) => square(value - expected[output][row]))),
    );
    const difference = mean(squares.map((value, output) => Math.sqrt(value) * formula.mixtures[0].scales[output]));
    return { ...origin, gap: variance > 0 ? sum(squares) / variance : undefined, difference };
  };
}
