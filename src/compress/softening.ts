import type { Cells } from '../core/encoder.js';
import { outputCount } from '../core/formula.js';
import { exp, log } from '../core/math.js';
import type { Net } from '../core/net.js';
import { withOutputs } from '../core/rescale.js';
import type { Work } from '../core/work.js';

const TEMPERATURE = 1.6;

export function* softenedAnswers(probabilities: Cells): Work<Cells> {
  const totals = new Float64Array(probabilities[0].length);
  const powers: Float64Array[] = [];
  for (const values of probabilities) {
    powers.push(
      values.map((value, row) => {
        const power = value && exp(log(value) / TEMPERATURE);
        totals[row] += power;
        return power;
      }),
    );
    yield 1;
  }
  return powers.map((values) => values.map((power, row) => power / totals[row]));
}

const withLogitsOver = (net: Net, factor: number): Net =>
  withOutputs(net, new Array(outputCount(net)).fill({ factor, offset: 0 }));

export const softened = (net: Net): Net => withLogitsOver(net, TEMPERATURE);
export const sharpened = (net: Net): Net => withLogitsOver(net, 1 / TEMPERATURE);
