import { times } from '../core/arrays.js';
import { inputCount } from '../core/encoder.js';
import { NonetError } from '../core/error.js';
import { outputCount } from '../core/formula.js';
import { layersOf, type Net, weightCount } from '../core/net.js';
import { groupCellOf } from './evaluator.js';
import { type Container, damaged, readContainer, requireValid, writeContainer } from './safetensors.js';
import { isMetadata, type Metadata, type Stack } from './schema.js';
import type { Spec } from './spec.js';

export const FORMAT_VERSION = 1;

/** The tensors of a stack of like-shaped nets, and the part of each net's weights that each holds. */
function tensorsOf(
  prefix: string,
  { count, sizes }: Stack,
): { name: string; shape: number[]; from: number; to: number }[] {
  return layersOf(sizes).flatMap(({ inputs, units, start, end }, layer) => [
    { name: `${prefix}.${layer}.weight`, shape: [count, inputs, units], from: start, to: end - units },
    { name: `${prefix}.${layer}.bias`, shape: [count, units], from: end - units, to: end },
  ]);
}

function writeStack(tensors: Container['tensors'], prefix: string, nets: Net[]): Stack {
  const stack = { count: nets.length, sizes: nets[0].sizes, activation: nets[0].activation };
  for (const { name, shape, from, to } of tensorsOf(prefix, stack)) {
    const values = new Float32Array(nets.length * (to - from));
    nets.forEach((net, index) => {
      values.set(net.weights.subarray(from, to), index * (to - from));
    });
    tensors.set(name, { shape, values });
  }
  return stack;
}

function readStack(tensors: Container['tensors'], prefix: string, stack: Stack): Net[] {
  const { count, sizes, activation } = stack;
  // Checked before any memory is taken, so that the file's own size bounds it.
  const parts = tensorsOf(prefix, stack).map(({ name, shape, from, to }) => {
    const tensor = tensors.get(name);
    requireValid(tensor && `${tensor.shape}` === `${shape}`);
    return { from, size: to - from, values: tensor.values };
  });
  return times(count, (index) => {
    const weights = new Float32Array(weightCount(sizes));
    for (const { from, size, values } of parts) weights.set(values.subarray(index * size, (index + 1) * size), from);
    return { sizes, activation, weights };
  });
}

/** Whether every size and index agrees with the others. The kernels trust that they do. */
function isConsistent({ description, formula, calibrations, spreadNet }: Spec): boolean {
  const { cells, encoder, nets, mixtures, terms, floors } = formula;
  const { columns, labels, targets } = description;
  const [inputs, outputs] = [inputCount(encoder), floors.length];
  const have = (length: number, ...arrays: unknown[][]): boolean => arrays.every((array) => array.length === length);
  const fits = (net: Net, last: number): boolean => net.sizes[0] <= inputs && outputCount(net) === last;
  return (
    have(cells, columns) &&
    have(outputs, labels ?? targets) &&
    [...encoder, ...terms].every(({ cell }) => cell < cells) &&
    terms.every(({ values }) => values.length > 0 && values.every((row) => have(outputs, row))) &&
    nets.every((net) => fits(net, outputs)) &&
    have(mixtures.length - 1, columns[groupCellOf(columns)]?.levels ?? []) &&
    mixtures.every(
      (mixture) =>
        mixture.nets.length > 0 &&
        mixture.nets.every((net) => net < nets.length) &&
        have(mixture.nets.length, mixture.shares) &&
        have(outputs, mixture.shifts, mixture.scales) &&
        (!mixture.cellUnits || have(cells, mixture.cellUnits)) &&
        mixture.nets.length <= nets.length,
    ) &&
    (calibrations.length === 0 || have(outputs, calibrations)) &&
    calibrations.every(
      ({ ranks, ratios, widths }) => ranks[0] === 1 && have(ranks.length, ratios) && have(mixtures.length, widths),
    ) &&
    (!spreadNet ||
      (fits(spreadNet.net, targets.length) && have(targets.length, spreadNet.offsets, spreadNet.lows, spreadNet.highs)))
  );
}

export function writeModelFile(spec: Spec): Uint8Array {
  const { description, calibrations, groupTemperature, spreadNet } = spec;
  const { nets, ...formula } = spec.formula;
  const runs: Net[][] = [];
  for (const net of nets) {
    const [last] = runs.at(-1) ?? [];
    if (last?.activation === net.activation && `${last.sizes}` === `${net.sizes}`) runs[runs.length - 1].push(net);
    else runs.push([net]);
  }
  const tensors: Container['tensors'] = new Map();
  const stacks = runs.map((run, index) => writeStack(tensors, `nets.${index}`, run));
  const model: Metadata = { description, formula, calibrations, groupTemperature, stacks };
  if (spreadNet) {
    const { net, ...bounds } = spreadNet;
    model.spread = { stack: writeStack(tensors, 'spread', [net]), ...bounds };
  }
  return writeContainer({
    metadata: { nonet_version: `${FORMAT_VERSION}`, nonet_model: JSON.stringify(model) },
    tensors,
  });
}

function specOf({ metadata, tensors }: Container): Spec {
  if (Number(metadata.nonet_version) > FORMAT_VERSION) {
    throw new NonetError('newer-model', 'this model was made by a newer nonet');
  }
  const model: unknown = JSON.parse(metadata.nonet_model);
  requireValid(isMetadata(model));
  const { description, formula, calibrations, groupTemperature, stacks, spread } = model;
  const nets = stacks.flatMap((stack, index) => readStack(tensors, `nets.${index}`, stack));
  const spec: Spec = { description, formula: { ...formula, nets }, calibrations, groupTemperature };
  if (spread) {
    const { stack, ...bounds } = spread;
    spec.spreadNet = { ...bounds, net: readStack(tensors, 'spread', stack)[0] };
  }
  requireValid(isConsistent(spec));
  return spec;
}

export function readModelFile(bytes: Uint8Array | ArrayBuffer): Spec {
  if (typeof bytes?.byteLength !== 'number')
    throw new NonetError('bad-model', "load takes a file's bytes, not its name or text");
  try {
    return specOf(readContainer(ArrayBuffer.isView(bytes) ? bytes : new Uint8Array(bytes)));
  } catch (error) {
    throw error instanceof NonetError ? error : damaged();
  }
}
