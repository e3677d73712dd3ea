import { mean, square, sum } from '../core/arrays.js';
import type { Cells } from '../core/encoder.js';
import { plainMixture } from '../core/formula.js';
import { Evaluator } from '../model/evaluator.js';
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

/** Measures how far models are from `ensemble` on `checks`, which are in the nets' units. */
export function fidelityTo(ensemble: Spec, checks: Cells): (model: Spec) => Compression {
  const { formula, description } = ensemble;
  const evaluator = bareEvaluator(ensemble);
  const expected = evaluator.answers(checks);
  const variance = sum(evaluator.spreads(checks).map((values) => mean(values.map(square))));
  const origin = description.compression ?? {
    fromNets: formula.nets.length,
    fromParameters: sum(formula.nets.map((net) => net.weights.length)),
  };
  return (model) => {
    const answers = bareEvaluator(model).answers(checks);
    const squares = answers.map((values, output) =>
      mean(values.map((value, row) => square(value - expected[output][row]))),
    );
    const difference = mean(squares.map((value, output) => Math.sqrt(value) * formula.mixtures[0].scales[output]));
    return { ...origin, gap: variance > 0 ? sum(squares) / variance : undefined, difference };
  };
}
