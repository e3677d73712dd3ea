// How closely a compressed model follows its ensemble. All cells here are in the nets' units.
import { mean, square, sum } from '../core/arrays.js';
import type { Cells } from '../core/encoder.js';
import { plainMixture } from '../core/formula.js';
import { parameterCount } from '../core/net.js';
import type { Work } from '../core/work.js';
import { mixturesOf } from '../model/evaluator.js';
import type { Compression, Spec } from '../model/spec.js';
import { Answerer } from './answerer.js';

/** What an ensemble says on the probes that no net learns from. */
export interface Reference {
  ensemble: Spec;
  checks: Cells;
  answers: Cells;
  /** Its members' mean variance, summed over the outputs. */
  variance: number;
}

/** The nets alone, each row by its own group's, taking and giving their own units. */
export function bareAnswerer(spec: Spec): Answerer {
  const { formula } = spec;
  const mixtures = formula.mixtures.map(({ nets, shares }) => plainMixture(nets, shares, formula.floors.length));
  const floors = formula.floors.map(() => (spec.description.labels ? 0 : null));
  return new Answerer({ ...spec, formula: { ...formula, mixtures, terms: [], floors } });
}

export function* referenceOf(ensemble: Spec, checks: Cells): Work<Reference> {
  const teacher = bareAnswerer(ensemble);
  let { answers, variances } = yield* teacher.answersAndVariances(checks);
  // Once a model is compressed, only its spread net knows how far the members differed.
  if (ensemble.spreadNet) variances = (yield* teacher.spreads(checks)).map((values) => values.map(square));
  return { ensemble, checks, answers, variance: sum(variances.map(mean)) };
}

export function* fidelityOf(model: Spec, reference: Reference): Work<Compression> {
  const { ensemble, checks, variance } = reference;
  const { formula, description } = ensemble;
  const answers = yield* bareAnswerer(model).answers(checks);
  const mixtureOf = mixturesOf(description.columns, checks);
  const gaps = answers.map((values, output) => values.map((value, row) => value - reference.answers[output][row]));
  const squares = gaps.map((values) => mean(values.map(square)));
  // Groups may each have units of their own. The overall scale stays out of the squares, which it could overflow.
  const differences = formula.mixtures[0].scales.map((overall, output) => {
    const ownScale = (row: number): number => formula.mixtures[mixtureOf[row]].scales[output] / (overall || 1);
    return overall * Math.sqrt(mean(gaps[output].map((gap, row) => square(gap * ownScale(row)))));
  });
  return {
    fromNets: description.compression?.fromNets ?? formula.nets.length,
    fromParameters: description.compression?.fromParameters ?? parameterCount(formula.nets),
    gap: variance > 0 ? sum(squares) / variance : undefined,
    difference: mean(differences),
  };
}
