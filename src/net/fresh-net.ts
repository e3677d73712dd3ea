import { type Activation, layersOf, type Net, weightCount } from '../core/net.js';
import type { Random } from '../core/random.js';

/** Weights uniform within ±1/√fan-in, and zero biases. */
export function freshNet(sizes: number[], activation: Activation, random: Random): Net {
  const weights = new Float32Array(weightCount(sizes));
  for (const { inputs, units, start, end } of layersOf(sizes)) {
    const bound = 1 / Math.sqrt(inputs);
    for (let index = start; index < end - units; index++) weights[index] = (2 * random.uniform() - 1) * bound;
  }
  return { sizes, activation, weights };
}
