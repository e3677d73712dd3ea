// What an ensemble answers on given cells, in its nets' own units.
import type { Cells } from '../core/encoder.js';
import type { Formula } from '../core/formula.js';
import type { Net } from '../core/net.js';
import { bareFormula, deviationsOf } from '../model/evaluator.js';
import type { Run } from '../run/run.js';

export interface Answers {
  means: Float64Array[];
  /** As `model.spread` gives them. */
  deviations: Float64Array[];
}

/** The rows are spread over the run's threads. */
export async function askNets(
  formula: Formula,
  nets: Net[],
  shares: number[],
  cells: Cells,
  run: Run,
): Promise<Answers> {
  const { means, variances } = await run.ask({ formula: bareFormula(formula, nets, shares), cells });
  return { means, deviations: deviationsOf(variances, formula.head !== 'identity') };
}
