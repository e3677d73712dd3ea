// A group that training never saw is answered without nets or units of its own, so its errors have another size and shape.
import { someCells } from '../compress/sampling.js';
import type { Random } from '../core/random.js';
import type { Work } from '../core/work.js';
import { calibrate } from '../methods/calibrate.js';
import { numbersInNetUnits } from '../methods/units.js';
import { Evaluator, groupCellOf } from '../model/evaluator.js';
import type { Spec } from '../model/spec.js';
import type { Dataset } from '../table/dataset.js';

const MOST_ROWS = 500;

/** Adds a calibration for each target, from the known groups' rows answered as if their groups were new. */
export function* calibrateUnseenGroups(spec: Spec, { cells, truth }: Dataset, random: Random): Work<void> {
  const { mixtures } = spec.formula;
  const strangers = [...someCells([...cells, ...truth], MOST_ROWS, random)];
  const given = strangers.splice(cells.length);
  strangers[groupCellOf(spec.description.columns)].fill(-1);
  const mixtureOf = new Uint32Array(given[0].length);
  const [actual, answered] = [given, new Evaluator(spec).answers(strangers)].map((numbers) =>
    numbersInNetUnits(numbers, mixtures, mixtureOf),
  );
  for (const [output, values] of answered.entries())
    spec.calibrations.push(yield* calibrate(values, actual[output], mixtureOf, mixtures.length));
}
