// A group that training never saw is answered without nets or units of its own, so its intervals must be wider.
import { indices, pick } from '../core/arrays.js';
import type { Cells } from '../core/encoder.js';
import { Evaluator, groupCellOf } from '../model/evaluator.js';
import { ratioAt, typicalError } from '../model/interval.js';
import type { Spec } from '../model/spec.js';

const MOST_ROWS = 500;
const LEVEL = 0.9;

/** Sets that width so that the intervals hold for the known groups' rows, answered as if their groups were new. */
export function widenedForUnseenGroups(spec: Spec, cells: Cells, truth: Cells): Spec {
  const groupCell = groupCellOf(spec.description.columns);
  if (groupCell < 0 || spec.calibrations.length === 0) return spec;
  const count = Math.min(MOST_ROWS, cells[0].length);
  const rows = indices(count).map((index) => (index * cells[0].length) / count);
  const strangers = cells.map((values) => pick(values, rows));
  strangers[groupCell].fill(-1);
  const answers = new Evaluator(spec).answers(strangers);
  const [{ shifts, scales }] = spec.formula.mixtures;
  const calibrations = spec.calibrations.map((calibration, output) => {
    const [shift, scale] = [shifts[output], scales[output]];
    const ratios = answers[output].map(
      (answer, index) =>
        Math.abs(answer - truth[output][rows[index]]) / scale / typicalError(calibration, (answer - shift) / scale),
    );
    const width = ratios.sort()[Math.floor(LEVEL * count)] / ratioAt(calibration, LEVEL);
    return {
      ...calibration,
      widths: [width > 1 && width < 1e30 ? Math.fround(width) : 1, ...calibration.widths.slice(1)],
    };
  });
  return { ...spec, calibrations };
}
