// A group that training never saw is answered without nets or units of its own, so its intervals must be wider.
import { someCells } from '../compress/sampling.js';
import { clamp } from '../core/arrays.js';
import type { Random } from '../core/random.js';
import { Evaluator, groupCellOf } from '../model/evaluator.js';
import { ratioAt, typicalError } from '../model/interval.js';
import type { Spec } from '../model/spec.js';
import type { Dataset } from '../table/dataset.js';

const MOST_ROWS = 500;
const LEVEL = 0.9;

/** Sets that width so that the intervals hold for the known groups' rows, answered as if their groups were new. */
export function widenForUnseenGroups(spec: Spec, { cells, truth }: Dataset, random: Random): void {
  const strangers = [...someCells([...cells, ...truth], MOST_ROWS, random)];
  const actual = strangers.splice(cells.length);
  strangers[groupCellOf(spec.description.columns)].fill(-1);
  const answers = new Evaluator(spec).answers(strangers);
  const [{ shifts, scales }] = spec.formula.mixtures;
  spec.calibrations.forEach((calibration, output) => {
    const ratios = answers[output].map(
      (answer, row) =>
        Math.abs(answer - actual[output][row]) / typicalError(calibration, (answer - shifts[output]) / scales[output]),
    );
    const width = ratios.sort()[Math.floor(LEVEL * ratios.length)] / scales[output] / ratioAt(calibration, LEVEL);
    calibration.widths[0] = Math.fround(clamp(width || 1, 1, 1e30));
  });
}
