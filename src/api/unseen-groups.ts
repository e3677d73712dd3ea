// A group that training never saw is answered without nets or units of its own, so its errors have another size and shape.
import { someCells } from '../compress/sampling.js';
import type { Cells } from '../core/encoder.js';
import type { Random } from '../core/random.js';
import { finish } from '../core/work.js';
import { calibrate } from '../methods/calibrate.js';
import { numbersInNetUnits } from '../methods/units.js';
import { Evaluator, groupCellOf, hasGroups } from '../model/evaluator.js';
import type { Spec } from '../model/spec.js';

const MOST_ROWS = 500;

/** Sets each target's second calibration, from the known groups' rows answered as if their groups were new. */
export function calibrateUnseenGroups(
  spec: Spec,
  cells: Cells,
  truth: Cells,
  random: Random,
  rows?: Uint32Array,
): void {
  if (!hasGroups(spec.description) || spec.calibrations.length === 0) return;
  const { mixtures } = spec.formula;
  const strangers = [...someCells([...cells, ...truth], MOST_ROWS, random, rows)];
  const given = strangers.splice(cells.length);
  strangers[groupCellOf(spec.description.columns)].fill(-1);
  const mixtureOf = new Uint32Array(given[0].length);
  const [actual, answered] = [given, new Evaluator(spec).answers(strangers)].map((numbers) =>
    numbersInNetUnits(numbers, mixtures, mixtureOf),
  );
  spec.calibrations = [
    ...spec.calibrations.slice(0, truth.length),
    ...answered.map((values, output) => finish(calibrate(values, actual[output], mixtureOf, mixtures.length))),
  ];
}
