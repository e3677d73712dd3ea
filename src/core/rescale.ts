// The same net, for inputs or outputs in other units.
import { layersOf, type Net } from './net.js';

/** old = factor × new + offset. */
export interface Conversion {
  factor: number;
  offset: number;
}

/**
 * A net of `count` new inputs. Each old input is a conversion of the new one that it comes `from`: by default, the one
 * in its own place, unchanged.
 */
export function withInputs(
  net: Net,
  count: number,
  sources: readonly Partial<Conversion & { from: number }>[] = [],
): Net {
  const [{ inputs, units, end }] = layersOf(net.sizes);
  const first = new Float64Array((count + 1) * units);
  first.set(net.weights.subarray(inputs * units, end), count * units);
  for (let input = 0; input < inputs; input++) {
    const { from = input, factor = 1, offset = 0 } = sources[input] ?? {};
    for (let unit = 0; unit < units; unit++) {
      first[from * units + unit] += factor * net.weights[input * units + unit];
      first[count * units + unit] += offset * net.weights[input * units + unit];
    }
  }
  const weights = new Float32Array(first.length + net.weights.length - end);
  weights.set(first);
  weights.set(net.weights.subarray(end), first.length);
  return { ...net, sizes: [count, ...net.sizes.slice(1)], weights };
}

export function withOutputs(net: Net, conversions: readonly Conversion[]): Net {
  const { units, start, end } = layersOf(net.sizes)[net.sizes.length - 2];
  const weights = net.weights.slice();
  for (let at = start; at < end; at++) {
    const { factor, offset } = conversions[(at - start) % units];
    weights[at] = (weights[at] - (at < end - units ? 0 : offset)) / factor;
  }
  return { ...net, weights };
}
